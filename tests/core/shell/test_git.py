"""Every module reads git's command line alike. The only git that runs here lists its options."""

import os
import re
import subprocess

import pytest

from bouncer.core import ruling
from bouncer.core.calls import UNKNOWN
from bouncer.core.config.loader import Configs
from bouncer.core.effects.safe.git import CHECKS
from bouncer.core.guards.git_messages import message_of
from bouncer.core.shell.git import GLOBAL_OPTIONS, SUBCOMMAND_OPTIONS, git_readings, parse_git
from bouncer.core.shell.reader import read
from bouncer.core.undo.losses.pushes import is_leased_push
from tests.support.guards import GuardChecker
from tests.support.ruling import call_of, rules

SCRIPTS = {"filter-branch", "filter-repo", "submodule"}  # they cannot list their options

# From `handle_options` in git.c, so that an option cannot leave the table unnoticed.
TAKE_A_VALUE = """
    -C -c --attr-source --config-env --git-dir --namespace --shallow-file --super-prefix --work-tree
""".split()  # noqa: SIM905


def global_spellings():
    """Yield each way to write each global option. `status` is a value that looks harmless."""
    for option in GLOBAL_OPTIONS.declaration.split():
        names, equals, optional = option.partition("=")
        for name in names.split("|"):
            if equals and name.startswith("--"):
                yield f"{name}=status"
            if equals and not optional:
                yield f"{name} status"
            if not equals and name not in ("-h", "--help"):
                yield name
    yield from ("$OPTIONS", "$OPTIONS -C status", "-p $A --namespace status $B")


each_global_option = pytest.mark.parametrize("option", list(global_spellings()))


def command_of(line):
    return read(line, "/project", {}).commands[0]


@pytest.mark.parametrize("name", TAKE_A_VALUE)
def test_the_value_of_a_global_option_is_not_the_subcommand(name):
    assert parse_git(command_of(f"git {name} status push")).subcommand == "push"


@each_global_option
@pytest.mark.parametrize(
    ("rest", "rule"),
    [
        ("rebase -x 'sudo id' main", "privilege"),
        ("submodule foreach sudo id", "privilege"),
        ("-c alias.x='!sudo id' x", "privilege"),
        ("config alias.x '!sudo id'; git x", "privilege"),
        ("reset --hard", "git-reset-hard"),
        ("push --force", "git-push-force"),
    ],
)
def test_no_global_option_hides_a_subcommand_from_the_rules(option, rest, rule):
    assert rule in rules(f"git {option} {rest}")


@each_global_option
def test_no_global_option_hides_a_subcommand_from_the_guards(option, world):
    checker = GuardChecker(world, {"git-gate": True})
    assert checker.shell(f"git {option} push")
    assert checker.shell(f"git {option} $SUBCOMMAND")
    message = message_of(command_of(f"git {option} commit -m text"))
    assert [text.text for text in message.texts] == ["text"]


@each_global_option
def test_no_global_option_hides_a_subcommand_from_undo(option):
    assert is_leased_push(command_of(f"git {option} push --force-with-lease"))


@each_global_option
def test_no_global_option_makes_a_push_read_only(option):
    assert CHECKS["git"]("git", command_of(f"git {option} push").args)


@each_global_option
def test_no_global_option_borrows_the_allow_of_another_subcommand(option, world):
    world.configure('[[rules]]\ncommand = "git status"\nlevel = "allow"')
    call = call_of(f"git {option} push --force", home=world.home)
    policy = Configs(world.folders).policy_for(call.cwd, environment=call.environment)
    assert not policy.problems
    assert "git-push-force" in [m.rule for m in ruling.rule(call, world.folders, policy).matches]


@pytest.mark.parametrize("alias", ["-p push", "-c color.ui=never push"])
def test_a_stored_alias_may_start_with_global_options(alias, world):
    world.git("init", "-q")
    world.git("config", "alias.up", alias)
    assert GuardChecker(world, {"git-gate": True}).shell("git up")


def test_an_unknown_word_may_be_the_subcommand_or_options():
    readings = git_readings(command_of("git $X -p rm f"))
    assert [reading.subcommand for reading in readings] == [UNKNOWN, "rm"]


@pytest.mark.parametrize(
    "line",
    [
        "git -c core.pager='sudo id' $X",
        "git -c core.pager='sudo id' --help log",
        "git -c alias.$X='!sudo id' $X",
    ],
)
def test_settings_run_their_commands_even_without_a_known_subcommand(line):
    assert "privilege" in rules(line)


@pytest.mark.parametrize("subcommand", sorted(SUBCOMMAND_OPTIONS.keys() - SCRIPTS))
def test_a_table_agrees_with_the_installed_git(subcommand, world):
    """An option that the table does not list must not be taken for a longer one that it does."""
    world.git("init", "-q")
    listed = subprocess.run(
        ["git", subcommand, "--git-completion-helper-all"],
        cwd=world.project,
        env={"PATH": os.environ["PATH"], "HOME": str(world.home)},
        capture_output=True,
        text=True,
    )
    real = [word for word in listed.stdout.split() if re.fullmatch(r"--(?!no-)[\w-]+=?", word)]
    if listed.returncode or not real:
        pytest.skip("git does not list the options of this subcommand")
    options = SUBCOMMAND_OPTIONS[subcommand]
    declared = re.findall(r"[^\s|=?]+", options.declaration)
    for option in real:
        name = option.removesuffix("=")
        arguments = options.parse(command_of(f"git {name} word").args)
        if name not in declared:
            assert list(arguments.options) == [name]
        elif option.endswith("="):
            assert not arguments.operands, name


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("git grep -n KEY .env", ["secret-read"]),
        ("git grep -A 3 .env", []),
        ("git archive --add-file=.env HEAD", ["secret-read"]),
        ("git clone --separate-git-dir ~/.ssh/x url", ["secret-write"]),
        ("git config -t bool alias.x '!sudo id'; git x", ["privilege", "git-internals"]),
        ("git filter-repo --path --analyze", ["git-history-rewrite"]),
    ],
)
def test_the_rules_know_which_options_take_a_value(line, expected):
    assert rules(line) == expected
