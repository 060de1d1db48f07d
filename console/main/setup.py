"""Changes that are shown in full before they are made: connecting an agent, trusting a file."""

import asyncio
from collections.abc import Callable
from functools import partial

from textual.content import Content

from bouncer.console.render.listing import ListingLine
from bouncer.console.render.text import short_path, visible
from bouncer.console.render.tones import diff_tone
from bouncer.console.screens.dialogs.autopilot import AutopilotDialog
from bouncer.console.screens.dialogs.base import Confirmation
from bouncer.console.screens.page import Page
from bouncer.core.agents.base import Agent
from bouncer.core.agents.installing import own_environment, plan_install
from bouncer.core.policy.model import Policy, Trust
from bouncer.core.util.humanize import counted


async def offer_to_connect(page: Page, agent: Agent, on_connected: Callable[[], object]) -> None:
    """Show the change that would install the agent's hook, and make it if the person confirms.

    Then offer autopilot, unless it is on.
    """
    plan = await asyncio.to_thread(plan_install, agent, page.state.folders)

    async def connect() -> None:
        backups = await page.controls.connect_agent(plan)
        on_connected()
        kept = "".join(f" The earlier file is kept as {short_path(str(b))}." for b in backups)
        obstacles = await asyncio.to_thread(list, agent.obstacles(own_environment(), None))

        def report(_: object = None) -> None:
            page.say(f"{agent.title} is connected. Restart it.{kept}")
            for found in obstacles:
                page.say(f"{found.cause} {found.fix}", is_problem=True)

        if page.is_active and not page.state.autopilot_status(None).is_on:
            # The messages wait for the answer, since they would cover the risk.
            await page.app.push_screen(AutopilotDialog(), report)
        else:
            report()

    if not plan.is_needed:
        page.say(f"{agent.title} is connected already.")
    elif page.is_active:
        lines = [ListingLine(visible(line), style=diff_tone(line).style) for line in plan.diff()]
        lead = Content(f"`bouncer uninstall {agent.name}` takes this back.")
        await page.app.push_screen(
            Confirmation(f"Connect {agent.title}?", lead, "connect", connect, lines)
        )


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
