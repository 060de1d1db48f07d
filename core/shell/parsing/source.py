"""The text being read, its place in the agent's line, and the limits on reading it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from bouncer.core.calls import UNKNOWN, Span
from bouncer.core.errors import Unreadable

MAX_DEPTH = 64
MAX_SIZE = 128 * 1024
MAX_WORK = 4 * MAX_SIZE
MAX_REPEATED = 32 * 1024
MAX_COMMANDS = 10_000
MAX_COPIED = 16 * 1024 * 1024
_COPIES_OF_A_LINE = 16


class TooDeep(Unreadable):
    def __init__(self) -> None:
        super().__init__(f"the limit is {MAX_DEPTH} levels", rule="inline-too-deep")


class TooLarge(Unreadable):
    def __init__(self, problem: str) -> None:
        super().__init__(problem, rule="too-large")


class Budget:
    """Bounds one line's reading, however it multiplies itself. `with budget:` goes a level down."""

    def __init__(self, line_length: int = 0) -> None:
        """A long line, such as one with a large heredoc, may pass more text along."""
        self._longest = MAX_WORK + line_length
        self._most_copied = MAX_COPIED + _COPIES_OF_A_LINE * line_length
        self._depth = 0
        self._work = 0
        self._copied = 0
        self._repeated = 0
        self._commands: defaultdict[str, int] = defaultdict(int)

    def count(self, stage: str) -> None:
        """Account for one more command at this stage of the reading."""
        self._commands[stage] += 1
        if self._commands[stage] > MAX_COMMANDS:
            raise TooLarge(f"it comes to more than {MAX_COMMANDS:,} commands")

    def copy(self, characters: int) -> None:
        """Account for one text that is passed along unread. The rules will search it later."""
        if characters > self._longest:
            raise TooLarge(f"it expands to more than {self._longest // 1024} KB")
        self._copied += characters
        if self._copied > self._most_copied:
            raise TooLarge(f"it expands to more than {self._most_copied // 1024**2} MB")

    def spend(self, characters: int) -> None:
        """Account for text that is parsed or split."""
        self._work += characters
        if self._work > MAX_WORK:
            raise TooLarge(f"it expands to more than {MAX_WORK // 1024} KB")

    def may_repeat(self, characters: int) -> bool:
        """Account for text that would be read again, and return whether it may be.

        If not, the caller reads on with less known, and does not refuse the line.
        """
        self._repeated += characters
        return self._repeated <= MAX_REPEATED

    def reread(self, characters: int) -> None:
        """Account for backtracking over text.

        That doubles the work at each level of nesting, so it is priced to stop early.
        """
        self.spend(32 * characters)

    def __enter__(self) -> None:
        if self._depth == MAX_DEPTH:
            raise TooDeep
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1


@dataclass(frozen=True)
class Source:
    """A script: the agent's line, or text that was quoted `within` it, such as that of `sh -c`."""

    text: str
    line: str
    within: Span

    @classmethod
    def whole(cls, line: str) -> "Source":
        return cls(line, line, Span(0, len(line)))

    def nested(self, text: str, within: Span) -> "Source":
        return Source(text, self.line, within)

    def locate(self, start: int, end: int) -> Span:
        """Return where a stretch of this text stands in the line.

        For text that was computed, that is all of `within`.
        """
        if self.text is self.line and start < end <= len(self.text):  # as nearly always
            return Span(start, end)
        places = self._places
        if not places:
            return self.within
        if start >= len(places):
            return Span(places[-1] + 1, places[-1] + 1)
        return Span(places[start], places[end - 1] + 1 if end > start else places[start])

    @cached_property
    def _places(self) -> range | list[int]:
        """The position in the line of each character, or nothing if they cannot be found."""
        place = self.line.find(self.text, *self.within)
        if place >= 0:
            return range(place, place + len(self.text))
        # Removing quotes only drops characters, so those that are left can be found in order.
        places = []
        place = self.within.start - 1
        for character in self.text:
            if character != UNKNOWN:
                place = self.line.find(character, place + 1, self.within.end)
                if place < 0:
                    return []
            places.append(max(place, self.within.start))
        return places
