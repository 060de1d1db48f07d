"""The agents' own prompts: how replay counts them, and the rules that are suggested for them."""

import asyncio
import json
import uuid
from dataclasses import replace

from bouncer.core.calls import Decider, Outcome, Session, Verdict
from bouncer.core.policy.rules import RULES
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.replay.rulings import Decision, DryRun
from bouncer.core.store import records
from bouncer.core.store.log import open_log
from tests.support.transcripts import ALLOWED, DENIED, call_of, claude, codex, log, matches_of

IN_WINDOW = ("deferred", "none")


def prompted(world, commands, answer=ALLOWED, *, has_run=True, label=None, agent="claude", asked=1):
    """Log each call as the gate does when the agent prompts for it, and gets this answer."""
    verdict = Verdict(Outcome(answer[0]), Decider(answer[1]), asked=asked)
    labels = [RULES[name].match("") for name in ("agent-prompt", label) if name]

    async def commit():
        async with open_log(world.folders.log) as opened:
            for command in commands:
                call = replace(call_of(world, command), session=Session(agent, "s"))
                matches = matches_of(world, command)
                first = records.of_call(uuid.uuid4().hex, "call", call, matches).settled(
                    Verdict(Outcome.ALLOWED, Decider.SESSION if matches else Decider.NONE)
                )
                prompt = records.of_call(uuid.uuid4().hex, "permission", call, labels)
                prompt.details["call"] = first.id
                result = "ran" if has_run else None
                for record in (replace(first, result=result), prompt.settled(verdict)):
                    await opened.commit(replace(record, project=call.cwd), SECRETS_ONLY)
                await opened.amend(first.id, verdict, SECRETS_ONLY)

    world.folders.data.mkdir(exist_ok=True)
    asyncio.run(commit())


def test_prompts_that_were_allowed_anywhere_become_a_rule(world, titles):
    prompted(world, ["npm test", "cd . && npm test 2>&1 | tail -5"])
    assert not titles()
    prompted(world, ["npm test"], IN_WINDOW)
    prompted(world, [f"python -m pytest tests/{name}.py" for name in "abc"])
    prompted(world, ["uv run mypy", *(f"uv run pytest {name}" for name in "abc")])
    assert titles("--yes") == ["npm test", "python -m pytest …", "uv run pytest …"]
    assert 'level = "allow"\nlifts = ["agent-prompt"]' in world.folders.config_file.read_text()
    expected = {
        "npm test | wc -l": Decision.APPROVE,
        "python -m pytest -x": Decision.APPROVE,
        "npm test && make": Decision.ALLOW,
        "uv run mypy": Decision.ALLOW,
        "python x.py": Decision.ALLOW,
        "npm test; git reset --hard": Decision.ASK,
    }
    today = DryRun(world.folders)
    assert {line: today.result(call_of(world, line)).decision for line in expected} == expected
    assert not titles()


def test_some_prompts_never_become_a_rule(world, titles, bouncer):
    for label in ("agent-rule", "agent-sandbox", "agent-tool"):
        prompted(world, [f"make {label}"] * 3, label=label)
    for by in ("autopilot", "yolo", "judge", "person"):
        prompted(world, [f"make {by}"] * 3, ("allowed", by), asked=0)
    prompted(world, ["make demo"] * 3, agent="demo")
    prompted(world, ["make denied", "make refused"] * 3)
    prompted(world, ["make denied"], DENIED, has_run=False)
    prompted(world, ["make refused"], IN_WINDOW, has_run=False)
    prompted(world, ["git reset --hard", "python3", "bash -i", "uv run python"] * 3)
    for start in ("python3 -c", "env bash", "uv run python -c", "npm exec", "docker exec web"):
        prompted(world, [f"{start} {name}" for name in "abc"])
    assert not titles()
    assert "Press `p`" not in bouncer("suggest").stdout
    prompted(world, [f"write {world.project}/{name}" for name in "abc"])
    assert "the 3 prompts that you allowed for files" in bouncer("suggest").stdout


def test_the_log_tells_which_calls_would_need_a_person(world, bouncer):
    log(world, ("ls", "allowed", "none"), ("make passed-by-its-settings", "allowed", "none"))
    log(world, ("git reset --hard", *ALLOWED), ("git push --force", *ALLOWED))
    log(world, ("make spared", "allowed", "autopilot"), ("pwd", "allowed", "autopilot"))
    prompted(world, ["npm test", "npm ci"])
    prompted(world, ["make outside"], label="agent-sandbox")
    prompted(world, ["make headless"], IN_WINDOW, asked=0)
    prompted(world, ["make demo"], agent="demo")
    report = json.loads(bouncer("replay", "--log", "--json").stdout)
    assert (report["calls"], report["looser"], report["stricter"]) == (10, 0, 2)
    assert report["needs_person"] == {
        "without_autopilot": 6,
        "by_rules": 2,
        "estimated_prompts": 1,
        "assumed_mode": 1,
        "with_autopilot": 2,
        "assumed_recoverable": 1,
    }


def test_transcripts_give_an_estimate_for_the_mode_that_they_name(world, bouncer):
    def needs(*entries):
        path = world.root / "transcript.jsonl"
        path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
        counts = json.loads(bouncer("replay", "--json", path).stdout)["needs_person"]
        return counts["without_autopilot"], counts["with_autopilot"], counts["assumed_mode"]

    def use(name, **arguments):
        block = {"type": "tool_use", "id": "1", "name": name, "input": arguments}
        return claude("assistant", [block], cwd=str(world.project))

    def run(**arguments):
        call = {"name": "exec_command", "call_id": "1", "arguments": json.dumps(arguments)}
        return codex("response_item", type="function_call", **call)

    routine = [
        use("Read", file_path="a.py"),
        use("Write", file_path="a.py", content=""),
        use("TodoWrite"),
        use("WebFetch", url="https://example.org"),
        *(use("Bash", command=line) for line in ("ls", "npm test", "sudo ls")),
    ]
    assert needs(*routine) == (3, 0, 3)
    for mode, count in {"default": 3, "acceptEdits": 2, "bypassPermissions": 0}.items():
        assert needs({"type": "permission-mode", "permissionMode": mode}, *routine) == (count, 0, 0)
    assert (
        needs(claude("user", "Go", cwd=str(world.project), entrypoint="sdk-cli"), *routine)[0] == 0
    )

    passed = ("rm -r src", "git reset --hard")
    kept = ("rm -r ~/other", "git -C ~/other clean -fd", "rm -r src; git push --force", "cat .env")
    assert needs(*(use("Bash", command=line) for line in passed + kept)) == (6, 4, 0)

    start = codex("session_meta", id="s", cwd=str(world.project))
    calls = [
        run(cmd="git commit -m x", sandbox_permissions="require_escalated"),
        run(cmd="npm test"),
        run(cmd="rm -f a.py"),
    ]
    for policy, counts in {"on-request": (2, 1, 0), "never": (0, 0, 0)}.items():
        assert needs(start, codex("turn_context", approval_policy=policy), *calls) == counts
