"""Going to an agent's own window, or else saying where it is."""

import asyncio
import os

from bouncer.console.render.text import one_line, short_path
from bouncer.console.screens.page import Page
from bouncer.console.terminal import tmux
from bouncer.core.errors import Problem
from bouncer.core.store.board import SessionFacts, State


async def focus_agent(page: Page, facts: SessionFacts) -> None:
    """Focus the session's tmux pane. If that cannot be done, say where the agent runs."""
    runs = f"{facts.session.agent} {'ran' if facts.state is State.ENDED else 'runs'}"
    pane = tmux.pane_of(facts.environment)
    if facts.is_remote:
        page.say(f"{runs} in a container or on another machine, in {one_line(facts.cwd)}.")
    elif pane is None:
        page.say(f"{runs} in {short_path(facts.cwd)}, outside tmux.")
    else:
        try:
            await asyncio.to_thread(tmux.focus, pane, dict(os.environ))
        except Problem as why:
            where = f"{short_path(facts.cwd)}, in tmux pane {pane.id} of {one_line(pane.socket)}"
            page.say(f"{runs} in {where}. {why}.")
