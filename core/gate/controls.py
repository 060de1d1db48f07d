"""Everything that a person can do from the console. Nothing on the pipe leads here."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from bouncer.core.agents.installing import InstallPlan
from bouncer.core.calls import Ability, Call, Decider, Mode, Outcome, Session, Verdict
from bouncer.core.config.approvals import Approval
from bouncer.core.config.loader import TrustReview
from bouncer.core.errors import Problem
from bouncer.core.gate.gate import Gate
from bouncer.core.gate.remembered import as_kept_for_session, subject_of
from bouncer.core.gate.services import Services
from bouncer.core.redaction import term_store
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.redaction.terms import TermStatus
from bouncer.core.session.asks import Ask
from bouncer.core.session.notices import Notice
from bouncer.core.session.presence import Away
from bouncer.core.session.retries import Retry, checkout_of
from bouncer.core.session.stakes import Stakes
from bouncer.core.store.allows import Allow
from bouncer.core.store.missed import MissedCall
from bouncer.core.undo.preview import Preview
from bouncer.core.undo.restore_plan import Restoration
from bouncer.core.undo.rewind.plan import RewindPlan
from bouncer.core.undo.snapshot import Snapshot
from bouncer.core.util import clipboard, search_path
from bouncer.core.util.folders import Folders

_BY_KEY = "key in the console"


class NothingToHandOver(Problem):
    """The log has no prompt to build a handover from."""


class ConfigAddition(Protocol):
    """Something that can add itself to the user's config, such as a suggested rule."""

    def accept(self, folders: Folders) -> None: ...


