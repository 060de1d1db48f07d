"""What the reader finds behind state, runners and scripts. No command here is ever run."""

import pytest

from bouncer.core.calls import UNKNOWN
from bouncer.core.errors import Unreadable
from bouncer.core.shell.commands import origins
from bouncer.core.shell.reader import read
from tests.support.shell import table


def line_of(text, scripts=None):
    return read(text, "/work", {"HOME": "/home/user"}, scripts or {}, root="/work")


def runs_of(text, scripts=None):
    return [command for command in line_of(text, scripts).commands if command.program == "aa"]


def given(text, scripts=None):
    """The arguments of each run of `aa`."""
    runs = runs_of(text, scripts)
    return {" ".join(arg.text for arg in run.args).replace(UNKNOWN, "?") for run in runs}


STATE = r"""
    for p in x /y; do aa $p; done                             → x | /y
    f() { for p; do aa $p; done; }; f x y                     → x | y
    d=/; bb && d=x; aa $d                                     → / | x
    if bb; then d=x; else d=y; fi; e=$d/z; aa $e              → x/z | y/z
    aa ${d:-/}                                                → ? | /
    d=x; aa ${d:-y} ${d:+z} ${TMPDIR:-/tmp}                   → x z /tmp
    d=; : ${d:=x}; aa $d                                      → x
    f=a/b.c.d; aa ${f%.*} ${f%%.*} ${f#*/} "${f//./-}" ${f:2:1} → a/b.c a/b b.c.d a/b-c-d b
    v=X; n=v; aa ${!n} ${v,,}                                 → X x
    a=(x 'y z'); a+=(w); aa "${a[1]}" "${a[@]:2}" $a          → y z w x
    a=(x); a[$i]=y; aa "${a[@]}"                              → ?
    IFS=,; c=aa,x; $c                                         → x
    aa${IFS}x                                                 → x
    set -- x y; shift; aa "$@"                                → y
    printf -v v '%s/y' x; aa $v                               → x/y
    printf 'x 1\ny 2\n' | while read -r p q; do aa $q$p; done → 1x | 2y
    mapfile -t a <<< x; aa "${a[@]}"                          → x
    f() { local v=y; w=z; }; v=x; f; aa $v $w                 → x z
    f() { aa $1; f y; }; f x                                  → x | y
    f() { aa $1; f $1/y; }; f x                               → x | x/y | x/y/y | ?
    f() { aa $1; }                                            → ?
    trap 'aa $t' EXIT; t=x                                    → x
    alias b='aa x'; b y                                       → x y
    aa $(mktemp -d) $(mktemp -p /x y.XXXX) $(mktemp z.XXX)    → /tmp/tmp.? /x/y.? z.?
    TMPDIR=/x; aa $(mktemp)                                   → /x/tmp.?
    cd sub; aa $(git rev-parse --show-toplevel) $(dirname $PWD) → /work /work
    cd /other; aa $(git rev-parse --show-toplevel)            → ?
    pushd /x; pushd /y; popd; aa $PWD                         → /x
    f() { cd /x; }; f; aa $(pwd)                              → /x
    bb && cd /x; aa $PWD                                      → /x | /work
    bb && cd /x && aa $PWD                                    → /x
    bb && cd /x; cd y; aa $PWD; cd /z; aa $PWD                → /x/y | /work/y | /z
    cd /x || aa $PWD                                          → /work
    cd /x && bb || aa $PWD                                    → /x | /work
    cd /x || bb; aa $PWD                                      → /x | /work
    cd /x || { bb; exit 1; }; aa $PWD                         → /x
    mkdir /x && cd /x && bb; aa $PWD                          → /x
    if bb; then cd /x; fi; sh -c 'aa $PWD'                    → /x | /work
    if bb; then cd /x; exit; fi; aa $PWD                      → /work
    f() { bb && cd /x; }; f; aa $PWD                          → /x | /work
    cd $(mktemp -d); aa $PWD; cd ../..; aa $PWD               → /tmp/tmp.? | ?
    echo x y | xargs aa                                       → x y
    printf 'x y\0z\0' | xargs -0 -n1 aa                       → x y | z
    printf 'x\ny\n' | xargs -I@ sh -c 'aa @/z'                → x/z | y/z
    parallel -j2 aa {2} {1} ::: x y ::: z                     → z x | z y
    fd -e py -X aa x                                          → x ?
    rg --pre aa x                                             → ?
"""

