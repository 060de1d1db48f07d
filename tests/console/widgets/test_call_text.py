"""A call as lines: diffs, arguments and wrapping."""

import os

import pytest

from bouncer.console.render.listing import numbered, wrap_lines
from bouncer.console.widgets.call_text.calls import lines_of_call
from bouncer.console.widgets.call_text.diffs import lines_of_patch
from bouncer.core.calls import Call, Edit, FileChange, Kind, Session


def shown(kind, command, *changes, **fields):
    call = Call(Session("pi", "s"), "/", "tool", kind, command, changes, **fields)
    return [f"{line.gutter} {line.text}".strip() for line in lines_of_call(call, ())]


@pytest.mark.parametrize(
    ("on_disk", "change", "lines"),
    [
        (b"a\nb\n", {"content": "a\nc\n"}, ["1   a", "2 - b", "2 + c"]),
        (
            b"\xef\xbb\xbfa\r\nb\r\n",
            {"edits": (Edit("a\nb", "a\nc"),)},
            ["1   a", "2 - b", "2 + c"],
        ),
        (
            b"a\n" * 9_000 + b"b\n",
            {"edits": (Edit("b", "c"),)},
            ["9000   a", "9001 - b", "9001 + c"],
        ),
        (b"a a\n", {"edits": (Edit("a", "\x1b", True),)}, ["1 - a a", "1 + \\x1b \\x1b"]),
        (None, {"content": "a"}, ["new file", "1 + a"]),
        (b"a\n", {"is_deletion": True}, ["deleted", "1 - a"]),
        (b"a\n", {"edits": (Edit("x", "y"),)}, ["1 - x", "1 + y"]),
        (b"\xff", {"content": "a"}, ["not compared with the file: it is not text", "1 + a"]),
    ],
    ids=["write", "BOM, CRLF", "long", "everywhere", "new", "deleted", "stale edit", "binary"],
)
def test_a_change_is_a_diff_against_the_disk(tmp_path, on_disk, change, lines):
    path = tmp_path / "file"
    if on_disk is not None:
        path.write_bytes(on_disk)
    assert shown(Kind.EDIT, str(path), FileChange(str(path), **change))[-len(lines) :] == lines


def test_a_symlinks_target_is_named_and_a_pipe_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to("pipe")
    change = FileChange(str(tmp_path / "link"), "a")
    _, target, remark, _ = shown(Kind.WRITE, change.path, change)
    assert (target.endswith("/pipe"), remark.endswith("not a regular file")) == (True, True)
    assert "not on this machine" in shown(Kind.WRITE, change.path, change, is_remote=True)[1]


def test_arguments_are_formatted():
    assert shown(Kind.MCP, '{"a": ["\\u202e"]}') == ["tool", "{", '"a": [', '"\\u202e"', "]", "}"]


@pytest.mark.parametrize("text", ["word " * 50, "x" * 99, "漢字🎉 " * 30, "e\u0301" * 50])
def test_wrapping_loses_nothing_and_overflows_nowhere(text):
    parts = [row.line.part(row.start, row.end) for row in wrap_lines(numbered(text), 13)]
    assert "".join(part.plain for part in parts) == text
    assert max(part.cell_length for part in parts) <= 13


def test_a_patch_is_numbered_and_says_how_much_is_left_out():
    patch = ["@@ -9,2 +9,2 @@", " a", "--b", "+c\x1b", "@@ -40 +40,0 @@", "-" + "x" * 2005]
    lines = [f"{line.gutter} {line.text}".strip() for line in lines_of_patch(patch)]
    assert lines[:4] == ["9   a", "10 - -b", r"10 + c\x1b", "⋮"]
    assert lines[4] == f"40 - {'x' * 2000}… and 5 more characters"
    *_, last = lines_of_patch(["@@ -0,0 +1,20001 @@", *["+a"] * 20_001])
    assert last.text.startswith("and 2 more lines")
