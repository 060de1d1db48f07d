import pytest

from bouncer.core.errors import Unreadable
from bouncer.core.shell.parsing.source import MAX_DEPTH, MAX_SIZE
from bouncer.core.shell.reader import read
from tests import rows


def programs(text):
    commands = sorted(read(text, "/work", {}).commands, key=lambda command: command.span.start)
    readings = {(c.span, c.words[0].text): None for c in commands if c.words}
    return [program for _, program in readings]


def refusal(text):
    with pytest.raises(Unreadable) as caught:
        read(text, "/work", {})
    return caught.value


@pytest.mark.parametrize("trap", rows("parser-traps.jsonl"), ids=lambda trap: trap["trap"])
def test_traps(trap):
    if trap["valid"]:
        assert programs(trap["command"]) == trap["runs"]
    else:
        assert refusal(trap["command"]).rule == "unparseable"


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        ("", []),
        ("# only a comment", []),
        (">&-aa bb", ["aa"]),
        ("x\\\n=1 aa", ["aa"]),
        ("2\\\n>out aa", ["aa"]),
        ("i\\\nf aa; then bb; fi", ["aa", "bb"]),
        ("x[1<<2]=1\naa", ["aa"]),
        ("x['$(aa)']=1", ["aa"]),
        ("x=([$(aa)]=1 # )\n $(bb))", ["aa", "bb"]),
        ("$'a\\0zz'a", ["aa"]),
        ("$'\\141\\u0061'", ["aa"]),
        ("aa \"${x:-$'\\x24(bb)'}\"", ["aa", "bb"]),
        ("aa ${x:-{} ; bb }", ["aa", "bb"]),
        ("aa $(bb <<E\nno\nE cc)", ["aa", "bb", "cc"]),
        ("[[ x == =~ ]] && aa && [[ y ]]", ["aa"]),
        ("[[ x == @(y|$(aa)) && ! ( -n y ) ]]", ["aa"]),
        ("if (aa) then { bb; } fi", ["aa", "bb"]),
        ("for x do aa; done; select y in z; { bb; }", ["aa", "bb"]),
        ("until aa; do bb; done > $(cc)", ["aa", "bb", "cc"]),
        ("case x in esac; case y in\n(esac) aa\nesac", ["aa"]),
        ("function f() ( aa ); function g\n{ bb; }", ["aa", "bb"]),
        ("coproc aa bb", ["aa"]),
        ("time; ! ! aa", ["aa"]),
        ("shopt -s extglob\naa !(x|$(bb))", ["shopt", "aa", "bb"]),
        ("{aa,x} {$(bb),y}", ["aa", "bb"]),
        ("{a..a}a", ["aa"]),
        ("aa <((bb; cc))", ["aa", "bb", "cc"]),
        ("[[ x == !(y|$(aa)) ]]", ["aa"]),
        ('eval "$name=(1 2)"; let x=(1+2)', ["eval", "let"]),
    ],
)
def test_finds_exactly(text, runs):
    assert programs(text) == runs


@pytest.mark.parametrize(
    "text",
    [
        "aa $((bb) #); cc\n)",  # bash ends the substitution inside what looks like a comment
        "((aa <<E\nbb\nE\n); cc)",
        "aa $(bb <<E)\nno\nE",
        "aa <<$(bb)\nno",
        "aa ${ bb; }",
        "aa \"${x:-<(bb '$(cc)')}\"",
        "x=1 >out y[;aa;]=2",
        "aa >& '$(bb)'",
        "aa $(>out ! bb)",
        "aa $((bb $(cc <<E\n)\nE\n) ))",
        'aa "${x:-"$"(bb)}"',
        "aa \0 bb",
        "aa | ! bb",
    ],
)
def test_refuses_what_bash_might_read_differently(text):
    assert refusal(text).rule == "unparseable"


@pytest.mark.parametrize(
    ("text", "at"),
    [("aa 'bb", "'bb"), ("aa\nbb; fi", "fi"), ("sh -c 'aa; done'", "done'"), ("aa `bb )`", ")`")],
)
def test_an_error_points_into_the_outer_line(text, at):
    assert text[refusal(text).position :] == at


NESTINGS = {
    "substitution": lambda depth: 'aa "$(' * depth + "bb" + ')"' * depth,
    "group": lambda depth: "{ " * depth + "bb; " + "} " * depth,
    "eval": lambda depth: "eval " * depth + "bb",
    "wrapper": lambda depth: "env " * depth + "bb",
    "parameter": lambda depth: "aa " + "${x:-" * (depth - 1) + "$(bb)" + "}" * (depth - 1),
    "heredoc": lambda depth: "".join(f"sh <<'E{n}'\n" for n in range(depth)) + "bb",
}


@pytest.mark.parametrize("nest", NESTINGS.values(), ids=NESTINGS)
def test_depth_limit(nest):
    assert programs(nest(MAX_DEPTH))[-1] == "bb"
    assert refusal(nest(MAX_DEPTH + 1)).rule == "inline-too-deep"
    assert refusal(nest(20 * MAX_DEPTH)).rule in ("inline-too-deep", "too-large")


def test_size_limit():
    assert programs("aa " + "x" * (MAX_SIZE - 3)) == ["aa"]
    assert refusal("aa " + "x" * (MAX_SIZE - 2)).rule == "too-large"
    assert refusal("aa <<E\nE\n" + "bb;" * MAX_SIZE).rule == "too-large"


@pytest.mark.parametrize("delimiter", ["E", "'E'"])
def test_heredocs_do_not_count_towards_the_size(delimiter):
    body = "a line of $text with a \\$ in it, long enough to be ordinary prose\n" * 30_000
    assert programs(f"aa <<{delimiter}\n{body}E\nbb") == ["aa", "bb"]


@pytest.mark.parametrize(
    "text",
    [
        "sh <<'E'\n" + "aa\n" * MAX_SIZE + "E",
        "aa " + "{x,y}" * 40,
        "f0() { aa; }; " + "".join(f"f{n + 1}() {{ f{n} x; f{n} x; }}; " for n in range(40)),
        "x=abc;" + 'x="$x$x";' * 60,
        "echo abc" + " | { cat; cat; }" * 60,
        "aa " + "$((" * 30 + "bb" + ") )" * 30,
    ],
    ids=["script", "braces", "functions", "variables", "pipes", "backtracking"],
)
def test_a_line_that_multiplies_itself_is_refused(text):
    assert refusal(text).rule == "too-large"
