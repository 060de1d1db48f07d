"""Choosing autopilot: the words of the offer, and the change to the user's config."""

from dataclasses import dataclass

from bouncer.core.config.loader import Configs
from bouncer.core.util.files import make_private
from bouncer.core.util.folders import Folders

QUESTION = "Switch autopilot on?"
BENEFIT = (
    "Autopilot approves the calls that no rule objects to, and losses in the project that a"
    " checkpoint can restore, so you are seldom asked and can rewind instead."
)
RISK = (
    "The risk is that an unknown program can still do harm outside the project, where no"
    " checkpoint reaches."
)
_KEYS = ("approve_unmatched", "pass_recoverable")
_MENTIONED = "autopilot-mentioned"


@dataclass(frozen=True)
class AutopilotChoice:
    is_on: bool
    replaces_stance: bool = False
    """The person chose it as their stance, so the one that they had goes."""

    def accept(self, folders: Folders) -> None:
        """Write the choice: as the stance, or as the two keys if the user has another stance."""
        from bouncer.core.config.editing import set_value  # not needed for the first paint

        path, configs = folders.config_file, Configs(folders, is_read_only=True)
        stance = configs.user().settings.stance
        if self.is_on and (stance == "balanced" or self.replaces_stance):
            set_value(path, ("stance",), "autopilot")
        elif not self.is_on and stance == "autopilot":
            set_value(path, ("stance",), "balanced")
        # A key overrides the stance. It is taken out first, so that none lingers needlessly.
        for key in _KEYS:
            for value in (None, self.is_on):
                if getattr(configs.user().settings, key) != self.is_on:
                    set_value(path, (key,), value)


def claim_mention(folders: Folders) -> bool:
    """Record that the console mentions autopilot, and return whether this is the first time.

    If that cannot be recorded, return False, since it would be mentioned again and again.
    """
    try:
        make_private(folders.data)
        (folders.data / _MENTIONED).touch(0o600, exist_ok=False)
    except OSError:
        return False
    return True
