"""SIGKILL of the console, the gate, the client or the agent, at random moments."""

import json
import os
import pty
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from bouncer.core.agents import AGENTS
from bouncer.core.pipe.spool import ids_in
from tests import ROOT
from tests.support.waiting import until, until_equal
from tests.support.world import BOUNCER, World

LANES = 5
VICTIMS = ["console"] * 4 + ["gate"] * 8 + ["client"] * 14 + ["agent"] * 14
COMMANDS = {"quiet": "echo {}", "denied": "sudo echo {}", "asks": "git push --force origin {}"}
PATIENCE = 120
AGENT = ROOT / "tests/support/fake_agent.py"


def children(pid):
    with suppress(OSError):
        return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
    return []


def is_alive(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def kill(pid):
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


class Lane:
    """One home, and a series of rounds in it."""

    def __init__(self, world, seed):
        self.world, self.chance = world, random.Random(seed)
        world.configure("ask_timeout = 0.3")
        claude = AGENTS["claude"]
        self.hook = claude.registered(claude.with_hook(None, world.folders)).command
        self.terminal = pty.openpty()
        self.answers = {}
        self.orphans = []

    def play(self):
        for number, victim in enumerate(self.chance.sample(VICTIMS, len(VICTIMS))):
            self.round(number, victim)
        until(lambda: not any(map(is_alive, self.orphans)), PATIENCE)
        self.stop_gate()
        self.start([BOUNCER, "serve"])  # which puts on record whatever was left lying
        until(lambda: not ids_in(self.world.folders.pipe), PATIENCE)
        self.check_log()
        for descriptor in self.terminal:
            os.close(descriptor)
        return Counter(answer["status"] for answer in self.answers.values())

    def start(self, argv):
        screen = self.terminal[1]  # which nobody reads, so later consoles find it full
        gate = self.world.spawn(argv, {"TERM": "xterm"}, stdin=screen, stdout=screen, stderr=screen)
        until_equal(self.world.gate_pid, gate.pid, PATIENCE)

    def stop_gate(self):
        if pid := self.world.gate_pid():
            kill(pid)
            until(lambda: not is_alive(pid), PATIENCE)

    def round(self, number, victim):
        if victim == "console":
            self.start([BOUNCER])
        elif victim == "gate" and not self.world.gate_pid():
            until(lambda: self.world.event("Stop").reply() or self.world.gate_pid(), PATIENCE)
        commands = {kind: command.format(number) for kind, command in COMMANDS.items()}
        fields = {"tool_name": "Bash", "permission_mode": "dontAsk"}
        payloads = [
            self.world.payload(**fields, tool_input={"command": c}) for c in commands.values()
        ]
        argv = [sys.executable, "-I", "-S", AGENT, self.hook, *map(json.dumps, payloads)]
        agent = self.world.spawn(argv, stdout=subprocess.PIPE)

        clients = self.await_clients(agent)
        time.sleep(self.chance.uniform(0, 0.4 if victim == "console" else 0.04))
        if victim == "agent":
            self.orphans += [*clients, *self.clients_of(agent)]
            agent.kill()
        elif victim == "client":
            for pid in self.clients_of(agent):
                kill(pid)
        else:
            self.stop_gate()

        output, _ = agent.communicate(timeout=PATIENCE)
        if victim != "agent":
            answers = dict(zip(commands, map(json.loads, output.splitlines()), strict=True))
            assert not (answers["denied"]["runs"] or answers["asks"]["runs"]), (number, victim)
            self.answers |= {commands[kind]: answer for kind, answer in answers.items()}

    def clients_of(self, agent):
        return [client for shell in children(agent.pid) for client in children(shell)]

    def await_clients(self, agent):
        while not (clients := self.clients_of(agent)) and agent.poll() is None:
            time.sleep(0.002)
        return clients

    def check_log(self):
        # An agent that was killed before it wrote its payload leaves a record with no command.
        records = [record for record in self.world.records("type:call") if record["command"]]
        outcomes = {record["command"]: record["outcome"] for record in records}
        assert len(outcomes) == len(records)
        assert "waiting" not in outcomes.values()
        for command, answer in self.answers.items():
            if answer["runs"]:
                assert outcomes[command] == "allowed"
            elif answer["status"] == 0:  # or else the client was killed, and gave no answer
                assert command in outcomes
                assert any(cause in answer["told"] for cause in ("Rule ", "gate did not answer"))
        assert all(c.startswith("echo") for c, outcome in outcomes.items() if outcome == "allowed")


@pytest.mark.skipif(not children(os.getppid()), reason="finds the clients in /proc")
@pytest.mark.timeout(900)
def test_200_kills_release_nothing_hang_nobody_and_lose_no_answer(tmp_path):
    assert LANES * len(VICTIMS) == 200
    worlds = [World(tmp_path / str(seed)) for seed in range(LANES)]
    try:
        with ThreadPoolExecutor(LANES) as pool:  # most of a round is a client's five silent seconds
            lanes = [Lane(world, seed) for seed, world in enumerate(worlds)]
            statuses = sum(pool.map(Lane.play, lanes), Counter())
    finally:
        for world in worlds:
            world.close()
    assert set(statuses) == {0, 2}, "some clients answered, and some were killed in time"
