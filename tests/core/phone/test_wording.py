"""What a message says of each kind of call. No call here is run."""

import json
from dataclasses import replace

import httpx

from bouncer.core.calls import Kind
from bouncer.core.phone import wording
from bouncer.core.phone.ntfy import Message, Ntfy
from bouncer.core.phone.pairing import Pairing
from bouncer.core.policy.rules import RULES
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.session.asks import Ask
from tests.support.ruling import call_of

ROOT = "/home/user/project"


def words_for(call, rule="agent-prompt"):
    match = RULES[rule].match("")
    return wording.in_full(Ask("id", call, (match,)), None, ROOT, SECRETS_ONLY)


def test_a_call_is_shown_with_all_that_gives_it_its_meaning():
    shown = {
        "$ rm -r a": call_of("rm -r a"),
        "src/old $ rm -r a": call_of("rm -r a", cwd=f"{ROOT}/src/old"),
        "/etc $ rm -r a": call_of("rm -r a", cwd="/etc"),
        "$ a    b\nc": call_of("a\tb\nc"),
        'mcp__db__drop {"t": 1}': call_of('{"t": 1}', Kind.MCP, tool="mcp__db__drop"),
        "Grep KEY\nin /srv": call_of("KEY", Kind.SEARCH, tool="Grep", searched=("/srv",)),
    }
    for text, call in shown.items():
        assert (words_for(call).call, words_for(call).why_no_allow) == (text, "")
    remarks = words_for(replace(call_of("a\nb"), leaves_sandbox=True, is_remote=True)).remarks
    assert remarks[1:] == (
        "It may leave the agent's sandbox.",
        "It runs in a container.",
        "The command has 2 lines.",
    )


def test_what_a_call_writes_is_not_sent_and_so_cannot_be_allowed():
    words = words_for(call_of("/etc/motd", Kind.WRITE, tool="Write", written="private"))
    assert (words.call, words.why_no_allow) == ("Write /etc/motd", "what it writes is not sent")
    for hidden in ("\r", "\u200b", "\udc80", "\u2028", "\u00a0"):
        words = words_for(call_of(f"ls {hidden}"))
        assert words.why_no_allow and words.call.isascii() and words.call.isprintable()


async def test_a_call_that_firebase_would_cut_goes_round_it_if_it_can_be_allowed():
    bodies = []

    def serve(request):
        bodies.append(json.loads(request.content))
        return httpx.Response(200, json={"event": "message"})

    async with httpx.AsyncClient(transport=httpx.MockTransport(serve)) as client:
        ntfy = Ntfy(Pairing.new("http://127.0.0.1:9"), client)
        for text, is_whole in [("a" * 300, True), ("&" * 300, True), ("a" * 3000, False)]:
            await ntfy.publish(Message("id", "=?utf-8?b?aGk=?=", text, must_arrive_whole=is_whole))
    assert [body.get("firebase") for body in bodies] == [None, "no", None]
    assert "=?" not in bodies[0]["title"]
