"""The `[phone]` section, which only the user's own config may hold.

The server, the topics and the credentials are not here, since the agent may read the config.
"""

from pydantic import Field

from bouncer.core.settings.base import Section


class PhoneSettings(Section):
    after: float = Field(
        default=30,
        ge=0,
        allow_inf_nan=False,
        description="Seconds that a call waits at the desk before it is sent to the phone.",
    )
    answers: bool = Field(default=False, description="Let the phone allow a call once, or deny it.")
    rule_only: bool = Field(
        default=False, description="Send the rule's name alone: no project, command or preview."
    )
    finished: bool = Field(default=False, description="Also say when an agent has finished.")
