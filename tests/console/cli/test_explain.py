import json

import pytest


def test_json(world):
    done = world.run("explain", "--json", "ls && git push --force")
    explanation = json.loads(done.stdout)
    assert (done.returncode, explanation["decision"]) == (0, "ask")
    (match,) = explanation["matches"]
    assert match.items() >= {"rule": "git-push-force", "level": "ask"}.items()
    assert match["source"] == "git push --force"
    assert not world.folders.data.exists()


def test_plain_output_spells_out_control_characters(world):
    output = world.run("explain", "sudo echo '\x1b]0;title\x07'").stdout
    assert output.startswith("deny")
    assert "sudo echo '\\x1b]0;title\\x07'" in output


def test_batch_keeps_its_order_through_bad_lines(world):
    lines = ['\ufeff{"command": "ls"}', "", "oops", '{"command": 1}', '{"command": "rm -r .."}']
    done = world.run("explain", "--batch", stdin="\r\n".join(lines))
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert [result["decision"] for result in results] == ["allow", "deny", "deny", "deny"]
    assert [result.get("error", "")[:6] for result in results] == ["", "line 3", "line 4", ""]
    assert results[-1]["matches"][0]["rule"] == "rm-root"
    assert done.returncode == 1


@pytest.mark.parametrize(
    "args", [["explain"], ["explain", "--batch", "ls"], ["install", "emacs"], ["--yolo", "log"]]
)
def test_bad_usage_exits_2(world, args):
    assert world.run(*args).returncode == 2


def test_the_console_needs_a_terminal(world):
    done = world.run()
    assert (done.returncode, "bouncer serve" in done.stderr) == (1, True)


def test_the_demo_narrates_when_there_is_no_terminal_and_runs_nothing(world):
    output = world.run("demo").stdout
    assert "allowed  git status" in output
    assert "refused  sudo apt-get" in output
    assert {record["agent"] for record in world.records()} == {"demo"}
    assert list(world.project.iterdir()) == []
