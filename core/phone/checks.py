"""Trying a pairing out, for `bouncer phone setup` and `bouncer doctor`."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from bouncer.core.errors import Problem
from bouncer.core.phone.answers import AnswerStream, new_token
from bouncer.core.phone.ntfy import REQUEST_SECONDS, Fault, Message, Ntfy, NtfyError, connect
from bouncer.core.phone.pairing import Pairing


@dataclass(frozen=True)
class Findings:
    """What was learned of a server that works."""

    can_withdraw: bool
    anyone_can_read: bool
    """The ask topic needs no login, so its name is all that protects it."""
    gate_can_read: bool

    def warnings(self, pairing: Pairing, *, answers: bool) -> list[str]:
        """Return a sentence on each weakness that the person may choose to live with."""
        warnings = []
        power = "read your calls and approve them" if answers else "read your calls"
        if self.anyone_can_read:
            warnings.append(
                f"Whoever learns the topic's name can {power}. A server with access control, and "
                "a write-only account for bouncer, is safer."
            )
        elif self.gate_can_read:
            warnings.append(
                f"Whoever takes bouncer's login can {power}. A write-only account is safer."
            )
        if pairing.is_on_this_machine:
            warnings.append("The server's address is a loopback one, which a phone cannot reach.")
        elif not pairing.is_encrypted:
            warnings.append(f"Without https, whoever is on the network can {power}.")
        if not self.can_withdraw:
            warnings.append("The server is too old to withdraw a call that was answered elsewhere.")
        return warnings


async def check_server(pairing: Pairing, *, answers: bool) -> Findings:
    """Do all that the gate and a button will, showing nothing on the phone. Or raise `Problem`."""
    async with connect(pairing) as ntfy:
        await ntfy.check_health()
        try:
            can_withdraw = await ntfy.withdraw("check")
        except NtfyError as error:
            raise _explained(error, "bouncer may not write to the topics `bouncer-ask-*`") from None
        if answers:
            await _check_answers(ntfy)
        anyone_can_read = await ntfy.can_read(pairing.ask_topic, "")
        gate_can_read = anyone_can_read or await ntfy.can_read(pairing.ask_topic, pairing.login)
        return Findings(can_withdraw, anyone_can_read, gate_can_read)


async def send_test(pairing: Pairing) -> None:
    """Send a message with no button."""
    async with connect(pairing) as ntfy:
        await ntfy.publish(Message(new_token(), "bouncer", "This is a test. Asks will come here."))


async def is_test_tapped(pairing: Pairing, seconds: float) -> bool:
    """Send a message with a button, and return whether that is tapped in time."""
    token = new_token()
    text = "This is a test. Tap the button to finish pairing."
    message = Message(new_token(), "bouncer", text, buttons={"It works": token})
    async with connect(pairing) as ntfy:
        await ntfy.publish(message)
        is_tapped = await _is_heard(ntfy, token, seconds)
        with suppress(NtfyError):
            await ntfy.withdraw(message.id)
        return is_tapped


async def _check_answers(ntfy: Ntfy) -> None:
    pairing, token = ntfy.pairing, new_token()
    if pairing.button_login:
        for topic in (pairing.ask_topic, pairing.answer_topic):
            if await ntfy.can_read(topic, pairing.button_login):
                raise Problem(
                    "The buttons' account can read a topic. Its login is sent in every message, "
                    "so it may only write to the topics `bouncer-answer-*`."
                )
    if not await ntfy.can_read(pairing.answer_topic, pairing.login):
        raise Problem("bouncer may not read the topics `bouncer-answer-*`.")
    try:
        await ntfy.press(token)
    except NtfyError as error:
        raise _explained(error, "A button may not write to the topics `bouncer-answer-*`") from None
    if not await _is_heard(ntfy, token, REQUEST_SECONDS):
        raise Problem(
            "A test answer was posted, and did not come back. The server must cache messages, "
            "and no proxy before it may buffer a stream."
        )


async def _is_heard(ntfy: Ntfy, token: str, seconds: float) -> bool:
    """Return whether the token is on the answer topic, or comes there in time."""
    heard = asyncio.Event()

    def hear(posted: str) -> None:
        if posted == token:
            heard.set()

    stream = AnswerStream(ntfy, hear, report=lambda error: None, look_back=REQUEST_SECONDS)
    listening = asyncio.create_task(stream.run())
    try:
        with suppress(TimeoutError):
            await asyncio.wait_for(heard.wait(), seconds)
    finally:
        listening.cancel()
        await asyncio.wait([listening])
    return heard.is_set()


def _explained(error: NtfyError, refusal: str) -> NtfyError:
    if error.fault is Fault.REFUSED:
        return NtfyError(error.fault, f"{refusal}. {error}")
    return error
