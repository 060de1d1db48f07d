"""The `[log]` section of the config."""

from pydantic import BaseModel, ConfigDict, Field


class LogSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    max_mib: float = Field(
        default=500, gt=0, description="Past this size in MiB, the oldest sessions are removed."
    )
    max_age_days: float | None = Field(
        default=None, gt=0, description="Remove a session once it has been silent this many days."
    )
