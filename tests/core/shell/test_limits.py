"""Lines that once took without end are read, or refused, in bounded work."""

import pytest

from bouncer.core.shell import second_reader
from bouncer.core.shell.reader import read
from tests.support.ruling import rules


@pytest.mark.parametrize(
    "line",
    ["a|" * 20_000 + "a", "rm " + " ".join(f"f{number}" for number in range(6000))],
    ids=["commands", "paths"],
)
def test_too_many_are_refused(line):
    assert rules(line) == ["too-large"]


def test_a_path_that_is_repeated_counts_once():
    assert rules("rm" + " a" * 6000) == []


def test_a_sed_script_of_nothing_but_an_address_is_read_in_one_pass():
    assert rules(f"sed {'1' * 60_000} file") == []


def test_doubtful_folders_do_not_multiply():
    line = "".join(f"bb && cd d{number}; " for number in range(40)) + "aa"
    assert len([c for c in read(line, "/work", {}).commands if c.program == "aa"]) == 4


def test_a_variable_that_starts_a_shell_is_read_once():
    line = read("PROMPT_COMMAND='env bash -c aa' env bash", "/work", {})
    assert [command.program for command in line.commands].count("aa") == 1


def test_the_second_reader_gets_past_a_brace_that_never_closes():
    assert second_reader.load().parse("echo a'${'")
