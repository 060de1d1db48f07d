"""The `[undo]` section."""

from pydantic import Field

from bouncer.core.settings.base import Positive, Section

MB = 1_000_000


class UndoSettings(Section):
    enabled: bool = Field(default=True, description="Save what a call changes before it runs.")
    checkpoints: bool = Field(
        default=True, description="Checkpoint the whole project, so that any turn can be rewound."
    )
    max_files: int = Field(
        default=200_000, gt=0, description="A project with more files gets no checkpoints."
    )
    max_call_mb: Positive = Field(
        default=200, description="The largest file in a checkpoint, and the largest snapshot."
    )
    max_call_seconds: Positive = Field(
        default=5, le=120, description="The longest that saving may hold a call up."
    )
    max_total_mb: Positive = Field(
        default=2000, description="Past this size, old calls go first, and then old turns."
    )
    keep_days: Positive = Field(default=7, description="Days to keep a turn or a snapshot.")
    max_ignored_mb: float = Field(
        default=50,
        ge=0,
        allow_inf_nan=False,
        description="A larger file that git ignores is saved only if it is sensitive.",
    )
