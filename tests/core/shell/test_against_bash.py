"""The reader against what bash really invokes.

The scripts hold only placeholder names and no path. They run in a temp folder with an empty PATH,
where `command_not_found_handle` reports each name, so no program ever starts.
"""

import itertools
import re
import shlex
import shutil
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bouncer.core.errors import Unreadable
from bouncer.core.shell import second_reader
from bouncer.core.shell.reader import read

BASH = shutil.which("bash")
PRELUDE = """exec 9>&1 >/dev/null 2>&1; FUNCNEST=3; set=1; PATH=$PWD/empty
command_not_found_handle() { printf '%s\\0' "$1" >&9; }
"""
needs_bash_5 = pytest.mark.skipif(
    not BASH or subprocess.run([BASH, "-c", "(( BASH_VERSINFO >= 5 ))"]).returncode,
    reason="needs bash 5",
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("bash")


def bash_invokes(script, folder):
    done = subprocess.run(
        [BASH, "--norc", "-c", PRELUDE + script],
        cwd=folder,
        env={"PATH": "", "HOME": str(folder)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=10,
    )
    return set(done.stdout.decode(errors="replace").split("\0")[:-1])


def reader_finds(script):
    return {c.words[0].text for c in read(script, "/work", {}).commands if c.words}


def placeholders(names):
    return {name for name in names if re.fullmatch(r"c\d+|no", name)}


# Every form runs each script in it, and succeeds. `%` becomes a fresh number; `no` never runs.
LEAVES = [
    *("c%", "'c'%", 'c"%"', "\\c%", "$'\\x63'%", "c\\\n%", "x=1 c%", "2>out c% no", "c% no#no"),
    *("c% '$(no)' \"\\$(no)\" \\`no\\`", "c% $'\\'; no'", 'c% "no; no" no\\;no', "c% $((1<<2))"),
    *("{ c% # no; $(no)\n}", "{ c% <<'E'\n$(no) `no` ) '\nE\n}", "c% `c%`", "c% fi done }"),
    *('{ c% <<-E\n\tno "$(c%)" \\$(no)\n\tE\n}', "{c%,no}", "command c%"),
]
FORMS = [
    *("{ @; @; }", "{ @\n@\n}", "{ @ && @; }", "{ ! @ || @; }", "{ @ | @; }", "{ @ |& @; }"),
    *("( @ )", "{ @ & wait; }", "{ time @; }", "if @; then @; fi", "if ! @; then :; else @; fi"),
    *("while @; do @; break; done", "for v in $( @ ) 1; do @; done", "{ f() { @; }; f; }"),
    *("case x in x|y) @;& (z) @;; esac", "c% $( @ )", 'c% "no $( @ ) no"', "c% <( @ )"),
    *("x=$( @ )", "x=(no $( @ ))", "c% ${unset:-$( @ )}", "c% \"${unset:-'$(c%)'$( @ )}\""),
    *("c% ${set#$( @ )}", "c% $(( 1$(c%) ))", "(( 1$( @ ) ))", "[[ x$( @ ) == x ]]"),
    *("c% > out$( @ )", "c% <<< $( @ )", "{ c% <<H%\nno '$( @ )'\nH%\n}", "eval Q"),
]


@st.composite
def scripts(draw):
    numbers = itertools.count()

    def script(depth):
        form = draw(st.sampled_from(FORMS if depth and draw(st.integers(0, 5)) else LEAVES))
        form = form.replace("H%", f"H{next(numbers)}x").replace("f()", f"f{depth}()")
        form = form.replace("; f; }", f"; f{depth}; }}")
        fill = {
            "%": lambda: str(next(numbers)),
            "@": lambda: script(depth - 1),
            "Q": lambda: shlex.quote(script(depth - 1)),
        }
        return re.sub("[%@Q]", lambda hole: fill[hole[0]](), form)

    return script(draw(st.integers(1, 3)))


@needs_bash_5
@settings(max_examples=200)
@given(script=scripts())
def test_finds_what_bash_runs_and_nothing_else(folder, script):
    found, invoked = placeholders(reader_finds(script)), bash_invokes(script, folder)
    assert invoked <= found
    assert "no" not in found
    if "<<" not in script:  # bash 5.2 mangles some heredocs inside `$( )`, and then runs less
        assert invoked == found


FRAGMENTS = [
    *("aa", "bb", "cc", " aa ", " bb ", "; cc", " ", " ", "\n", "\n", "\t", ";", "&&", "||", "|"),
    *("'", '"', "`", "\\", "\\\n", "#", " #", "$", "$(", "(", ")", ")", "${x:-", "${", "{", "}"),
    *("$((", "((", "))", "$[", "[", "]", "[[ ", " ]]", " =~ ", "<(", "<", ">", "<<E", "<<'E'", "&"),
    *("<<-E", "\nE\n", "E", "<<<", ">&", "-", "x=", "x=(", "x[", "$'", '$"', "{ ", "; }", "! "),
    *("if ", "; then ", "; fi", "case x in ", "x) ", ";;", " esac", "time ", "eval ", ",", "2"),
]
soup = st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join)


def loses_nothing(script, folder):
    with suppress(Unreadable):
        found = reader_finds(script)
        return {
            name for name in bash_invokes(script, folder) if name in ("aa", "bb", "cc")
        } <= found
    return True


@needs_bash_5
@settings(max_examples=600)
@given(script=soup)
def test_loses_nothing_in_a_soup_of_tokens(folder, script):
    assert loses_nothing(script, folder)


@settings(max_examples=800)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(st.characters(), max_size=3)).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        line = read(text, "/work", {"HOME": "/home/user"})
    except Unreadable as error:
        assert 0 <= (error.position or 0) <= len(text)
    else:
        second_reader.commands_missed(text, line, lambda unread: True)
        assert all(0 <= c.span.start <= c.span.end <= len(text) for c in line.commands)
