"""The half of the reader that follows a command into all that it runs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

from bouncer.core.calls import Span
from bouncer.core.errors import Unreadable
from bouncer.core.shell import tasks
from bouncer.core.shell.commands import Code, Command, Line, TaskCall, Value, origins
from bouncer.core.shell.evaluation import builtins, loops
from bouncer.core.shell.evaluation.inline import OTHER_SHELL, SHELL, code_executed, code_given
from bouncer.core.shell.evaluation.scope import Scope
from bouncer.core.shell.evaluation.walker import Commands, Walker
from bouncer.core.shell.parsing.source import Budget, Source
from bouncer.core.shell.parsing.tree import Function
from bouncer.core.shell.runners import run_by, variables
from bouncer.core.shell.windows.starting import CMD, POWERSHELL

_MAX_RECURSION = 3
_MAX_TASKS = 32
_COST_OF_A_RUN = 100  # as much work as this many characters, however short the command


@dataclass(frozen=True, slots=True)
class _Context:
    """Where the code that is being walked comes from."""

    runner: Command | None = None
    span: Span | None = None
    text: str | None = None
    """With `span`, shown in place of each command's own."""
    is_lenient: bool = False
    """It is not the line's own text, so a fault in it is no reason to refuse the line."""
    inside: tuple[tuple[str, ...], ...] = ()
    """Each function, alias or file being read, by name and with what it was given."""

    def depth_in(self, name: str) -> int:
        return sum(entry[0] == name for entry in self.inside)


