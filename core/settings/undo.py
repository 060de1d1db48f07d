"""The `[undo]` section."""

from pydantic import Field

from bouncer.core.settings.base import Positive, Section

MB = 1_000_000


class UndoSettings(Section):
    enabled: bool = Field(default=True, description="Save what a call destroys before it runs.")
    max_call_mb: Positive = Field(default=200, description="The most to save for one call.")
    max_call_seconds: Positive = Field(
        default=5, le=120, description="The longest that saving may hold a call up."
    )
    max_total_mb: Positive = Field(
        default=2000, description="Past this size, the oldest snapshots go."
    )
    keep_days: Positive = Field(default=7, description="Days to keep a snapshot.")
    max_ignored_mb: float = Field(
        default=1,
        ge=0,
        allow_inf_nan=False,
        description="A larger file that git ignores is saved only if it is sensitive.",
    )
