"""Apply a user's `[[rules]]` to parsed commands."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from bouncer.core.calls import UNKNOWN, Call, Level, Match
from bouncer.core.effects import Act, Effect, Step
from bouncer.core.effects.tools import on_paths
from bouncer.core.policy.model import Policy
from bouncer.core.settings.rules import UserRule, chosen
from bouncer.core.shell.commands import Command, Value
from bouncer.core.shell.git import parse_git
from bouncer.core.shell.options import Options


def with_exports(call: Call, steps: Sequence[Step]) -> Iterator[tuple[Call, Step]]:
    """Yield each step, with the call's environment as the line has changed it so far."""
    for step in steps:
        yield call, step
        if (command := step.command) and command.program in ("", "export", "unset"):
            changed = dict(
                arg.text.partition("=")[::2]
                for arg in command.args
                if "=" in arg.text or command.program == "unset"
            )
            changed |= {name: value.text for name, value in command.assignments.items()}
            call = replace(call, environment={**call.environment, **changed})


def fitting(step: Step, call: Call, policy: Policy) -> list[tuple[UserRule, str]]:
    """Return the rules that fit a step's command, in order, each with its origin."""
    settings, command = policy.settings, step.command
    return [
        (rule, policy.origin("rules", index))
        for index, rule in enumerate(settings.rules)
        if command and _fits(rule, command, call) and settings.levels.get(rule.title) != "off"
    ]


def lifts(allow: UserRule, rule: str, step: Step) -> bool:
    """Return whether an allow that fits the step answers the asks of that rule."""
    return not allow.lifts or (rule in allow.lifts and not step.host)


def match_of(rule: UserRule, origin: str, step: Step) -> Match:
    level = Level.ASK if rule.action == "ask" else Level.DENY
    summary = rule.summary or "A rule in the config names this command."
    match = Match(rule.title, level, summary, step.source, step.span, origin=origin)
    if rule.instead:
        return replace(match, mode_proof=True, steers=True, advice=rule.instead)
    return match


def declared_effects(rule: UserRule, command: Command) -> Iterator[Effect]:
    """Yield what the rule says that the command does to its operands."""
    arguments = Options(" ".join(f"{name}=" for name in rule.path_options)).parse(command.args)
    forms = (args for program, args in rule.forms if fnmatchcase(command.program, program))
    named = [word for word in next(forms, ()) if not word.startswith("-")]
    operands = _after(named, arguments.operands) or ()
    for act, which in (
        (Act.READ, rule.reads),
        (Act.WRITE, rule.writes),
        (Act.DELETE, rule.deletes),
        (Act.EMPTY_TREE, rule.deletes),  # unlike a plain `rm`, it may not stop at a folder
    ):
        values = [value for name in which for value in arguments.values(str(name))]
        yield from on_paths(act, [*chosen(which, operands), *values], command)


def _fits(rule: UserRule, command: Command, call: Call) -> bool:
    is_named = any(
        fnmatchcase(command.program, program) and _has_arguments(rule, args, command)
        for program, args in rule.forms
    )
    return is_named and _has_flag(rule, command) and _passes_conditions(rule, command, call)


def _has_arguments(rule: UserRule, args: tuple[str, ...], command: Command) -> bool:
    """Return whether the command has the rule's `args`.

    An allow for `git status` must not pass `git push status`, so an allow's words must come first,
    and in a row.
    """
    if rule.exact:
        return len(args) == len(command.args) and _after(list(args), command.args) is not None
    if rule.action != "allow":
        return _after(list(args), command.args) is not None
    if any(arg.startswith("-") for arg in args):
        return _after(list(args), command.args[: len(args)]) is not None
    first = _operands(command)[: len(args)]
    git = parse_git(command)
    if args and git and all(word.text != git.subcommand for word in first):
        return False  # they are values of global options, as in `git --namespace status push`
    return _after(list(args), first) is not None


def _operands(command: Command) -> tuple[Value, ...]:
    return Options().parse(command.args).operands


def _after(words: list[str], args: tuple[Value, ...]) -> tuple[Value, ...] | None:
    """Return the arguments after the last of `words`, or None unless all appear in order."""
    rest = iter(args)
    is_found = all(any(a.text == w or fnmatchcase(a.text, w) for a in rest) for w in words)
    return tuple(rest) if is_found else None


def _has_flag(rule: UserRule, command: Command) -> bool:
    if not rule.flags:
        return True
    bare = [flag.partition("=")[0] for flag in rule.flags if "=" not in flag]
    spelled = [f if f.startswith("-") else "-" * min(len(f), 2) + f for f in bare]
    given = Options(" ".join(spelled)).parse(command.args)
    return given.has(*spelled) or any(
        arg.text in rule.flags for arg in command.args if "=" in arg.text
    )


def _passes_conditions(rule: UserRule, command: Command, call: Call) -> bool:
    """Return whether the command's variables pass the rule's `env` tests.

    A value that cannot be known counts against the call.
    """
    for name, condition in rule.env.items():
        value = command.variable(name, call.environment)
        holds = None if UNKNOWN in value else condition.holds(value)
        if holds is None:
            holds = rule.action != "allow"
        if not holds:
            return False
    return True