class Follower(Walker):
    """Lists each command, and reads the scripts, functions and aliases that it leads to."""

    def __init__(self, source: Source, scripts: Mapping[str, str]) -> None:
        super().__init__(source, scripts)
        self._context = _Context()
        self._lenient_budget = Budget(len(source.line))
        self._found: list[Command] = []
        self._code: list[Code] = []
        self._wanted: dict[str, None] = {}
        self._tasks: list[TaskCall] = []
        self._moved: set[int] = set()
        self._aliases: dict[str, Value] = {}
        self._functions: dict[str, tuple[Function, Scope, _Context]] = {}
        self._unread: dict[int, tuple[Function, Scope, _Context]] = {}
        self._at_exit: list[tuple[Code, Scope, _Context]] = []

    def read(self, scope: Scope) -> Line:
        """Read the whole line, then its exit traps and the functions that it never calls."""
        self.walk(self.parsed(self.source, scope), scope, None)
        done: set[int] = set()
        while self._at_exit or self._unread:
            if self._at_exit:
                code, scope, self._context = self._at_exit.pop()
                self._follow(code, scope)
                continue
            # A function that the line does not call may be called later, with anything.
            key, (function, scope, self._context) = self._unread.popitem()
            if key not in done:
                done.add(key)
                later = replace(scope.subshell(), parameters=None, may_have_changed=True)
                at_the_limit = [(function.name,)] * _MAX_RECURSION  # so that it cannot recurse
                with self._within(inside=(*self._context.inside, *at_the_limit)):
                    self.walk(function.body, later, None)
        found, code_run = tuple(self._found), tuple(self._code)
        return Line(
            found, tuple(self._wanted), code_run, frozenset(self._moved), tuple(self._tasks)
        )

    def in_context(self, command: Command) -> Command:
        context = self._context
        if context.span and not context.is_lenient:
            self._moved.add(command.span.start)
        if not (context.runner or context.span):
            return command
        span, text = context.span or command.span, context.text or command.text
        return replace(command, runner=context.runner, span=span, text=text)

    def define(self, function: Function, scope: Scope) -> None:
        definition = function, scope, self._context
        self._functions[function.name] = self._unread[id(function)] = definition

    def run(self, command: Command, scope: Scope) -> Commands:
        name = command.words[0].text if command.words else ""
        if name in self._functions or name in self._aliases:
            command = replace(command, is_redefined=True)
        if name in self._functions and self._context.depth_in(name):
            self.budget.spend(self._functions[name][0].size)
            command = replace(
                command, forks_itself=loops.forks(self._functions[name][0].body, name)
            )
        self.budget.count("run")
        self._found.append(command)
        for inner in variables.run_by(command):
            with self.budget:
                self.run(inner, scope.process_of(inner))
        builtins.apply(command, scope)
        self.disk.apply(command)
        if tasks.runs_tasks(command) and not command.host:
            self._note_task(command, scope)
        writers = self._run_inner(command, scope)
        for code in (code_given(command, self.disk), code_executed(command, self.disk)):
            if code and command.program == "trap" and _is_at_exit(command):
                self._at_exit.append((code, scope, self._context))
            elif code:
                writers += self._follow(code, scope)
        if name == "alias":
            self._aliases |= dict(scope.assigned(arg) for arg in command.args if "=" in arg.text)
        elif name in self._functions:
            writers += self._call(self._functions[name][0], command, scope)
        elif name in self._aliases and not self._context.depth_in(name):
            writers += self._expand_alias(name, command, scope)
        return writers or (command,)

    def _run_inner(self, command: Command, scope: Scope) -> Commands:
        """Follow the commands that this one runs as a wrapper, and return their writers."""
        writers: list[Command] = []
        for inner in run_by(command, scope):
            self.budget.spend(len(inner.words) + _COST_OF_A_RUN)
            is_builtin = command.program in ("builtin", "command")
            with self.budget:
                writers += self.run(inner, scope if is_builtin else scope.process_of(inner))
        return tuple(writers)

    def _call(self, function: Function, command: Command, scope: Scope) -> Commands:
        """Walk a function's body for one call, unless that would only repeat a reading."""
        entry = _entry(function.name, command)
        if entry in self._context.inside:
            return ()
        if self._context.depth_in(function.name) >= _MAX_RECURSION:
            self._unread[id(function)] = self._functions[function.name]
            return ()
        if not self._context.depth_in(function.name):
            self._unread.pop(id(function), None)
        self.budget.spend(function.size + _COST_OF_A_RUN)
        called = replace(scope.process_of(command), parameters=command.args)
        called.local_names = frozenset(command.assignments)
        context = self._context
        if command.args and not context.text:  # the body alone would not show what it acts on
            context = replace(context, span=command.span, text=command.text)
        inside = (*context.inside, entry)
        with self.budget, self._within(context, runner=command, inside=inside):
            writers = self.walk(function.body, called, command.stdin)
        scope.adopt(called)
        return writers

    def _expand_alias(self, name: str, command: Command, scope: Scope) -> Commands:
        text = self._aliases[name]
        source = replace(text, text=text.text.rstrip("; ") + ' "$@"')
        inside = (*self._context.inside, (name,))
        with self._within(span=command.span, text=command.text, inside=inside):
            return self._follow(
                Code(command, SHELL, source, command.args, in_same_shell=True), scope
            )

    def _follow(self, code: Code, scope: Scope) -> Commands:
        """Record the code that a command runs, and read it if its text is known.

        A fault in code that is not the line's own marks that code as unreadable, and is not raised.
        """
        index, source = len(self._code), code.source
        self._code.append(code)
        if not source:
            return ()
        self._note_wanted(code.command, source)
        is_existing = source.file in self._wanted and source.is_unknown and not source.producers
        if is_existing and code.language == SHELL and not tasks.is_installed(source.file):
            self._note_task(code.command, scope, code)
        entry = (*_entry(source.file, code.command), source.text)
        if source.is_unknown or entry in self._context.inside:
            return ()
        is_own = code.language == SHELL and not (source.file or code.command.is_implied)
        if is_own and not self._context.is_lenient:
            return self._read_shell(code, source, scope)
        context = replace(self._context, is_lenient=True)
        if source.file:
            context = replace(context, span=code.command.span, inside=(*context.inside, entry))
        outer, self.budget = self.budget, self._lenient_budget
        try:
            with self._within(context):
                if code.language in (SHELL, OTHER_SHELL):
                    return self._read_shell(code, source, scope)
                self._interpret(code, source, scope)
        except Unreadable:
            self._code[index] = replace(code, is_unreadable=True)
        finally:
            self.budget = outer
        return ()

    def _note_task(self, command: Command, scope: Scope, script: Code | None = None) -> None:
        """Record a command that may run one of the project's tasks, which are read apart."""
        if len(self._tasks) < _MAX_TASKS:
            self._tasks.append(
                TaskCall(command, scope.frozen(), self.disk.fork(self.budget), script)
            )

    def _note_wanted(self, command: Command, source: Value) -> None:
        """Record the files whose text would be needed to read `source`."""
        fed = [origin.stdin for origin in origins([source]) if origin.stdin]
        for text in (source, *fed):
            if text.file and not command.host and self.disk.lacks(text.file):
                self._wanted[text.file] = None

    def _read_shell(self, code: Code, source: Value, scope: Scope) -> Commands:
        command = code.command
        self.budget.spend(_COST_OF_A_RUN)
        inner = scope.process_of(command)
        inner.filled_by = source.producers
        if command.program == "emulate" or not (code.in_same_shell or command.program == "trap"):
            inner.is_zsh, inner.options = code.is_zsh, frozenset()
        if code.arguments is not None or not code.in_same_shell:
            inner.parameters = code.arguments
        inner.may_have_changed |= command.program == "trap"
        for name, value in _own_names(code, source).items():
            inner.assign(name, value)
        inner.local_names = frozenset({"0", "BASH_SOURCE"})
        stdin = None if source is command.stdin else command.stdin
        with self.budget, self._within(runner=command):
            text = self.source.nested(source.text.replace("\0", ""), source.span)
            writers = self.walk(self.parsed(text, inner), inner, stdin)
        if code.in_same_shell:
            scope.adopt(inner)
            if code.arguments is None:
                scope.parameters = inner.parameters
        return writers

    def _interpret(self, code: Code, source: Value, scope: Scope) -> None:
        from bouncer.core.shell import interpreters  # slow to load, and most lines run none
        from bouncer.core.shell.windows import reader as windows

        scope = scope.process_of(code.command)
        implied_by = (
            windows.implied_by if code.language in (CMD, POWERSHELL) else interpreters.implied_by
        )
        with self.budget:
            for implied in implied_by(code, source, scope, self.budget):
                self.budget.spend(len(implied.words) + _COST_OF_A_RUN)
                self.run(implied, scope.process_of(implied))

    @contextmanager
    def _within(self, context: _Context | None = None, **changes: object) -> Iterator[None]:
        """Walk the block in another context, and then restore this one."""
        outer = self._context
        self._context = replace(context or outer, **changes)  # type: ignore[arg-type]
        try:
            yield
        finally:
            self._context = outer


def _entry(name: str, command: Command) -> tuple[str, ...]:
    """Return what identifies one call of a function or script.

    Recursion ends where this repeats, since nothing new can follow.
    """
    return (name, command.cwd, *(arg.text for arg in command.args))


def _is_at_exit(trap: Command) -> bool:
    return any(arg.text.upper() in ("EXIT", "0") for arg in trap.args[1:])


def _own_names(code: Code, source: Value) -> dict[str, Value]:
    """Return what `$0` and `$BASH_SOURCE` stand for in this code."""
    if source.file:
        names = ["BASH_SOURCE"] if code.in_same_shell else ["BASH_SOURCE", "0"]
        return dict.fromkeys(names, Value(source.file, source.span))
    args = code.command.args
    following = [args[at + 1] for at, arg in enumerate(args[:-1]) if arg is source]
    return {"0": following[0]} if following and code.command.program != "trap" else {}
