"""Which folders the shell may be in along a chain of `&&` and `||`."""

from bouncer.core.shell.evaluation.loops import starts_with
from bouncer.core.shell.parsing.tree import Branch, Chain, Compound, Node, Sequence

Folders = tuple[str, ...]

_MOVES = ("cd", "popd", "pushd")
_RARELY_FAIL = (*_MOVES, "cp", "echo", "mkdir", "rm", "true")
_LEAVE = ("abort", "break", "continue", "die", "exit", "fail", "fatal", "return")


class Outcomes:
    """A step that rarely fails, such as `cd`, is believed unless a `||` provides for it."""

    def __init__(self, folders: Folders) -> None:
        self._succeeded = folders
        self._failed: Folders = ()
        self._likely_failed: Folders = ()

    def before(self, operator: str) -> Folders:
        return self._failed if operator == "||" else self._succeeded

    def note(self, operator: str, step: Node, folders: Folders) -> None:
        """`step` follows `operator`, and has left the shell in one of `folders`."""
        after = () if leaves(step) else folders
        failed = self.before(operator) if starts_with(step, *_MOVES) else after
        likely_failed = () if starts_with(step, *_RARELY_FAIL) else after
        if operator == "||":
            self._succeeded = _either(self._succeeded, after)
            self._failed, self._likely_failed = failed, likely_failed
        else:
            self._succeeded = after
            self._failed = _either(failed, self._failed)
            self._likely_failed = _either(likely_failed, self._likely_failed)

    @property
    def at_end(self) -> Folders:
        return _either(self._succeeded, self._likely_failed)


def leaves(node: Node) -> bool:
    """Whether what comes after it is skipped."""
    match node:
        case Chain() | Branch() | Compound(subshell=True):
            return False
        case Sequence([*_, last]) | Compound([*_, last]):
            return isinstance(last, Node) and leaves(last)
    return starts_with(node, *_LEAVE)


def _either(first: Folders, second: Folders) -> Folders:
    return tuple(dict.fromkeys(first + second))
