"""What a check has to say."""

from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    OK = "ok"
    NOTE = "note"
    FINDING = "finding"


class Result(NamedTuple):
    status: Status
    check: str
    message: str
    fix: str = ""


def passed(check: str, message: str) -> Result:
    return Result(Status.OK, check, message)


def note(check: str, message: str, advice: str = "") -> Result:
    return Result(Status.NOTE, check, message, advice)


def finding(check: str, message: str, fix: str) -> Result:
    return Result(Status.FINDING, check, message, fix)


def has_finding(results: list[Result]) -> bool:
    return any(result.status is Status.FINDING for result in results)
