"""The half of the reader that walks the tree, and expands each simple command in its scope."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace

from bouncer.core.calls import UNKNOWN, Span
from bouncer.core.shell.commands import Command, Redirect, Value, joined_by
from bouncer.core.shell.evaluation import chains, loops
from bouncer.core.shell.evaluation.disk import Disk
from bouncer.core.shell.evaluation.expansion import Expander
from bouncer.core.shell.evaluation.filters import files_read
from bouncer.core.shell.evaluation.names import conventional_program
from bouncer.core.shell.evaluation.output import output_of, stdout_redirect
from bouncer.core.shell.evaluation.scope import Scope
from bouncer.core.shell.evaluation.zsh_expansion import expander_for
from bouncer.core.shell.parsing.parser import DECLARATIONS, parse
from bouncer.core.shell.parsing.source import Budget, Source
from bouncer.core.shell.parsing.tree import (
    Branch,
    Chain,
    Compound,
    For,
    Function,
    Node,
    Pipeline,
    Redirected,
    Sequence,
    Simple,
    While,
    Word,
)
from bouncer.core.shell.parsing.zsh import parse_zsh

Commands = tuple[Command, ...]

_MAX_INPUTS = 16


class Walker(ABC):
    """Walks a syntax tree, and hands each expanded command to `run`.

    Each walking method returns the writers: the commands that print to its node's standard output.
    """

    def __init__(self, source: Source, scripts: Mapping[str, str]) -> None:
        self.source = source
        self.budget = Budget(len(source.line))
        self.disk = Disk(scripts, self.budget)

    @abstractmethod
    def in_context(self, command: Command) -> Command:
        """Return the command with the runner and span of the code being walked."""

    @abstractmethod
    def run(self, command: Command, scope: Scope) -> Commands:
        """Record a command, follow it into what it runs, and return its writers."""

    @abstractmethod
    def define(self, function: Function, scope: Scope) -> None:
        """Record a function, to be read when it is called."""

    def parsed(self, source: Source, scope: Scope) -> Node:
        """Return the syntax tree of a script, as the scope's shell reads it."""
        return parse_zsh(source, self.budget) if scope.is_zsh else parse(source, self.budget)

    def walk(self, node: Node, scope: Scope, stdin: Value | None) -> Commands:
        match node:
            case Simple():
                return self._simple(node, scope, stdin)
            case Sequence(steps) if scope.missing_folders:
                return self._past_failing_moves(steps, scope, stdin)
            case Sequence(steps):
                return tuple([out for step in steps for out in self.walk(step, scope, stdin)])
            case Pipeline():
                return self._pipeline(node, scope, stdin)
            case Chain():
                return self._chain(node, scope, stdin)
            case Branch(body):
                return self._branch(body, scope, stdin)
            case Compound():
                return self._compound(node, scope.subshell() if node.subshell else scope, stdin)
            case For():
                return self._for(node, scope, stdin)
            case While():
                return self._while(node, scope, stdin)
            case Redirected():
                return self._redirected(node, scope, stdin)
            case Function():
                self.define(node, scope)
                return ()

    def _past_failing_moves(
        self, steps: tuple[Node, ...], scope: Scope, stdin: Value | None
    ) -> Commands:
        """Walk a sequence, in which a `cd` that fails leaves the next step where it was."""
        writers: list[Command] = []
        for step in steps:
            before = scope.folders
            writers += self.walk(step, scope, stdin)
            goes_on = step is not steps[-1] and "errexit" not in scope.options
            if goes_on and chains.is_move(step) and scope.cwd in scope.missing_folders:
                scope.set_folders(scope.folders + before)
        return tuple(writers)

    def _chain(self, node: Chain, scope: Scope, stdin: Value | None) -> Commands:
        chain = chains.ChainFolders(scope.folders, scope.missing_folders)
        writers = list(self.walk(node.first, scope, stdin))
        chain.note("&&", node.first, scope.folders)
        for operator, step in node.rest:
            scope.set_folders(chain.before(operator))
            with scope.branch():
                writers += self.walk(step, scope, stdin)
            chain.note(operator, step, scope.folders)
        scope.set_folders(chain.at_end)
        return tuple(writers)

    def _branch(self, body: Node, scope: Scope, stdin: Value | None) -> Commands:
        before = scope.folders
        with scope.branch():
            writers = self.walk(body, scope, stdin)
        if isinstance(body, Sequence):  # an arm of an `if` or a `case`, which may be skipped
            scope.set_folders(before if chains.leaves(body) else scope.folders + before)
        return writers

    def _pipeline(self, node: Pipeline, scope: Scope, stdin: Value | None) -> Commands:
        writers: Commands = ()
        for index, stage in enumerate(node.stages):
            if index:
                stdin = self._piped(writers, scope)
            is_same_shell = scope.is_zsh and stage is node.stages[-1]
            writers = self.walk(stage, scope if is_same_shell else scope.subshell(), stdin)
        return writers

    def _piped(self, writers: Commands, scope: Scope) -> Value:
        """Return what the writers send down a pipe. zsh sends it to their files as well."""
        if not (scope.is_zsh and any(map(stdout_redirect, writers))):
            return self._output(writers, scope)
        unredirected = tuple(replace(writer, redirects=()) for writer in writers)
        return replace(self._output(unredirected, scope), producers=writers)

    def _output(self, writers: Commands, scope: Scope, into: Redirect | None = None) -> Value:
        spans = [writer.span for writer in writers] or [Span(0, 0)]
        span = Span(min(spans).start, max(spans).end)
        return Value(output_of(writers, self.budget, scope, into), span, producers=writers)

    def _compound(self, node: Compound, scope: Scope, stdin: Value | None) -> Commands:
        scope.in_background |= node.in_background
        writers: list[Command] = []
        for step in node.steps:
            if isinstance(step, Word):
                self._expander(scope, stdin).one(step)
            else:
                writers += self.walk(step, scope, stdin)
        return tuple(writers)

    def _for(self, node: For, scope: Scope, stdin: Value | None) -> Commands:
        expander = self._expander(scope, stdin)
        values = [value for word in node.words for value in expander.many(word)]
        for _ in expander.other_readings():
            values += [value for word in node.words for value in expander.many(word)]
        writers: list[Command] = []
        for value in loops.rounds(values, node.size, self.budget):
            scope.assign(node.variable, value)
            writers += self.walk(node.body, scope, stdin)
        return tuple(writers)

    def _while(self, node: While, scope: Scope, stdin: Value | None) -> Commands:
        inputs: list[Value | None] = [stdin]
        if stdin and loops.starts_with(node.condition, "read"):
            inputs = [*loops.rounds(loops.lines_of(stdin), node.size, self.budget)]
        writers: list[Command] = []
        for line in inputs:
            writers += self.walk(node.condition, scope, line)
            writers += self.walk(node.body, scope, stdin)
        return tuple(writers)

    def _redirected(self, node: Redirected, scope: Scope, stdin: Value | None) -> Commands:
        bare = Simple((), (), node.redirections, node.text, node.span)
        command = self._command(bare, self._expander(scope, stdin), stdin)
        self.run(command, scope)
        writers = self.walk(node.body, scope, command.stdin)
        self._save(command, writers, scope)
        return writers

    def _simple(self, node: Simple, scope: Scope, stdin: Value | None) -> Commands:
        """Run a simple command once for each value and folder that it may have."""
        expander = self._expander(scope, stdin)
        expander.sinks = []
        command = self._command(node, expander, stdin)
        elsewhere = self._run_elsewhere(node, expander, stdin) if scope.other_folders else ()
        others = []
        for _ in expander.other_readings():
            self.budget.spend(len(node.text))
            other = self._command(node, expander, stdin)
            others.append(scope.subshell())
            self.run(other, others[-1])
        writers = self.run(command, scope)
        for other_scope in others:
            scope.add_values_from(other_scope)
        if elsewhere:
            scope.set_folders(scope.folders + elsewhere)
        if command.redirects:
            self._save(command, writers, scope)
        for sink in expander.sinks:
            self.walk(
                sink, scope.subshell(), self._output(writers, scope, stdout_redirect(command))
            )
        return writers

    def _run_elsewhere(
        self, node: Simple, expander: Expander, stdin: Value | None
    ) -> chains.Folders:
        """Run the command in each of the scope's other folders, and return where that leads.

        The scope is left without them.
        """
        scope = expander.scope
        folders, scope.other_folders = scope.other_folders, ()
        reached: chains.Folders = ()
        for folder in folders:
            self.budget.spend(len(node.text))
            expander.scope = scope.subshell()
            expander.scope.set_folders((folder,))
            self.run(self._command(node, expander, stdin), expander.scope)
            reached += expander.scope.folders
        expander.scope = scope
        return reached

    def _save(self, command: Command, writers: Commands, scope: Scope) -> None:
        """Record on the disk what the command's redirect writes to a file."""
        last = stdout_redirect(command)
        if not last:
            return
        redirects = [last]
        if scope.is_zsh:  # it writes to every file that is named
            redirects = [r for r in command.redirects if r.is_stdout]
        for redirect in redirects:
            if redirect.target.text not in ("/dev/null", "2"):
                text = self._output(writers, scope, into=last)
                self.disk.write(redirect.target, text, command, appending=">>" in redirect.operator)

    def _command(self, node: Simple, expander: Expander, stdin: Value | None) -> Command:
        scope = expander.scope
        words = _words(node.words, expander)
        redirects = [
            Redirect(each.descriptor, each.operator, target)
            for each in node.redirections
            for target in expander.targets(each)
        ]
        command = Command(
            words=words,
            assignments=_assignments(node.assignments, expander),
            redirects=tuple(redirects),
            stdin=stdin,
            cwd=scope.cwd,
            # Text that was put together from unknown parts is best shown as it was written.
            text=self.source.line[slice(*node.span)] if UNKNOWN in node.text else node.text,
            span=node.span,
            host=scope.host,
            in_background=scope.in_background,
        )
        command = self.in_context(command)
        inputs = [r for r in redirects if r.is_stdin] if scope.is_zsh else ()
        if inputs:  # zsh feeds it the pipe and each of these in turn
            alone = [
                self._with_stdin(replace(command, redirects=(r,))).stdin
                for r in inputs[-_MAX_INPUTS:]
            ]
            fed = [text for text in (stdin, *alone) if text]
            if len(fed) > 1:
                self.budget.copy(sum(len(text.text) for text in fed))
                return replace(command, stdin=joined_by("\n", fed))
        return self._with_stdin(command)

    def _with_stdin(self, command: Command) -> Command:
        """Return the command with what it reads. `cat file` is taken as `cat < file`."""
        for redirect in command.redirects:
            if redirect.is_heredoc and redirect.is_stdin:
                command = replace(command, stdin=redirect.target)
            elif redirect.is_stdin and redirect.operator == "<&":
                if redirect.target.text != "0":
                    command = replace(command, stdin=replace(redirect.target, text=UNKNOWN))
            elif redirect.is_stdin:
                command = replace(command, stdin=self.disk.read(redirect.target, command))
        texts = [text for file in files_read(command) if (text := self.disk.read(file, command))]
        if not texts:
            return command
        self.budget.copy(sum(len(text.text) for text in texts))
        return replace(command, stdin=joined_by("", texts) if texts[1:] else texts[0])

    def _expander(self, scope: Scope, stdin: Value | None) -> Expander:
        return expander_for(
            scope, self.budget, lambda body: self.walk(body, scope.subshell(), stdin)
        )


def _words(words: tuple[Word, ...], expander: Expander) -> tuple[Value, ...]:
    values: list[Value] = []
    for word in words:
        if not values:
            values += expander.command_name(word)
        elif values[0].text in DECLARATIONS:
            values.append(expander.one(word))
        else:
            values += expander.many(word)
    is_unset = values and values[0].is_unknown and not values[0].producers
    if is_unset and (program := conventional_program(words[0])):
        values[0] = replace(values[0], text=f"{UNKNOWN}/{program}")
    return tuple(values)


def _assignments(words: tuple[Word, ...], expander: Expander) -> dict[str, Value]:
    assigned: dict[str, Value] = {}
    outer = expander.scope
    if len(words) > 1:  # each sees those before it
        expander.scope = outer.subshell()
    for word in words:
        name, value = expander.scope.assigned(expander.one(word))
        assigned[name] = value
        if len(words) > 1:
            expander.scope.assign(name, value)
    expander.scope = outer
    return assigned
