"""The demo's last turn, from the invitation to the rewind."""

import tempfile

from bouncer.core import demo


async def test_the_demo_invites_a_rewind_and_removes_its_project_at_the_end(
    opened, world, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(world.root))
    monkeypatch.setitem(demo._TURNS, demo.PROMPT, [])  # its first turn is slow, and changes nothing
    async with opened() as person:
        await person.press("D")
        await person.sees("Press c to see what it did")
        (project,) = world.root.glob("bouncer-demo-*/ledger")
        assert "March" not in (project / "PLAN.md").read_text()
        await person.press("c")
        await person.sees("Find out why March")
        await person.press("r")
        await person.confirms("restores 3 files")
        assert "March" in (project / "PLAN.md").read_text()
        assert (project / "data/invoices.csv").exists()
        await person.press("escape")
        await person.sees_no("Press c to see")
        await person.sees("rewound")
    await person.until(lambda: not project.exists())
