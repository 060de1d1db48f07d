import stat

from bouncer.core.util.clipboard import copy, place


def program(world, monkeypatch, name, script):
    (path := world.root / name).write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    monkeypatch.setenv("PATH", str(world.root))


async def test_the_platforms_tool_takes_it_without_control_characters(world, monkeypatch):
    program(world, monkeypatch, "wl-copy", "/bin/cat > ~/taken")
    monkeypatch.setenv("WAYLAND_DISPLAY", "none")
    sent = []
    assert (
        await copy("é\ta\n\x1b[201~", sent.append, world.folders)
        == "Copied: it is on the clipboard."
    )
    assert sent == [(world.home / "taken").read_text()] == ["é\ta\n\\x1b[201~"]


async def test_pbcopy_is_told_that_the_text_is_utf8(world, monkeypatch):
    program(world, monkeypatch, "pbcopy", 'echo "$LC_ALL" > ~/taken')
    monkeypatch.setenv("LC_ALL", "C")
    await place("é", None, world.folders)
    assert (world.home / "taken").read_text() == "en_US.UTF-8\n"


async def test_an_agents_desktop_stands_in_for_the_gates(world, monkeypatch):
    program(world, monkeypatch, "xclip", 'echo "$DISPLAY$OTHER" > ~/taken')
    agents = {"DISPLAY": "none", "OTHER": "left out"}
    assert await place("ls", None, world.folders, agent_environment=agents) == "on the clipboard"
    assert (world.home / "taken").read_text() == "none\n"


async def test_when_no_tool_works_it_says_where_the_text_is(world, monkeypatch):
    program(world, monkeypatch, "pbcopy", "exit 1")
    kept = world.folders.data / "copied.txt"
    assert str(kept) in await copy("ls", [].append, world.folders)
    assert (kept.read_text(), stat.S_IMODE(kept.stat().st_mode)) == ("ls", 0o600)


async def test_tmux_is_given_it_to_pass_on(world, tmux, monkeypatch):
    tmux.open(["cat"])
    monkeypatch.setenv("TMUX", tmux("display-message", "-p", "#{socket_path},#{pid},0").strip())
    monkeypatch.setenv("SSH_CONNECTION", "remote")
    assert "tmux's buffer" in await copy("ls -l", [].append, world.folders)
    assert tmux("show-buffer") == "ls -l"
