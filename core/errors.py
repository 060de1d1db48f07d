"""Errors that are worded for people."""


class Problem(Exception):
    """Something that the user can put right. Its message names the cause."""


class Unreadable(Problem):
    """A shell line cannot be read, so nothing can be said about what it would run."""

    def __init__(
        self, problem: str, position: int | None = None, rule: str = "unparseable"
    ) -> None:
        super().__init__(problem)
        self.position = position
        self.rule = rule


def describe(error: BaseException) -> str:
    """Return a `Problem`'s own message, or any other error's type and message."""
    return str(error) if isinstance(error, Problem) else f"{type(error).__name__}: {error}"
