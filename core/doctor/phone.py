"""Checks of the phone's pairing and its server. They show nothing on the phone."""

import asyncio
from collections.abc import Iterator

from bouncer.core.doctor.results import CheckResult, finding, note, passed
from bouncer.core.doctor.storage import if_others_can_read
from bouncer.core.errors import Problem
from bouncer.core.phone import checks, pairing
from bouncer.core.settings.phone import PhoneSettings
from bouncer.core.util.folders import Folders


def check_phone(folders: Folders, settings: PhoneSettings) -> Iterator[CheckResult]:
    try:
        paired = pairing.load(folders)
    except Problem as problem:
        yield finding("phone", str(problem), pairing.SET_UP)
        return
    if paired is None:
        yield finding("phone", "The config has a [phone], but none is paired.", pairing.SET_UP)
        return
    yield from if_others_can_read(folders.pairing)
    try:
        found = asyncio.run(checks.check_server(paired, answers=settings.answers))
    except Problem as problem:
        fix = "Mend the server or its access rules, or run `bouncer phone setup` again."
        yield finding("phone", f"{paired.server}: {problem}", fix)
        return
    works = "is up and takes bouncer's requests"
    if settings.answers:
        works = "takes bouncer's requests, and an answer posted there comes back"
    yield passed("phone", f"{paired.server} {works}. The phone itself was not tried.")
    for warning in found.warnings(paired, answers=settings.answers):
        yield note("phone", warning)
