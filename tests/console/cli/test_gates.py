"""The flags of the commands that run a gate."""

from tests.support.model_server import ModelServer, says
from tests.support.waiting import until
from tests.support.world import BOUNCER

CLEAN = "git clean -fdx"


def test_auto_from_the_command_line(world):
    for command in ((), ("serve",)):
        done = world.run(*command, "--auto", "--yolo")
        assert (done.returncode, "exclude each other" in done.stderr) == (2, True)
    with (world.root / "said").open("w") as said:
        serve = world.spawn([BOUNCER, "serve", "--auto"], stderr=said)
    until(lambda: "mode normal" in (world.root / "said").read_text())
    assert "Auto mode stays off" in (world.root / "said").read_text()
    serve.terminate()
    serve.wait()
    with ModelServer() as server:
        server.script["a"] = [says("allow")]
        world.configure(server.config("a"))
        world.serve("--auto")
        assert world.bash(CLEAN).decision()[0] == "allow"
