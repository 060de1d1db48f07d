"""Walk a parsed line and list every command that it could run."""

from collections.abc import Mapping
from dataclasses import replace

from bouncer.core.calls import UNKNOWN, Span
from bouncer.core.shell.commands import Command, Line, Redirect, Value
from bouncer.core.shell.expansion import Expander
from bouncer.core.shell.inline import Inline, contents, inline_code
from bouncer.core.shell.output import output_of
from bouncer.core.shell.parser import DECLARATIONS, parse
from bouncer.core.shell.scope import Scope
from bouncer.core.shell.source import Budget, Source, TooDeep
from bouncer.core.shell.syntax import (
    Branch,
    Compound,
    Function,
    Node,
    Pipeline,
    Redirected,
    Redirection,
    Sequence,
    Simple,
    Word,
)
from bouncer.core.shell.wrappers import wrapped

Commands = tuple[Command, ...]


def read(
    line: str, cwd: str, environment: Mapping[str, str], scripts: Mapping[str, str] = {}
) -> Line:
    """`scripts` has the text of files that the line may run, by absolute path.

    Raises `Unreadable`, and nothing else, when the line cannot be read in full.
    """
    reader = _Reader(Source.whole(line))
    try:
        reader.walk(parse(reader.source, reader.budget), Scope.start(cwd, environment), None)
    except RecursionError:
        raise TooDeep from None
    return Line(tuple(reader.found))


class _Reader:
    """Each walking method returns the commands that write to its node's standard output."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.budget = Budget()
        self.found: list[Command] = []
        self._functions: dict[str, Function] = {}
        self._caller: Command | None = None

    def walk(self, node: Node, scope: Scope, stdin: Value | None) -> Commands:
        match node:
            case Simple():
                return self._simple(node, scope, stdin)
            case Sequence(steps):
                return tuple([out for step in steps for out in self.walk(step, scope, stdin)])
            case Pipeline():
                return self._pipeline(node, scope, stdin)
            case Compound():
                return self._compound(node, scope.subshell() if node.subshell else scope, stdin)
            case Redirected(body, redirections, text, span):
                bare = Simple((), (), redirections, text, span)
                return self.walk(body, scope, self._simple(bare, scope, stdin)[0].stdin)
            case Branch(body):
                outer, scope.in_branch = scope.in_branch, True
                writers = self.walk(body, scope, stdin)
                scope.in_branch = outer
                return writers
            case Function():  # it may be called at any time, so its body counts as run
                self._functions[node.name] = node
                later = replace(scope.subshell(), parameters=None, may_have_changed=True)
                self.walk(node.body, later, None)
                return ()

    def _pipeline(self, node: Pipeline, scope: Scope, stdin: Value | None) -> Commands:
        writers: Commands = ()
        for index, stage in enumerate(node.stages):
            if index:
                span = Span(writers[0].span.start, writers[-1].span.end) if writers else Span(0, 0)
                stdin = Value(output_of(writers, self.budget), span, producers=writers)
            writers = self.walk(stage, scope.subshell(), stdin)
        return writers

    def _compound(self, node: Compound, scope: Scope, stdin: Value | None) -> Commands:
        writers: list[Command] = []
        for step in node.steps:
            if isinstance(step, Word):
                self._expander(scope, stdin).one(step)
                continue
            if node.loop_variable:
                scope.forget(node.loop_variable)
            writers += self.walk(step, scope, stdin)
        return tuple(writers)

    def _simple(self, node: Simple, scope: Scope, stdin: Value | None) -> Commands:
        expander = self._expander(scope, stdin)
        words: list[Value] = []
        for word in node.words:
            declaring = words and words[0].text in DECLARATIONS
            words += [expander.one(word)] if declaring else expander.many(word)
        redirects = tuple([_expanded(redirection, expander) for redirection in node.redirections])
        command = Command(
            tuple(words),
            self._assignments(node.assignments, scope, stdin),
            redirects,
            stdin,
            scope.cwd,
            # Text that was put together from unknown parts is best shown as it was written.
            self.source.line[slice(*node.span)] if UNKNOWN in node.text else node.text,
            node.span,
        )
        if self._caller:
            command = replace(command, text=self._caller.text, span=self._caller.span)
        for redirect in redirects:
            if redirect.is_stdin:
                fed = redirect.target if redirect.is_heredoc else contents(redirect.target, command)
                command = replace(command, stdin=fed)
        return self._run(command, scope)

    def _assignments(
        self, words: tuple[Word, ...], scope: Scope, stdin: Value | None
    ) -> dict[str, Value]:
        assigned: dict[str, Value] = {}
        if words:
            scope = replace(scope, variables=scope.variables.new_child(assigned))
            expander = self._expander(scope, stdin)
            for word in words:
                assigned.update([scope.assigned(expander.one(word))])
        return assigned

    def _run(self, command: Command, scope: Scope) -> Commands:
        self.found.append(command)
        scope.apply(command)
        writers: list[Command] = []
        for inner in wrapped(command):
            self.budget.spend(len(inner.words))
            is_builtin = command.program in ("builtin", "command")
            with self.budget:
                writers += self._run(inner, scope if is_builtin else scope.subshell())
        if inline := inline_code(command):
            writers += self._inline(inline, command, scope)
        if command.args and command.words[0].text in self._functions:
            writers += self._call(command, scope)
        return tuple(writers) or (command,)

    def _call(self, command: Command, scope: Scope) -> Commands:
        """Read a function's body again with its arguments, as `retry git push -f` needs."""
        function = self._functions.pop(command.words[0].text)  # so that recursion ends
        self.budget.spend(function.size)
        outer, self._caller = self._caller, self._caller or command
        with self.budget:
            called = replace(scope.subshell(), parameters=command.args)
            writers = self.walk(function.body, called, command.stdin)
        self._caller, self._functions[function.name] = outer, function
        return writers

    def _inline(self, inline: Inline, command: Command, scope: Scope) -> Commands:
        code = inline.code
        if not code.text.strip(UNKNOWN + "\n"):
            return ()
        if not inline.in_same_shell:
            scope = replace(scope.subshell(), cwd=command.cwd, parameters=inline.parameters)
            scope.may_have_changed |= command.program == "trap"
        scope.variables.update(command.assignments)
        stdin = None if code is command.stdin else command.stdin
        with self.budget:
            script = parse(self.source.nested(code.text, code.span), self.budget)
            return self.walk(script, scope, stdin)

    def _expander(self, scope: Scope, stdin: Value | None) -> Expander:
        return Expander(scope, self.budget, lambda body: self.walk(body, scope.subshell(), stdin))


def _expanded(redirection: Redirection, expander: Expander) -> Redirect:
    return Redirect(redirection.descriptor, redirection.operator, expander.one(redirection.target))
