"""The long-lived parts of a running gate, built once."""

from dataclasses import dataclass

from bouncer.core.config.approvals import Approvals
from bouncer.core.config.loader import Configs
from bouncer.core.gate.phone_switch import PhoneSwitch
from bouncer.core.gate.ruler import Ruler
from bouncer.core.guards.service import GuardService
from bouncer.core.judge.service import JudgeService
from bouncer.core.prompts.service import PromptService
from bouncer.core.session.asks import AskQueue
from bouncer.core.session.changes import Changes
from bouncer.core.session.config_log import ConfigLog
from bouncer.core.session.conversation import ConversationState
from bouncer.core.session.events import Feature, Listener
from bouncer.core.session.followups import Followups
from bouncer.core.session.footprint import Footprint
from bouncer.core.session.history import SessionHistory
from bouncer.core.session.known_secrets import KnownSecrets
from bouncer.core.session.live import Sessions
from bouncer.core.session.missed import MissedCalls
from bouncer.core.session.modes import Modes
from bouncer.core.session.notices import Notices
from bouncer.core.session.presence import Presence
from bouncer.core.session.proposals import TermProposals
from bouncer.core.session.released import ReleasedCalls
from bouncer.core.session.retries import Retries
from bouncer.core.store.log import Log
from bouncer.core.undo.service import UndoService
from bouncer.core.util.folders import Folders


@dataclass(frozen=True)
class Services:
    """All of a gate's state. `Dispatch`, `Gate` and `Controls` act on it."""

    folders: Folders
    log: Log
    configs: Configs
    approvals: Approvals
    ruler: Ruler

    changes: Changes
    notices: Notices
    presence: Presence
    asks: AskQueue
    missed: MissedCalls
    retries: Retries
    modes: Modes
    sessions: Sessions
    released: ReleasedCalls
    secrets: KnownSecrets
    footprint: Footprint
    followups: Followups
    proposals: TermProposals
    config_log: ConfigLog
    history: SessionHistory
    conversation: ConversationState

    guards: GuardService
    judge: JudgeService
    prompts: PromptService
    undo: UndoService
    phone: PhoneSwitch

    @property
    def bookkeepers(self) -> tuple[Listener, ...]:
        """The listeners that are always on. They hear each event first, in this order."""
        return (
            self.followups,
            self.missed,
            self.retries,
            self.history,
            self.conversation,
            self.config_log,
        )

    @property
    def features(self) -> tuple[Feature, ...]:
        """The listeners that can be off. Their notes reach the agent in this order."""
        return self.judge, self.undo, self.prompts, self.guards, self.phone


def build_services(folders: Folders, log: Log, notices: Notices, *, has_console: bool) -> Services:
    """Build and connect the services. `notices` comes first, since opening the log may need it."""
    changes = notices.changes
    retries = Retries(log)
    presence, sessions = Presence(log.database), Sessions(log)
    asks = AskQueue(changes, presence, has_console=has_console)
    modes, secrets = Modes(), KnownSecrets()
    followups = Followups(log.memory)
    judge = JudgeService(log, asks, notices, modes, followups)
    configs, missed = Configs(folders), MissedCalls(log, retries)
    undo = UndoService(folders, notices, log.add_details, sessions.note_changes)
    return Services(
        folders=folders,
        log=log,
        configs=configs,
        approvals=Approvals(folders),
        ruler=Ruler(folders),
        changes=changes,
        notices=notices,
        presence=presence,
        asks=asks,
        missed=missed,
        retries=retries,
        modes=modes,
        sessions=sessions,
        released=ReleasedCalls(),
        secrets=secrets,
        footprint=Footprint(log.memory, secrets),
        followups=followups,
        proposals=TermProposals(folders, notices),
        config_log=ConfigLog(log, modes),
        history=SessionHistory(log.memory),
        conversation=ConversationState(log.memory),
        guards=GuardService(log.memory, asks, notices),
        judge=judge,
        prompts=PromptService(folders, log, notices, judge.models),
        undo=undo,
        phone=PhoneSwitch(folders, configs, notices, presence, asks, missed, sessions, undo),
    )
