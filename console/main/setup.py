"""Changes that are shown before they are made: connecting an agent, trusting a file."""

import asyncio
from collections.abc import Callable
from functools import partial

from textual.content import Content

from bouncer.console.main.connect_dialog import ConnectDialog
from bouncer.console.render.listing import ListingLine
from bouncer.console.render.text import short_path, visible
from bouncer.console.screens.dialogs.autopilot import AutopilotDialog
from bouncer.console.screens.dialogs.base import Confirmation
from bouncer.console.screens.page import Page
from bouncer.core.agents.base import Agent, Obstacle
from bouncer.core.agents.installing import plan_install
from bouncer.core.agents.presence import presence_of
from bouncer.core.policy.model import Policy, Trust
from bouncer.core.util.humanize import counted


async def offer_to_connect(page: Page, agent: Agent, on_connected: Callable[[], object]) -> None:
    """Sum up the change that would install the agent's hook, and make it if the person confirms.

    Then offer autopilot, unless it is on, and say what is left to do.
    """
    folders = page.state.folders
    plan = await asyncio.to_thread(plan_install, agent, folders)

    async def obstacles() -> list[Obstacle]:
        presence = await asyncio.to_thread(presence_of, agent, folders)
        return presence.remaining(page.state.agents_heard_at.get(agent.name))

    async def connect() -> None:
        await page.controls.connect_agent(plan)
        on_connected()
        left = await obstacles()

        def report(_: object = None) -> None:
            _say_what_is_left(page, left, f"The hook is installed. Restart {agent.title}.")

        if page.is_active and not page.state.autopilot_status(None).is_on:
            # The message waits for the answer, since it would cover the risk.
            await page.app.push_screen(AutopilotDialog(), report)
        else:
            report()

    if not plan.is_needed:
        _say_what_is_left(page, await obstacles(), f"{agent.title} is connected already.")
    elif page.is_active:
        await page.app.push_screen(ConnectDialog(agent, plan, connect))


def _say_what_is_left(page: Page, obstacles: list[Obstacle], otherwise: str) -> None:
    if not obstacles:
        page.say(otherwise)
    for cause, fix, _ in obstacles:
        page.say(f"The hook is installed, but does not fire yet: {cause}. {fix}", is_problem=True)


async def offer_to_trust(page: Page, policy: Policy) -> None:
    """Show what the project's config would loosen, and trust it if the person confirms."""
    if policy.trust not in (Trust.UNTRUSTED, Trust.CHANGED):
        page.say("The project in view has no config that awaits your trust.")
        return
    review = page.state.trust_review(policy.project)
    loosens = counted(len(review.loosens), "entry holds", "entries hold")
    lead = Content.assemble(
        (short_path(review.file), "bold"),
        f"\n{loosens} only with your trust, which ends when the file changes.",
    )
    lines = [
        ListingLine(visible(" ".join(entry.split())), gutter="+", style="$text-warning")
        for entry in review.loosens
    ]
    lines += [
        ListingLine(visible(f"{problem.key} {problem.message}"), gutter="✗", style="dim")
        for problem in review.problems
    ]
    trust = partial(page.controls.trust, review)
    await page.app.push_screen(
        Confirmation("Trust this project's config?", lead, "trust", trust, lines)
    )
