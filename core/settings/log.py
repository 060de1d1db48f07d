"""The `[log]` section of the config."""

from pydantic import Field

from bouncer.core.settings.base import Positive, Section


class LogSettings(Section):
    max_mib: Positive = Field(
        default=500, description="Past this size in MiB, the oldest sessions are removed."
    )
    max_age_days: Positive | None = Field(
        default=None, description="Remove a session once it has been silent this many days."
    )
