"""`bouncer log` and `bouncer stats`."""

import asyncio
import csv
import io
import json
import subprocess
import time
from dataclasses import replace

import pytest
from click.testing import CliRunner

from bouncer.console.cli import main
from bouncer.console.cli.formats.log import as_table
from bouncer.console.render.record_details import record_groups
from bouncer.core.calls import Decider, Outcome, Verdict
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.store.log import open_log
from tests.support.records import NOTICE, call
from tests.support.world import BOUNCER


def record(world, *made):
    async def commit():
        async with open_log(world.folders.log) as log:
            for each in made:
                await log.commit(each, SECRETS_ONLY)

    world.folders.data.mkdir(exist_ok=True)
    asyncio.run(commit())


def run(*args, status=0):
    result = CliRunner().invoke(main, args)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def test_a_pipe_gets_whole_harmless_lines(world):
    long = "echo \x1b]0;x\x07\u202e\n" + "y" * 500
    record(world, call(), call(long, "blocked", "person", rules=["r\x1b"]), call("pwd"))
    (line,) = run("log", "outcome:blocked").splitlines()
    assert line.endswith(
        rf"#2  claude  blocked    echo \x1b]0;x\x07\u202e ↵ {'y' * 500}  [person, r\x1b]"
    )
    assert [json.loads(line)["seq"] for line in run("log", "--json", "-n2").splitlines()] == [2, 3]
    assert (run("log", "-n0"), len(run("log", "-n9").splitlines())) == ("", 3)


@pytest.mark.parametrize("width", [40, 50, 60, 72, 90, 96, 110, 120, 130, 150, 170, 200])
def test_a_table_fits_its_terminal(width):
    table = as_table(width, 1_000_000, in_colour=False)
    row = table.line(call("日" * 200, "abandoned", "no-console", rules=["r" * 50], seq=1_000_000))
    assert len(row) + row.count("日") <= width
    assert (row.index("abandoned"), row.count("日") > 8) == (table.header.index("OUTCOME"), True)


def test_a_call_is_one_row_that_tells_its_project_and_what_happened(world):
    late, prompt = call("make", project="/code/shop", seq=1), call("make", type="permission")
    late.details.update(prompted=True, too_late=True)
    prompt.details["call"] = late.id
    swept = call("rm -r data", by="autopilot", rules=["recursive-rm"], seq=3)
    swept.details["recoverable"] = "Deletes 4 files."
    record(world, late, prompt, swept)
    flags = ([], ["type:permission"], ["--json"], ["--csv"], ["project:shop"])
    assert [len(run("log", *each).splitlines()) for each in flags] == [2, 1, 3, 4, 1]
    assert run("log", "--csv").splitlines()[1].endswith(',"/code/shop"')
    table = as_table(110, 9, in_colour=False)
    assert [" ".join(table.line(each).split()[4:]) for each in (late, swept)] == [
        "claude shop allowed make denied too late",
        "claude work allowed autopilot rm -r data recoverable recursive-rm",
    ]
    assert "the agent asked" in table.line(replace(late, details={"prompted": True}))
    assert "then ran" in table.line(call("make", "deferred", result="ran"))
    details = {d.label: d.text for each in (late, swept) for g in record_groups(each) for d in g}
    assert details["Outcome"] == "allowed by autopilot"
    assert details["Recoverable"].startswith("Deletes 4 files. Autopilot did not ask")
    assert details["Too late"].endswith("so it ran.")
    assert details["Agent's prompt"] == "The agent itself asked for permission."


def test_csv_cells_stay_text(world):
    risky = ["=1+1", " @SUM(A1)", "+x", "-x", "\tx", "007", "1e5", "'quoted'"]
    plain = ['say "a,b";=1\n\tend', "7z x é"]
    record(world, *map(call, [*risky, *plain, "\r=\x1b"]))
    cells = [row["command"] for row in csv.DictReader(io.StringIO(run("log", "--csv")))]
    assert cells == [*("'" + text for text in risky), *plain, r"\r=\x1b"]


def test_following_prints_an_ask_once_its_answer_matches(world):
    ask = call("asked", "waiting")
    argv = [BOUNCER, "log", "--follow", "--json", "outcome:blocked"]
    record(world, ask, call("before", "blocked"))
    lines = world.spawn(argv, stdout=subprocess.PIPE).stdout
    assert json.loads(lines.readline())["command"] == "before"
    record(world, call(), ask.settled(Verdict(Outcome.BLOCKED, Decider.PERSON)))
    assert json.loads(lines.readline())["command"] == "asked"
    record(world, call("after", "blocked"))
    assert json.loads(lines.readline())["command"] == "after"


def test_bad_usage_and_a_bad_log_name_the_cause(world):
    assert "since: takes" in run("log", "since:x", status=2)
    assert "not both" in run("log", "--json", "--csv", status=2)
    assert (run("log", "--json"), json.loads(run("stats", "--json"))["calls"]) == ("", 0)
    world.folders.data.mkdir()
    world.folders.log.write_text("not a database " * 20)
    assert "it is corrupt" in run("stats", status=1)


def test_stats_are_given_in_words_and_as_json(world):
    record(world, call(), call("x", by="person", rules=["push"], time=9.0, answered=99.0))
    assert json.loads(run("stats", "--json"))["rules"][0]["approval_rate"] == 1
    words = " ".join(run("stats").split())
    assert words.startswith("Interruptions You were needed 1 time in 2 calls. answered here 1 100%")
    assert "wait 1 min 30 s waiting in all 1 min 30 s Noisiest rules" in words
    assert ("you 1 50%" in words, "push 1 100% 0 1" in words, "┤" in words) == (True, True, False)
    record(world, *(call(time=time.time() - hours * 3600) for hours in (1, 2)))
    assert "1 ┤" in run("stats")


def test_a_record_shows_a_tools_arguments_and_a_notice_in_words():
    def shown(made):
        return {each.label: each.text for group in record_groups(made) for each in group}

    arguments = {"questions": [{"question": "Which?\nanswer: yes"}], "all": True}
    asking = call(json.dumps(arguments), tool="Ask", details={"kind": "other"})
    assert shown(asking)["Ask"] == "questions.1.question: Which?\n  answer: yes\nall: yes"
    assert shown(replace(asking, command='{"cut": "sh'))["Ask"] == '{"cut": "sh'
    notice = shown(replace(asking, type="prompt", details={"text": NOTICE}))
    assert (notice["Notice"], "Prompt" in notice) == ('Agent "Find tests" finished', False)
