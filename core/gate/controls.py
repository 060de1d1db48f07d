"""All that a person can do. Nothing that arrives on the pipe leads here."""

import asyncio
from dataclasses import replace

from bouncer.core.calls import Ability, Call, Decider, Mode, Outcome, Session, Verdict
from bouncer.core.config.approvals import Approval
from bouncer.core.errors import Problem
from bouncer.core.gate.gate import Gate
from bouncer.core.gate.services import Services
from bouncer.core.session.asks import Ask

_BY_KEY = "key in the console"


class Controls:
    """Each raises `Problem` if it cannot be done. Throughout, no session means all of them."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._gate = Gate(services)

    # Answers

    def allow(self, ask: Ask, note: str = "") -> None:
        self._answer(ask, ask.allowed(note and f"The user allowed this call, with a note: {note}"))

    def deny(self, ask: Ask, reason: str = "", *, stop: bool = False) -> None:
        self._answer(ask, ask.denied(reason, stop=stop))

    async def allow_for_session(self, ask: Ask) -> None:
        self.allow(ask)
        await self._services.log.remember_allow(ask.id, ask.call, ask.matches)
        await self._gate.settle_again()

    async def allow_for_project(self, ask: Ask, approval: Approval) -> None:
        self._require_waiting(ask)
        await asyncio.to_thread(self._services.approvals.add, approval)
        self._services.asks.answer(ask, ask.allowed())
        await self._gate.settle_again()

    async def allow_edited(self, ask: Ask, command: str, note: str) -> None:
        """Run another command in its place, unless the rules refuse that one."""
        edited = replace(ask.call, command=command)
        ruled = await self._gate.rule(edited)
        if (await self._gate.settle(edited, ruled.matches, ruled.steps)).outcome is Outcome.BLOCKED:
            raise Problem("The rules refuse the edited command.")
        told = _account_of_edit(ask.call.command, command, note)
        if can_rewrite(ask.call):
            self._answer(ask, ask.allowed(told, edited))
            return
        self._require_waiting(ask)
        await self._services.followups.allow_once(edited, told)
        self._answer(ask, Verdict(Outcome.BLOCKED, Decider.PERSON, _run_instead(command, note)))

    def _answer(self, ask: Ask, verdict: Verdict) -> None:
        self._require_waiting(ask)
        self._services.asks.answer(ask, verdict)

    def _require_waiting(self, ask: Ask) -> None:
        if ask not in self._services.asks.waiting:
            raise Problem("That call is no longer waiting.")

    # Modes

    async def start(self, flag: Mode | None) -> None:
        """Take up the mode that the command line names, or else the config."""
        self._services.modes.follows_profiles = True
        mode = flag or Mode(self._services.configs.user().settings.start_mode)
        if mode is Mode.AUTO and (why := self._no_judge()):
            self._services.notices.announce(why, is_problem=True)
        elif mode is not Mode.NORMAL:
            cause = f"started with --{mode}" if flag else "start_mode in the config"
            await self._gate.switch_mode(None, mode, cause)

    async def start_yolo(self, session: Session | None, mode: Mode, minutes: float | None) -> None:
        cause = f"{_BY_KEY}, for {minutes:g} min" if minutes else _BY_KEY
        await self._gate.switch_mode(session, mode, cause)
        if minutes and self._services.modes.of(session) is mode:
            self._services.modes.limit(session, minutes * 60)

    async def start_auto(self, session: Session | None, selected: Ask | None = None) -> None:
        """It also ends a pause, and allows the selected call."""
        if why := self._no_judge():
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
        """`Modes` has stopped giving them already. This puts the end on record, and tells of it."""
        while overdue := self._services.modes.overdue:
            await self._gate.switch_mode(overdue[0], Mode.NORMAL, "its time ran out")
            self._services.notices.announce("YOLO's time is up. Calls ask again.")

    def _no_judge(self) -> str | None:
        why = self._services.judge.unusable(self._services.configs.user().settings)
        return why and f"Auto mode stays off: {why}"


def can_rewrite(call: Call) -> bool:
    """An edit is never made behind the model's back, so the agent must take a note too."""
    return {Ability.REWRITE, Ability.NOTE} <= call.abilities


def _account_of_edit(original: str, edited: str, note: str) -> str:
    return (
        f"The user edited your command before it ran.\nYou sent:\n{original}\nWhat ran:\n{edited}"
        + (f"\nTheir note: {note}" if note else "")
    )


def _run_instead(edited: str, note: str) -> str:
    return (
        "The user edited this command, and no part of yours ran. "
        + (f"Their note: {note}\n" if note else "")
        + f"Run this instead, exactly as written, and it will be let through once:\n{edited}"
    )
