"""Runs the link to the phone while the user's config has a `[phone]`."""

from bouncer.core.session.phone_status import PhoneStatus


class PhoneSwitch:
    def __init__(self) -> None:
        self.status: PhoneStatus | None = None
