"""`make screenshots`: the real console, fed by the demo through the real pipe."""

import asyncio
import re
import tempfile
from pathlib import Path

from tests.console.driver import open_console
from tests.world import World

FOLDER = Path(__file__).parents[1] / "screenshots"


def self_contained(svg):
    """With no font to fetch, and with its spaces kept by every renderer."""
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    return svg.replace("<svg ", '<svg xml:space="preserve" ', 1)


async def shoot(world):
    async with open_console(world, size=(118, 22)) as person:

        async def save(name):
            await person.pilot.pause(0.9)
            (FOLDER / f"{name}.svg").write_text(self_contained(person.app.export_screenshot()))

        await person.press("D")
        await person.sees("bouncer  2 waiting")
        if "push" not in person.in_view():
            await person.press("j")
        await save("console")
        await person.approves("Y")
        await save("yolo")
        await person.press("escape")
        await person.pilot.resize_terminal(60, 26)
        await save("narrow")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root:
        world = World(Path(root))
        asyncio.run(shoot(world))
        world.close()
