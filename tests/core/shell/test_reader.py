import pytest

from bouncer.core.calls import UNKNOWN
from bouncer.core.shell.reader import read


def commands(text):
    return read(text, "/work", {"HOME": "/home/user"}).commands


def last_words(text):
    return [word.text.replace(UNKNOWN, "?") for word in commands(text)[-1].words]


def test_a_command_has_its_words_redirects_heredoc_neighbours_and_span():
    text = "aa x | LANG=C /bin/bb 'y z' 2>>err | cc && dd <<-END\n\tbody\n\tEND"
    line = read(text, "/work", {})
    aa, bb, _, dd = line.commands
    assert [word.text for word in bb.words] == ["/bin/bb", "y z"]
    assert bb.program == "bb"
    assert bb.assignments["LANG"].text == "C"
    assert [(r.descriptor, r.operator, r.target.text) for r in bb.redirects] == [("2", ">>", "err")]
    assert [each.upstream for each in line.commands] == [(), (aa,), (bb,), ()]
    assert text[slice(*bb.span)] == bb.text == "LANG=C /bin/bb 'y z' 2>>err"
    assert dd.redirects[0].is_heredoc
    assert dd.stdin.text == "body\n"


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("bash -c 'aa; bb x'", "bb x"),
        ('bash -c "aa; bb \\"x\\" y"', 'bb \\"x\\" y'),
        ('sh -c "aa; bb $WHO z"', "bb $WHO z"),
        ("sh <<END\naa\nbb x\nEND", "bb x"),
        ("x='bb y'; eval \"$x\"", '"$x"'),
    ],
)
def test_a_nested_command_is_located_in_the_outer_line(text, marked):
    assert text[slice(*commands(text)[-1].span)] == marked


@pytest.mark.parametrize(
    "text",
    [
        "env -i -u A --chdir=/ B=1 aa x",
        "env - aa x",
        "env -S 'B=1 aa' x",
        "timeout -k 5 --signal KILL 10s aa x",
        "nice -n 5 nohup command -p aa x",
        "nice -5 aa x",
        "/usr/bin/time -f %e -o out aa x",
        "true | time aa x",
        "exec -a name aa x",
        "stdbuf -oL setsid -f busybox aa x",
        "sudo -u me -- aa x",
        "python3.12 -u -m aa x",
        "$MAYBE_SUDO aa x",
        "a$(true)a x",
        "bash -euo pipefail -c 'aa x'",
        "bash --norc -c -e -- 'aa x'",
        "sh -c 'aa \"$1\"' sh x",
        "A=x sh -c 'aa $A'",
        "eval aa 'x'",
        'eval "$(echo aa x)"',
        "trap 'aa x' EXIT",
        "bash <<< 'aa x'",
        "bash -s arg <<E\naa x\nE",
        "bash /dev/stdin <<E\naa x\nE",
        "{ sh; } <<E\naa x\nE",
        "cat <<E | tee log | sh\naa x\nE",
        "printf '%s %s\\n' aa x | bash",
        "echo -e 'true\\naa x' | bash",
        ". <(echo aa x)",
        "bash -c \"$(cat <<'E'\naa x\nE\n)\"",
        "RUN='aa x'; $RUN",
        "export A=a; A+=a; ${A} x",
        "$(which aa) x",
    ],
)
def test_looks_through(text):
    assert last_words(text) == ["aa", "x"]


@pytest.mark.parametrize(
    "text",
    [
        "command -v no",
        "bash -n -c no",
        "bash script.sh -c no",
        "sh script.sh <<E\nno\nE",
        "python3 script.py -m no",
        "cat <<E\nno\nE",
        "echo no > file | sh",
        "git commit -m 'x; no $(no)'",
    ],
)
def test_text_is_not_a_command(text):
    assert "no" not in [command.program for command in commands(text)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("aa ~ ~/x '~' x~ ~user of=~/y", "/home/user /home/user/x ~ x~ /home/user of=/home/user/y"),
        ('aa $HOME "${HOME:?}"/x ${HOME%r} $OTHER/y', "/home/user /home/user/x /home/use ?/y"),
        ("aa {x,y}{1,2} '{x,y}' {} {1..999999}", "x1 y1 x2 y2 {x,y} {} ?"),
        ("x=1; (x=2); x=3 | bb; x=4 bb; aa $x", "1"),
        ("x=1; for x in 2; do aa $x; done", "2"),
        ("x=1; read x; aa $x", "?"),
        ("echo x | xargs -n1 aa -f", "-f x"),
        ("xargs -I@ aa dir/@ y", "dir/? y"),
        ("find . -exec aa {} y \\;", "? y"),
    ],
)
def test_expansion(text, words):
    assert sorted(last_words(text)[1:]) == sorted(words.split())


def test_only_unquoted_patterns_are_globs():
    assert [word.is_glob for word in commands("aa * '*' \"x\"/? \\*")[0].args] == [
        True,
        False,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("text", "cwd"),
    [
        ("cd sub/../lib && aa", "/work/lib"),
        ("cd; aa", "/home/user"),
        ("cd /etc; cd -; aa", "/work"),
        ("(cd /etc); cd /usr | bb; sh -c 'cd /var'; aa", "/work"),
        ("eval 'builtin cd /etc'; aa", "/etc"),
        ("env -C /etc sh -c aa", "/etc"),
        ('cd "$SOMEWHERE"; aa', UNKNOWN),
    ],
)
def test_working_directory(text, cwd):
    assert commands(text)[-1].cwd == cwd
