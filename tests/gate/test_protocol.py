from hypothesis import given
from hypothesis import strategies as st

from bouncer.core.pipe import protocol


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
