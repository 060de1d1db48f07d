"""The client that pi and OpenCode load, against a real gate: a call given up is logged once."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from bouncer.core.pipe import protocol, spool
from bouncer.core.pipe.lock import make_pipe_folder
from tests import ROOT
from tests.support.waiting import until

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")

COMMANDS = ["ls", "pwd", "sudo id"]
ABANDONED = [(command, "abandoned") for command in COMMANDS]

OPENING = """
import fs from "node:fs";
const { module, setup, session, commands, isBun } = JSON.parse(process.argv[1]);
if (isBun) process.versions.bun = "1"; // so that it reads its FIFO on a timer
const client = new (await import(module)).Client(setup);
const shell = (command) => ({ ...session, tool: "shell", arguments: { command } });
const send = (command, signal) => client.submit("call", shell(command), { deadline: 60, signal });
"""
# After any first event, the gate has no more variables to ask for.
PROMPT = 'await client.submit("prompt", { ...session, text: "Go on" }, { deadline: 60 });'
# Sends its calls, keeps its event loop blocked until stdin closes, and is then interrupted.
BUSY = """
const turn = new AbortController();
const calls = commands.map((command) => send(command, turn.signal));
fs.writeSync(1, "sent\\n");
fs.readFileSync(0);
turn.abort(new Error("interrupted"));
for (const { reason } of await Promise.allSettled(calls)) console.log(reason?.message);
"""
PAUSE = 'fs.writeSync(1, "paused\\n"); fs.readSync(0, Buffer.alloc(1));'
# Its FIFO stays open, so only the withdrawal can tell a gate that a call is over.
LINGER = "setInterval(() => {}, 1000);"
# Interrupts each call 10 microseconds later than the last, to meet the gate at every step.
HASTY = """
for (const [index, command] of commands.entries()) {
  await send("true");
  const turn = new AbortController();
  const call = send(command, turn.signal);
  for (const end = performance.now() + index / 100; performance.now() < end; );
  turn.abort();
  await call.catch(() => {});
}
"""


@pytest.fixture(params=["as Node", "as Bun"])
def start_agent(request, world):
    def start(script, commands=COMMANDS):
        folders = {"data": str(world.folders.data), "config": str(world.folders.config)}
        given = {
            "module": str(ROOT / "core/pipe/client.mjs"),
            "setup": {"agent": "generic", "python": sys.executable, **folders},
            "session": {"version": 1, "agent": "mine", "session": "s1", "cwd": str(world.project)},
            "commands": commands,
            "isBun": request.param == "as Bun",
        }
        argv = ["node", "--input-type=module", "--eval", OPENING + script, json.dumps(given)]
        return world.spawn(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    return start


def once_sent(agent):
    assert agent.stdout.readline() == "sent\n"
    return agent


def interrupt(agent):
    agent.stdin.close()
    assert [agent.stdout.readline() for _ in COMMANDS] == ["interrupted\n"] * len(COMMANDS)


def wait_for_the_gate_to_take_up_all(world):
    assert world.bash("true").reply() is None  # it rings last


def logged(world, gate):
    """Each call's command and outcome, once the gate has finished with all and has left."""
    until(lambda: not spool.ids_in(world.folders.pipe))
    gate.terminate()
    gate.wait()
    calls = [(record["command"], record["outcome"]) for record in world.records("type:call")]
    return sorted(call for call in calls if call[0] != "true")


def test_calls_interrupted_before_their_replies_are_read(world, start_agent):
    gate = world.serve()
    agent = once_sent(start_agent(PROMPT + BUSY))
    until(lambda: not spool.ids_in(world.folders.pipe))
    interrupt(agent)
    assert logged(world, gate) == [("ls", "allowed"), ("pwd", "allowed"), ("sudo id", "blocked")]


def test_calls_interrupted_while_the_gate_waits_for_variables(world, start_agent):
    gate = world.serve()
    agent = once_sent(start_agent(BUSY))
    wait_for_the_gate_to_take_up_all(world)
    interrupt(agent)
    assert logged(world, gate) == ABANDONED


def test_calls_interrupted_before_a_gate_saw_them(world, start_agent):
    gate = world.serve()
    gate.send_signal(signal.SIGSTOP)
    interrupt(once_sent(start_agent(BUSY + LINGER)))
    gate.send_signal(signal.SIGCONT)
    assert logged(world, gate) == ABANDONED


def test_calls_interrupted_after_their_gate_was_killed(world, start_agent):
    gate = world.serve()
    agent = once_sent(start_agent(BUSY))
    wait_for_the_gate_to_take_up_all(world)
    gate.kill()
    gate.wait()
    interrupt(agent)
    assert logged(world, world.serve()) == ABANDONED


def test_calls_interrupted_between_two_gates(world, start_agent):
    gate = world.serve()
    agent = start_agent(PROMPT + PAUSE + BUSY + LINGER)
    assert agent.stdout.readline() == "paused\n"
    gate.send_signal(signal.SIGSTOP)
    print(file=agent.stdin, flush=True)
    once_sent(agent)
    gate.kill()
    gate.wait()
    interrupt(agent)
    assert logged(world, world.serve()) == ABANDONED


def test_calls_turned_away_by_a_gate_that_cannot_start(world, start_agent):
    world.folders.data.mkdir()
    world.folders.log.mkdir()
    script = 'await send("ls").catch((error) => console.log(error.message));'
    output, _ = start_agent(script).communicate(timeout=30)
    assert "the gate cannot start" in output
    world.folders.log.rmdir()
    assert logged(world, world.serve()) == [("ls", "abandoned")]


def test_a_call_whose_gate_died_after_answering_is_not_left_for_the_next(world, start_agent):
    make_pipe_folder(pipe := world.folders.pipe)
    os.mkfifo(pipe / "bell")
    with open(pipe / "bell", "r+b", buffering=0) as bell:
        agent = start_agent('console.log(await send("ls"));')
        request = spool.read_request(pipe, bell.readline().split()[1].decode())
        with open(spool.open_reply_fifo(pipe, request), "wb") as fifo:
            fifo.writelines(protocol.frames(request.id, "done", b"answered"))
        assert agent.stdout.readline() == "answered\n"
    assert spool.ids_in(pipe) == []


def test_calls_interrupted_at_any_moment(world, start_agent):
    gate = world.serve()
    commands = [f"echo {number:03}" for number in range(100)]
    agent = start_agent(HASTY, commands)
    agent.communicate(timeout=60)
    assert agent.returncode == 0
    assert [command for command, _ in logged(world, gate)] == commands
