"""When an agent counts as connected."""

from dataclasses import replace

from bouncer.core.agents import AGENTS
from bouncer.core.agents.installing import plan_install
from bouncer.core.agents.presence import presence_of


def installed(world, name):
    plan_install(AGENTS[name], world.folders).apply(world.folders)
    return presence_of(AGENTS[name], world.folders)


def test_an_agent_that_needs_trust_is_connected_once_heard_from_since_the_install(world):
    for name in AGENTS:
        presence = installed(world, name)
        times = [None, presence.installed_at - 1, presence.installed_at + 1]
        needs_no_trust = name not in ("codex", "gemini")
        assert list(map(presence.is_connected, times)) == [needs_no_trust, needs_no_trust, True]


def test_trust_that_the_files_show_needs_no_word_from_the_agent(world):
    (world.home / ".gemini").mkdir()
    settings = '{"security": {"folderTrust": {"enabled": false}}}'
    (world.home / ".gemini/settings.json").write_text(settings)
    assert installed(world, "gemini").is_connected(None)


def test_a_hook_that_is_off_or_leads_elsewhere_is_not_connected_whatever_was_heard(world):
    claude, settings = AGENTS["claude"], world.home / ".claude/settings.json"
    later = installed(world, "claude").installed_at + 3600
    elsewhere = replace(world.folders, data=world.root / "elsewhere")
    assert not presence_of(claude, elsewhere).is_connected(later)
    working = settings.read_text()
    for old, new in [("/bin/python", "/bin/gone"), ("{", '{"disableAllHooks": true,')]:
        settings.write_text(working.replace(old, new, 1))
        presence = presence_of(claude, world.folders)
        assert (bool(presence.hook), presence.is_connected(later)) == (True, False)
