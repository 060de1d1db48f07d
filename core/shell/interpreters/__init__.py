"""What code in other languages does to files and processes, told as shell commands."""

from collections.abc import Iterator
from dataclasses import replace

from bouncer.core.shell.commands import Code, Command, Value, absolute
from bouncer.core.shell.evaluation.scope import Scope
from bouncer.core.shell.interpreters import python, scanner
from bouncer.core.shell.interpreters.dialects import DIALECTS
from bouncer.core.shell.interpreters.findings import Findings
from bouncer.core.shell.parsing.source import Budget


def implied_by(code: Code, source: Value, scope: Scope, budget: Budget) -> Iterator[Command]:
    dialect = DIALECTS.get(code.language)
    if not dialect or not dialect.could_matter.search(source.text):
        return
    budget.spend(len(source.text))
    arguments = [argument.text for argument in code.arguments or ()]
    findings = Findings(scope, budget, [source.file or "-c", *arguments])
    if code.language != "python" or not python.read(source.text, findings):
        scanner.read(source.text, dialect, findings)
    command = code.command
    producers = tuple(p for value in (source, *(code.arguments or ())) for p in value.producers)
    patterns = findings.patterns | {a.text for a in code.arguments or () if a.is_glob}
    for finding in findings.found:
        words = [Value(text, source.span, is_glob=text in patterns) for text in finding.words]
        if finding.input is not None:
            stdin: Value | None = Value(finding.input, source.span)
        else:
            stdin = command.stdin if finding.words[0] == "sh" and not source.file else None
        yield replace(
            command.implying(
                *(replace(w, producers=producers) if w.is_unknown else w for w in words)
            ),
            cwd=absolute(finding.cwd, command.cwd) if finding.cwd else command.cwd,
            stdin=None if stdin is source else stdin,
            redirects=(),
        )
