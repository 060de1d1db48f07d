"""The command lines that several packages interpret are split in one place."""

import pytest

from bouncer.core.shell.cp import parse_copy
from bouncer.core.shell.find import parse_find
from bouncer.core.shell.reader import read


def commands_of(line):
    return read(line, "/project", {}).commands


def texts(values):
    return " ".join(value.text for value in values)


@pytest.mark.parametrize(
    ("line", "options", "roots", "expression"),
    [
        ("find", (), ".", ""),
        ("find -L a b -name x", ("-L",), "a b", "-name x"),
        ("find ! -name x", (), ".", "! -name x"),
        ("find a -exec rm -d -- {} +", (), "a", "-exec rm -d -- {} +"),
    ],
)
def test_find_is_split_into_its_three_parts(line, options, roots, expression):
    find = parse_find(commands_of(line)[0])
    assert (find.options, texts(find.roots), texts(find.expression)) == (options, roots, expression)


def test_a_plus_ends_the_command_of_find_only_after_braces():
    find = parse_find(commands_of(r"find -exec expr 1 + 1 \; -ok ls {} + -exec \;")[0])
    assert [texts(words) for words in find.commands()] == ["expr 1 + 1", "ls {}"]


@pytest.mark.parametrize(
    ("line", "sources", "destination"),
    [
        ("cp a b c", "a b", "c"),
        ("mv -t c a b", "a b", "c"),
        ("cp --sparse always a b", "a", "b"),
        ("install -m 755 a b", "a", "b"),
        ("rsync -t -e ssh a host:b", "a", "host:b"),
        ("cp a", "", None),
        ("cp -t c", "", None),
    ],
)
def test_a_copy_is_split_into_sources_and_a_destination(line, sources, destination):
    copy = parse_copy(commands_of(line)[0])
    assert texts(copy.sources) == sources
    assert (copy.destination and copy.destination.text) == destination


@pytest.mark.parametrize("option", ["-r", "-R", "-a", "-ur", "--archive"])
def test_each_spelling_of_a_recursive_copy_is_known(option):
    assert parse_copy(commands_of(f"cp {option} a b")[0]).is_recursive


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("ls", "agent"),
        ("X=own ls", "own"),
        ("X= ls", ""),
        ("X=outer sh -c 'nice ls'", "outer"),
        ("X=outer sh -c 'X=inner ls'", "inner"),
    ],
)
def test_a_variable_comes_from_the_nearest_command_that_sets_it(line, expected):
    assert commands_of(line)[-1].variable("X", {"X": "agent"}) == expected
