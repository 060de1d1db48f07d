import asyncio
import os
import sys
from contextlib import aclosing

import pytest

from bouncer.core.config import editing, watching
from bouncer.core.errors import Problem

MINE = '# mine\nask-timeout = 20  # short\n\n[levels]\n# why\ngit_clean = "off"\n'


@pytest.fixture
def path(setup):
    setup.write(MINE)
    return setup.world.folders.config_file


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_an_edit_keeps_comments_spelling_encoding_and_symlink(path, encoding, newline):
    real = path.with_name("dotfiles.toml")
    real.write_bytes(MINE.replace("\n", newline).encode(encoding))
    path.unlink()
    path.symlink_to(real)
    editing.set_value(path, ["ask_timeout"], 45)
    editing.set_value(path, ["levels", "git-clean"], "deny")
    wanted = MINE.replace("20", "45").replace("off", "deny").replace("\n", newline)
    assert (real.read_bytes(), path.is_symlink()) == (wanted.encode(encoding), True)


@pytest.mark.parametrize(
    "start",
    [
        "",
        MINE,
        'rules = []\nallowlist.commands = "npm test"\nguards = { epistemic = false }\n',
        "[guards]\nepistemic = false\n[levels]\n[guards.ai-tell]\nenabled = false\n",
    ],
)
def test_entries_land_where_they_belong(setup, path, start):
    path.write_text(start)
    for _ in range(2):
        editing.add(path, [(("rules",), {"command": "grep", "instead": 'Use "rg".'})])
        editing.add(path, [(("allowlist", "commands"), "npm test")])
        editing.set_value(path, ["stance"], "allowlist")
        editing.set_value(path, ["guards", "epistemic", "max_blocks"], 5)
        editing.set_value(path, ["guards", "epistemic"], True)
        editing.set_value(path, ["guards", "ai-tell"], True)
        editing.set_value(path, ["levels", "git-clean"], None)
    policy = setup.policy()
    settings = policy.settings
    assert [rule.instead for rule in settings.rules] == ['Use "rg".']
    assert (settings.stance, settings.allowlist.commands) == ("allowlist", ("npm test",))
    assert settings.guards.enabled == {"epistemic", "ai-tell"}
    assert (settings.guards.epistemic.max_blocks, settings.levels, policy.problems) == (5, {}, ())


def test_a_bad_value_or_a_broken_file_changes_nothing(path):
    with pytest.raises(Problem, match="never `off`"):
        editing.set_value(path, ["levels", "privilege"], "off")
    assert path.read_text() == MINE
    path.write_text("oops")
    with pytest.raises(Problem, match="line 1"):
        editing.set_value(path, ["bell"], "off")
    assert path.read_text() == "oops"


async def test_saves_are_noticed_between_calls(setup, path):
    def save_by_rename(target):
        draft = target.with_suffix(".tmp")
        draft.write_text("ask_timeout = 5")
        os.replace(draft, target)
        if sys.platform == "linux":  # watchfiles cannot report a name that is not UTF-8
            target.with_name(os.fsdecode(b"latin\xe9")).touch()

    async with aclosing(watching.changes(setup.configs)) as changes, asyncio.timeout(30):
        for target in (path, setup.project_file):
            asyncio.get_running_loop().call_soon(save_by_rename, target)
            assert await anext(changes) == {str(target)}
