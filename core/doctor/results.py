"""What a check has to say."""

from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    OK = "ok"
    NOTE = "note"
    FINDING = "finding"


class CheckResult(NamedTuple):
    status: Status
    check: str
    message: str
    fix: str = ""


def passed(check: str, message: str) -> CheckResult:
    return CheckResult(Status.OK, check, message)


def note(check: str, message: str, advice: str = "") -> CheckResult:
    return CheckResult(Status.NOTE, check, message, advice)


def finding(check: str, message: str, fix: str) -> CheckResult:
    return CheckResult(Status.FINDING, check, message, fix)


def has_finding(results: list[CheckResult]) -> bool:
    return any(result.status is Status.FINDING for result in results)
