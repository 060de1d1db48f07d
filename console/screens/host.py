"""What a screen may ask of the application, which it cannot import."""

import asyncio
from typing import Protocol

from bouncer.console.keys.stray import Clock, Keystrokes
from bouncer.console.preferences import Preferences
from bouncer.console.render.board import BoardItem
from bouncer.core.calls import Session
from bouncer.core.gate.controls import Controls
from bouncer.core.gate.state import GateState
from bouncer.core.judge.service import JudgedAsk
from bouncer.core.policy.model import Policy
from bouncer.core.session.status import SessionStatus


class Host(Protocol):
    """The application that hosts a screen. `app.Console` is one, and documents each member."""

    state: GateState
    controls: Controls
    preferences: Preferences
    clock: Clock
    keystrokes: Keystrokes
    undo_lock: asyncio.Lock

    @property
    def is_stalled(self) -> bool: ...

    @property
    def session_in_view(self) -> Session | None: ...

    @property
    def call_in_view(self) -> str | None: ...

    @property
    def policy_in_view(self) -> Policy: ...

    @property
    def judged_in_view(self) -> JudgedAsk | None: ...

    @property
    def board(self) -> list[SessionStatus]: ...

    @property
    def item_in_view(self) -> BoardItem | None: ...

    def browse(self, item: BoardItem) -> None: ...

    def set_up_judge(self) -> None: ...

    def say(self, text: str, *, is_problem: bool = False) -> None: ...

    def redraw_soon(self) -> None: ...

    def press(self, key: str) -> None: ...

    async def edit_outside(self, text: str) -> str: ...
