"""How the link to the person's phone is doing. The link itself is in `core/phone/`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PhoneStatus:
    words: str
    """Short enough for the header: "phone", or "phone: reconnecting"."""
    is_problem: bool = False


CONNECTING = PhoneStatus("phone: connecting")
CONNECTED = PhoneStatus("phone")