RUNNERS = r"""
    flock -w 5 /tmp/lock aa x
    flock /tmp/lock -c 'aa x'
    watch -n 5 'bb; aa x'
    script -qc 'aa x'
    script -q /dev/null aa x
    strace -f -o log -e trace=open aa x
    taskset 3 chrt -f 5 aa x
    tmux -L s send-keys -t 0 'aa x' Enter
    tmux new -d -s name 'aa x' \; detach
    screen -dmS name aa x
    screen -S name -X stuff 'aa x\n'
    npx -y aa@5.1 x
    npm exec --package=p -- aa x
    pnpm --filter ui exec aa x
    yarn workspace ui dlx aa x
    uv --directory d run --with p aa x
    uvx aa==1.2 x
    conda run -n env aa x
    bundle exec aa x
    mise exec node@20 -- aa x
    direnv exec . aa x
    nix-shell -p p --run 'aa x'
    nix develop .#dev -c aa x
    op run --env-file=f -- aa x
    dotenv -e f -- aa x
    git -c alias.b='!aa' b x
    git -c alias.b=c -c alias.c='!aa x' b
    git config alias.b '!aa x'; git b
    V='!aa x' git --config-env=alias.b=V b
    GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.pager GIT_CONFIG_VALUE_0='aa x' git log
    export GIT_SSH_COMMAND='git log; aa x'; git fetch
    git-submodule foreach --recursive aa x
    git rebase main --exec 'aa x'
    git bisect run aa x
    tar cf f --checkpoint-action=exec='aa x' .
    BASH_ENV='$(aa x)' bash -c bb
    echo aa x > s; env BASH_ENV=s bash -c bb
    export PROMPT_COMMAND='bb; aa x'
    PS4='"$(aa x)' bash -x s
    PAGER='aa x' man ls
    sed -n '/;/{s/a/b/;p};1e aa x' f
    sed 's|.*|aa x|e' f
    make -f - <<< $'all:\n\t@aa x'
    gdb -batch -ex 'shell aa x'
    npm explore p -- aa x
    uv run --python-platform linux --upgrade aa x
    flock --conflict-exit-code 3 lock aa x
    cmd.exe /c "aa x"
    echo 'aa x' | at noon
    echo YWEgeA== | base64 -d | sh
    echo 61612078 | xxd -r -p | sh
    echo 'x aa' | rev | sh
    echo 'nn k' | tr a-z n-za-m | sh
    printf '\141\x61 %b' '\0170' | sh
    f() { sh; }; echo aa x | f
    echo aa x | tee >(sh)
    echo 'aa $1' > s; bash s x
    echo aa x | tee s; cp s t; . t
    { echo bb; echo aa x; } > s; cd sub; ../s
    echo "echo aa x > s; sh s" > s; sh s
    printf aa > s; echo ' x' >> s; cat s | sh
    printf '#!/usr/bin/env python3\nimport os; os.system("aa x")' > s; ./s
    cat > s.py <<E⏎import os; os.system("aa x")⏎E⏎uv run s.py
"""

REMOTE = """
    ssh -p 22 box -t aa ~/x '~/y'                             → /home/user/x ?/y
    ssh box <<E⏎aa /x⏎E                                       → /x
    docker run --rm -v a:b -e K=/x box sh -c 'aa $K'          → /x
    docker run --entrypoint aa box -v /x                      → -v /x
    docker run --cpu-shares 2 --label-file f box aa /x        → /x
    docker compose -f f exec -T box aa /x                     → /x
    kubectl -n n exec -it box -c c -- aa /x                   → /x
"""

