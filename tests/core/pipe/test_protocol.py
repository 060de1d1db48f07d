import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bouncer.core.agents import adapt
from bouncer.core.errors import Problem
from bouncer.core.pipe import client, protocol
from tests.support import spools


def test_the_doorbell_keeps_ids_and_drops_all_else():
    bell = protocol.Doorbell()
    assert bell.feed(b"1 abc\n1 ../../etc/x\n\xff\n1 de") == ["abc"]
    assert bell.feed(b"f\n" + b"x" * 9999) == ["def"]
    assert bell.feed(b"\n1 !hand-over\n") == [protocol.HAND_OVER]


@given(st.binary(max_size=3000))
def test_frames_are_atomic_and_add_up(body):
    frames = list(protocol.frames("i" * 64, "done", body))
    heads, pieces = zip(*(frame.split(b"\n", 1) for frame in frames), strict=True)
    assert max(map(len, frames)) <= protocol.PIPE_BUF
    assert [head.split()[1] for head in heads] == [b"more"] * (len(frames) - 1) + [b"done"]
    assert [int(head.split()[2]) for head in heads] == list(map(len, pieces))
    assert b"".join(pieces) == body


def test_a_request_keeps_its_payload_and_never_replies_to_a_path():
    header = b"version=1\0agent=pi\0event=e\0deadline=9\0reply=../x\0$HOME=/a=b\0future=1\0\0"
    request = protocol.read_request("id", header + b"\0\0\xff")
    assert (request.agent, request.event, request.deadline, request.problem) == ("pi", "e", 9, None)
    assert (request.reply_to, request.environment) == ("id", {"HOME": "/a=b"})
    assert request.payload == b"\0\0\xff"


def test_another_version_is_a_problem():
    assert "version 1" in protocol.read_request("id", b"version=2\0deadline=9\0\0{}").problem


def test_damaged_spool_files_are_answered_or_refused():
    chance = random.Random(9)
    for sound in spools.captured():
        header, _, payload = sound.partition(b"\0\0")
        spools.take_in(sound[: chance.randrange(len(sound))])
        for _ in range(10):
            changed = spools.mutated(json.loads(payload), chance)
            spools.take_in(header + b"\0\0" + json.dumps(changed).encode())


def test_what_fuzzing_found():
    event = {"toolName": "read", "input": {"path": "file://["}}
    payload = {"event": event, "ctx": {"cwd": "/", "sessionId": "s"}}
    request = protocol.read_request("id", spools.spool("pi", "tool_call", payload))
    with pytest.raises(Problem, match="not a valid URL"):
        adapt(request, {})


def test_the_client_and_the_gate_agree_on_the_limit():
    assert client.MAX_PAYLOAD == protocol.MAX_PAYLOAD
