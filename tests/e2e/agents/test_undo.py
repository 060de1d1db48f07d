"""A real agent really deletes a folder in YOLO, and `u` brings it back."""

from tests.support.real_agents import only


@only("claude", "pi")
def test_a_folder_deleted_in_yolo_comes_back(agent, world, tmux):
    world.commit({"victim/committed.txt": "old"})
    world.write({"victim/committed.txt": "edited", "victim/new.txt": "never committed"})
    world.configure("[undo]\nmax_call_seconds = 120")
    console = tmux.console("--yolo")
    agent.start("rm -rf victim")
    agent.report()
    assert not agent.victim.exists()
    assert world.outcomes("type:call") == [("allowed", "yolo")]

    console.press("rm -rf victim", "u")
    console.answer("Restores 2 paths", "y")
    console.wait_for("Rewound.")
    restored = {path.name: path.read_text() for path in agent.victim.iterdir()}
    assert restored == {"committed.txt": "edited", "new.txt": "never committed"}