NOT_RUN = """
    npm view aa
    uv pip install aa
    docker pull aa
    PS1='aa $ ' bash
    sed 's/e aa/e aa/; /e aa/d; a e aa' f
    ssh -N box aa
    taskset -p 3 aa
    tmux kill-session -t aa
    git config alias.b '!aa'
    git -c alias.b=b b aa
    parallel --dry-run aa ::: x
    echo aa > s; echo bb > s; sh s
    echo aa > s; ssh box sh s
"""


@pytest.mark.parametrize(("text", "expected"), table(STATE))
def test_values(text, expected):
    assert given(text) == set(expected.split(" | "))


@pytest.mark.parametrize("text", table(RUNNERS))
def test_follows(text):
    assert given(text) == {"x"}
    assert all(run.runner and not run.host for run in runs_of(text))


@pytest.mark.parametrize(("text", "expected"), table(REMOTE))
def test_remote_commands_have_a_host_and_no_folder(text, expected):
    assert given(text) == {expected}
    assert [(run.host, run.cwd) for run in runs_of(text)] == [("box", UNKNOWN)]


@pytest.mark.parametrize("text", table(NOT_RUN))
def test_a_mention_is_not_a_run(text):
    assert runs_of(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "find . -exec sh -c 'aa {}' ';'",
        "find . | sort | xargs -I{} sh -c 'aa \"{}\"'",
        "find . | while read -r f; do aa $f; done",
        "for f in $(find .); do aa $f; done",
    ],
)
def test_a_found_file_leads_back_to_its_finder(text):
    (run,) = runs_of(text)
    assert "find" in [origin.program for origin in origins(run.args)]


def test_a_loop_over_a_pattern_keeps_it_a_pattern():
    (run,) = runs_of('for f in /x/*; do aa "$f"; done')
    assert [(arg.text, arg.is_glob) for arg in run.args] == [("/x/*", True)]


def test_a_background_job_covers_all_that_it_runs():
    runs = runs_of("aa; bb && env sh -c aa & aa")
    assert [run.in_background for run in runs] == [False, True, False]


def test_scripts_that_were_not_known_are_wanted():
    text = "bash a; cd sub; python3 b.py; ./c; cat ../d | sh; echo > e; sh e; ssh box sh /f; cat g"
    assert line_of(text).wanted == ("/work/a", "/work/sub/b.py", "/work/sub/c", "/work/d")


def test_a_given_script_is_read_at_the_place_of_its_run():
    scripts = {"/work/bin/s": '\ufeffcd "$(dirname "$0")"\r\naa $PWD $1\r\n./s $1; sh t\r\n'}
    text = "bb && bash bin/s x"
    assert given(text, scripts) == {"/work/bin x"}
    assert {text[slice(*run.span)] for run in runs_of(text, scripts)} == {"bash bin/s x"}
    assert line_of(text, scripts).wanted == ("/work/bin/t",)


@pytest.mark.parametrize(
    "script",
    ["echo 'oops", "bb " * 60_000, "( " * 99 + "bb" + " )" * 99],
    ids=["broken", "long", "deep"],
)
def test_a_script_that_cannot_be_read_does_not_refuse_the_line(script):
    line = line_of("sh s; aa", {"/work/s": script})
    assert [code.is_unreadable for code in line.code] == [True]
    assert line.commands[-1].program == "aa"


def test_long_loops_are_read_with_less_known():
    values = " ".join(f"v{number}" for number in range(60))
    found = given(f"for a in {values}; do for b in {values}; do aa $a $b; done; done")
    assert {"v0 v0", "? ?"} <= found


@pytest.mark.parametrize(
    "text",
    ["echo aa > s; " + "cat s s > t; cp t s; " * 60, "a=(x); " + 'a=("${a[@]}" "${a[@]}"); ' * 60],
    ids=["files", "arrays"],
)
def test_a_line_that_multiplies_itself_is_refused(text):
    with pytest.raises(Unreadable):
        line_of(text)
