"""The `[undo]` section."""

from pydantic import BaseModel, ConfigDict, Field

MB = 1_000_000


class UndoSettings(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, extra="forbid", allow_inf_nan=False)

    enabled: bool = Field(default=True, description="Save what a call destroys before it runs.")
    max_call_mb: float = Field(default=200, gt=0, description="The most to save for one call.")
    max_call_seconds: float = Field(
        default=5, gt=0, le=120, description="The longest that saving may hold a call up."
    )
    max_total_mb: float = Field(
        default=2000, gt=0, description="Past this size, the oldest snapshots go."
    )
    keep_days: float = Field(default=7, gt=0, description="Days to keep a snapshot.")
    max_ignored_mb: float = Field(
        default=1,
        ge=0,
        description="A larger file that git ignores is saved only if it is sensitive.",
    )