class Controls:
    """The only way in which the console changes the gate, the log or a file.

    A method raises `Problem` if it cannot do its work. A session of None means all sessions.
    """

    def __init__(self, services: Services) -> None:
        self._services = services
        self._gate = Gate(services)
        self._send_osc52: clipboard.SendOsc52 | None = None

    # Answers

    def allow(self, ask: Ask, note: str = "") -> None:
        told = f"The user allowed this call, with a note: {note}" if note else ""
        self._answer(ask, ask.allowed(told))

    def deny(self, ask: Ask, reason: str = "", *, stop: bool = False) -> None:
        self._answer(ask, ask.denied(reason, stop=stop))

    def deny_with_escape(self, ask: Ask) -> None:
        """Deny the call, and record that the key was Esc, which may have meant only to back out."""
        self._answer(ask, replace(ask.denied(), details={"escaped": True}))

    async def allow_for_session(self, ask: Ask) -> None:
        """Allow the call, remember that for its session, and release the calls that it covers."""
        _require_rememberable(ask)
        self.allow(ask)
        call, _ = subject_of(ask.call, ask.steps, ask.matches, self._gate.policy_for(ask.call))
        for match in ask.matches:
            kept = as_kept_for_session(call, match.rule)
            await self._services.log.remember_allow(ask.id, kept, [match])
        await self._gate.settle_again()

    async def allow_for_project(self, ask: Ask, approval: Approval) -> None:
        """Save the approval, allow the call, and release the other calls that it covers."""
        _require_rememberable(ask)
        self._require_waiting(ask)
        await asyncio.to_thread(self._services.approvals.add, approval)
        self._services.asks.answer(ask, ask.allowed())
        await self._gate.settle_again()

    async def allow_edited(self, ask: Ask, command: str, note: str) -> None:
        """Run another command in the call's place, unless the rules refuse that one.

        An agent that cannot take an edit is denied, and told to send the edited command.
        """
        edited = replace(ask.call, command=command)
        ruled = await self._gate.rule(edited)
        if (await self._gate.settle(edited, ruled)).outcome is Outcome.BLOCKED:
            raise Problem("The rules refuse the edited command.")
        told = _account_of_edit(ask.call.command, command, note)
        if can_rewrite(ask.call):
            self._answer(ask, ask.allowed(told, edited))
            return
        self._require_waiting(ask)
        secrets = self._services.secrets
        found = secrets.of_call(ask.call) | secrets.learn(edited, ruled.secrets)
        await self._services.followups.allow_once(edited, told, SECRETS_ONLY.with_secrets(found))
        self._answer(ask, Verdict(Outcome.BLOCKED, Decider.PERSON, _run_instead(command, note)))

    async def overrule(self, record_id: str) -> bool:
        """Let the retry of a call pass once. Return False if the judge did not deny that call."""
        return await self._services.judge.overrule(record_id)

    def _answer(self, ask: Ask, verdict: Verdict) -> None:
        self._require_waiting(ask)
        self._services.asks.answer(ask, verdict)

    def _require_waiting(self, ask: Ask) -> None:
        if ask not in self._services.asks.waiting:
            raise Problem("That call is no longer waiting.")

    # Being away, and coming back

    def toggle_hold(self, ask: Ask) -> None:
        """Stop the ask's clock, or start it afresh."""
        self._require_waiting(ask)
        self._services.asks.toggle_hold(ask)

    def go_away(self, away: Away) -> None:
        """Hold or refuse every ask, those that wait now too, until the next key."""
        self._services.presence.leave(away)
        self._services.asks.follow_presence()

    def note_key(self) -> None:
        """Note that the person is here. If they were gone, each ask gets its full time again."""
        if self._services.presence.note_key():
            self._services.asks.follow_presence()

    async def allow_missed(self, missed: MissedCall, shown: Ask, stakes: Stakes) -> bool:
        """Let exactly that call through once: now, if its retry waits, or else when that comes.

        `stakes` is from the preview that the person saw. Return whether the call passed now.
        """
        services = self._services
        if not (latest := services.missed.latest(missed)):
            raise Problem("That call has been dealt with.")
        was_previewed = stakes.only_copies is not None
        if was_previewed and checkout_of(shown.call) != latest.checkout:
            raise Problem("It was missed on another branch. Check that one out to allow it.")
        retry = Retry.of(shown, stakes, latest.checkout)
        await services.missed.dismiss(missed)
        for ask in services.asks.waiting:
            if (ask.call.session, ask.call.exact_digest) == (missed.session, missed.digest):
                if not await self._gate.is_covered(ask, retry):
                    raise Problem("Its retry waits in the queue, and would do something else.")
                services.undo.hand_on_promise(shown.id, ask.id)
                self._answer(ask, retry.verdict)
                return True
        await services.retries.grant(missed, retry)
        return False

    async def dismiss_missed(self, missed: MissedCall) -> None:
        await self._services.missed.dismiss(missed)

    async def end_session(self, session: Session) -> None:
        """Mark a session as ended on the board, until it is heard from again."""
        await self._services.sessions.mark_ended(session)

    # Modes

    async def start(self, flag: Mode | None) -> None:
        """Switch to the mode that the command line names, or else to the config's."""
        self._services.modes.follows_profiles = True
        mode = flag or Mode(self._services.configs.user().settings.start_mode)
        if mode is Mode.AUTO and (why := self._why_no_judge()):
            self._services.notices.announce(why, is_problem=True)
        elif mode is not Mode.NORMAL:
            cause = f"started with --{mode}" if flag else "start_mode in the config"
            await self._gate.switch_mode(None, mode, cause)

    async def start_yolo(self, session: Session | None, mode: Mode, minutes: float | None) -> None:
        """Switch a form of YOLO on, for a limited time if `minutes` is given."""
        cause = f"{_BY_KEY}, for {minutes:g} min" if minutes else _BY_KEY
        await self._gate.switch_mode(session, mode, cause)
        if minutes and self._services.modes.of(session) is mode:
            self._services.modes.limit(session, minutes * 60)

    async def start_auto(self, session: Session | None, selected: Ask | None = None) -> None:
        """Switch auto mode on, end any pause of the judge, and allow the selected call."""
        if why := self._why_no_judge():
            raise Problem(why)
        await self._services.judge.resume(session)
        if selected:
            self._services.asks.answer(selected, selected.allowed())
        if session is None or self._services.modes.of(session) is not Mode.AUTO:
            await self._gate.switch_mode(session, Mode.AUTO, _BY_KEY)

    async def switch_off(self, session: Session | None) -> None:
        await self._gate.switch_mode(session, Mode.NORMAL, _BY_KEY)

    async def end_all_yolo(self) -> None:
        for session in self._services.modes.in_yolo:
            await self.switch_off(session)

    async def end_overdue_modes(self) -> None:
        """Log and announce the end of each timed mode. `Modes` has stopped applying it already."""
        while overdue := self._services.modes.overdue:
            await self._gate.switch_mode(overdue[0], Mode.NORMAL, "its time ran out")
            self._services.notices.announce("YOLO's time is up. Calls ask again.")

    def _why_no_judge(self) -> str | None:
        why = self._services.judge.unusable(self._services.configs.user().settings)
        return f"Auto mode stays off: {why}" if why else None

    # What is remembered

    async def revoke_approval(self, approval: Approval) -> None:
        await asyncio.to_thread(self._services.approvals.revoke, approval)

    async def revoke_allow(self, allow: Allow) -> None:
        await self._services.log.revoke(allow)

    # Confidential terms

    async def set_term(self, term: str, store: term_store.TermStore, status: TermStatus) -> None:
        await asyncio.to_thread(store.put, term, status)

    async def forget_term(self, term: str, store: term_store.TermStore) -> None:
        await asyncio.to_thread(store.remove, term)

    async def block_term_everywhere(self, term: str, store: term_store.TermStore) -> None:
        """Block a term in the global store, and remove it from the repository's `store`."""
        global_store = term_store.TermStore.for_all(self._services.folders)

        def move() -> None:
            global_store.put(term, TermStatus.BLOCKED)
            if store.repository:
                store.remove(term)

        await asyncio.to_thread(move)

    # The config, and agents

    async def change_setting(self, key: Sequence[str], value: object) -> None:
        """Write one entry of the user's config."""
        from bouncer.core.config.editing import set_value  # not needed for the first paint

        await asyncio.to_thread(set_value, self._services.folders.config_file, key, value)

    async def add_to_config(self, addition: ConfigAddition) -> None:
        await asyncio.to_thread(addition.accept, self._services.folders)

    async def trust(self, review: TrustReview) -> None:
        """Trust a project's config as it was when reviewed."""
        await asyncio.to_thread(self._services.configs.trust, review.project, review.digest)

    async def connect_agent(self, plan: InstallPlan) -> list[Path]:
        """Install an agent's hook, and return the backups of the files that it changed."""
        await asyncio.to_thread(search_path.remember, self._services.folders)
        return await asyncio.to_thread(plan.apply, self._services.folders)

    # Undo

    def promise_undo(self, ask: Ask, preview: Preview) -> None:
        """Record what the person is told can be undone. A snapshot that holds less has failed."""
        self._services.undo.promise(ask.id, preview)

    async def restore(self, restoration: Restoration) -> Snapshot:
        """Restore a snapshot, and return a new one of whatever that replaced."""
        from bouncer.core.undo.restore import restore  # not needed for the first paint

        return await asyncio.to_thread(restore, self._services.undo.store, restoration)

    async def rewind(self, plan: RewindPlan) -> list[str]:
        """Carry out a rewind or a redo, and return a sentence for all that it could not restore."""
        rewinder = self._services.undo.rewinder(self._services.configs.user().settings.undo)
        return await asyncio.to_thread(rewinder.apply, plan)

    # Handovers and the clipboard

    async def write_handover(self, session: Session | None) -> tuple[str, Path]:
        """Save a handover of a session, or with None of the latest. Return its text and path.

        Raise `NothingToHandOver` if the log has no prompt from that session.
        """
        from bouncer.core.prompts import handover  # not needed for the first paint

        services = self._services
        try:
            place = await handover.find_place(services.folders, session.id if session else "")
        except Problem as why:
            raise NothingToHandOver(str(why)) from None
        settings = services.configs.user().settings
        made = await handover.prepare(place, services.folders, settings, services.judge.models)
        return made.text, await asyncio.to_thread(made.save, services.folders)

    def use_clipboard(self, send_osc52: clipboard.SendOsc52 | None) -> None:
        """Copy through this terminal from now on, both here and in the prompt gate."""
        self._send_osc52 = send_osc52
        self._services.prompts.send_osc52 = send_osc52

    async def copy(self, text: str, saved_as: Path | None = None) -> str:
        """Copy text, and return a sentence that says where it is. It may be saved too."""
        return await clipboard.copy(text, self._send_osc52, self._services.folders, saved_as)

    # Notices

    def announce(self, text: str, *, is_problem: bool = False) -> None:
        self._services.notices.announce(text, is_problem=is_problem)

    def take_notices(self) -> list[Notice]:
        """Remove and return the messages that nobody has shown yet."""
        return self._services.notices.take()


def can_rewrite(call: Call) -> bool:
    """Return whether the agent can run an edited command in place of this call.

    It must take a note too, since an edit is never made behind the model's back.
    """
    return {Ability.REWRITE, Ability.NOTE} <= call.abilities


def _require_rememberable(ask: Ask) -> None:
    if ask.why_not_remembered:
        raise Problem(ask.why_not_remembered)


def _account_of_edit(original: str, edited: str, note: str) -> str:
    text = (
        f"The user edited your command before it ran.\nYou sent:\n{original}\nWhat ran:\n{edited}"
    )
    if note:
        text += f"\nTheir note: {note}"
    return text


def _run_instead(edited: str, note: str) -> str:
    text = "The user edited this command, and no part of yours ran. "
    if note:
        text += f"Their note: {note}\n"
    return f"{text}Run this instead, exactly as written, and it will be let through once:\n{edited}"
