"""What is printed when the console itself fails."""

import traceback

from rich.text import Text


class CrashReport(Exception):
    """Where an error arose, without its message or any variable: either could hold a secret."""

    def __init__(self, error: BaseException) -> None:
        super().__init__(type(error).__name__)
        self.__cause__ = error
        self._error = getattr(error, "error", error)  # a failed worker wraps its own

    def __rich__(self) -> Text:
        frames = "".join(traceback.format_tb(self._error.__traceback__))
        return Text(
            f"{frames}{type(self._error).__name__}\n\n"
            "bouncer: the console failed, and has closed. Calls that were waiting were denied.\n"
            "Your agents are still guarded: their next call starts a gate without a screen."
        )
