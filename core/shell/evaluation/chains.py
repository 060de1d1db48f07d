"""Which folders the shell may be in along a chain of `&&` and `||`."""

from bouncer.core.shell.evaluation.loops import starts_with
from bouncer.core.shell.parsing.tree import Branch, Chain, Compound, Node, Sequence, Simple

Folders = tuple[str, ...]

_MOVES = ("cd", "popd", "pushd")
_RARELY_FAIL = (*_MOVES, "cp", "echo", "mkdir", "rm", "true")
_LEAVE = ("abort", "break", "continue", "die", "exit", "fail", "fatal", "return")
_MAX_KEPT = 8
"""More than a scope keeps, so that it still sees that there were too many."""


class ChainFolders:
    """The folders that the shell may be in if the chain so far has succeeded, or failed.

    A step that rarely fails, such as `cd`, is believed unless a `||` provides for it, or it
    enters one of the `missing` folders.
    """

    def __init__(self, folders: Folders, missing: frozenset[str] = frozenset()) -> None:
        self._missing = missing
        self._succeeded = folders
        self._failed: Folders = ()
        self._likely_failed: Folders = ()

    def before(self, operator: str) -> Folders:
        """Return the folders in which the step after `operator` may start."""
        return self._failed if operator == "||" else self._succeeded

    def note(self, operator: str, step: Node, folders: Folders) -> None:
        """Record that `step`, after `operator`, has left the shell in one of `folders`."""
        after = () if leaves(step) else folders
        failed = self.before(operator) if starts_with(step, *_MOVES) else after
        likely_failed = () if starts_with(step, *_RARELY_FAIL) else after
        if folders[0] in self._missing and is_move(step):
            likely_failed = failed
        if operator == "||":
            self._succeeded = _union(self._succeeded, after)
            self._failed, self._likely_failed = failed, likely_failed
        else:
            self._succeeded = after
            self._failed = _union(failed, self._failed)
            self._likely_failed = _union(likely_failed, self._likely_failed)

    @property
    def at_end(self) -> Folders:
        return _union(self._succeeded, self._likely_failed)


def is_move(node: Node) -> bool:
    """Return whether `node` is a lone `cd` or the like."""
    return isinstance(node, Simple) and starts_with(node, *_MOVES)


def leaves(node: Node) -> bool:
    """Return whether `node` ends in `exit` or the like, so that what follows is skipped."""
    match node:
        case Chain() | Branch() | Compound(subshell=True):
            return False
        case Sequence([*_, last]) | Compound([*_, last]):
            return isinstance(last, Node) and leaves(last)
    return starts_with(node, *_LEAVE)


def _union(first: Folders, second: Folders) -> Folders:
    return tuple(dict.fromkeys(first + second))[:_MAX_KEPT]
