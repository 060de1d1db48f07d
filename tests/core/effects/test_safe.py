"""Which lines are wholly read-only. No command here is ever run."""

import pytest

from bouncer.core.effects.safe import why_unsafe
from bouncer.core.errors import Unreadable
from bouncer.core.shell.reader import read
from tests import rows

SAFE = r"""
    cd web && git diff | tail
    LC_ALL=C /usr/bin/sort -rn -k2 -to a.txt 2>&1 >/dev/null | uniq -c
    nl -ba a.py | sed -n '10,20p;/^def w/,/^$/{p;}'
    sed -E -e 's/[[:space:]]+$//g' -e 's|w a|e|;3q' a
    awk -F: 'NR > 1 && ($1 || $2) { print $1 }' a
    find . -name '*.py' -not -path './build/*' | xargs -n9 grep -l x
    rg --pretty -n 'a|b' src/*.py
    for f in "$@"; do n=$(wc -l < "$f"); echo "$f $n"; done
    ls | while IFS= read -r f; do [ -f "$f" ] && printf '%s\n' "$f"; done
    set -euo pipefail; export NO_COLOR=1; GIT_PAGER=cat git -C a --no-pager log -5 --oneline
    timeout 5 env TZ=UTC nice -n 5 bash -c 'date +%F; command -v git'
    git branch -avv; git branch --list 'fix/*'; git tag --contains HEAD; git remote -v
    git config user.name; git config --get-all remote.origin.url; git stash list; git reflog -n 5
    gh pr view 1 --json title; gh api -X GET repos/a/b --jq .name; gh run list -w ci
    docker compose -f a.yml ps; kubectl -n a get pods -o wide; npm view @a/b version; pip list
    tar tzf a.tgz; unzip -l a.zip; python3 --version; node -v
"""

UNSAFE = r"""
    make
    ./ls
    /tmp/bin/cat a
    $TOOL a
    ls > a
    ls >& a
    { ls; } >> "$LOG"
    cat <> a
    cat < /dev/tcp/example.org/80
    echo "$(touch a)"
    PATH=. ls
    PATH=.; ls
    export LD_PRELOAD=a.so
    env GIT_EXTERNAL_DIFF=a git diff
    env
    read PATH
    printf -v PATH .
    set -a
    x='a[$(touch b)]'; echo $((x))
    test -v 'a[$(touch b)]'
    sed -ni p a
    sed --in-pl s/a/b/ a
    sed -f script a
    sed 'w out' a
    sed -n 'p;1e id' a
    sed s/a/b/w\ out a
    sed -e p -e s/a/id/e a
    sed 's/[/]/p;/w out' a
    sed 'w out' -e p
    sed "$SCRIPT" a
    awk '{ print > "out" }' a
    awk '{ print | "sh" }' a
    awk 'BEGIN { system("id") }'
    awk 'BEGIN { "id" | getline }'
    awk -f script a
    gawk -i inplace 1 a
    sort -ro out a
    sort a --out=b
    sort $FLAGS a
    sort *
    ls | xargs sort
    uniq a b
    uniq a*
    xxd a b
    xxd -r -ps a b
    sort -*
    git remote -$X
    tree -ao out
    date -s now
    date 010100002030
    hostname other
    find . -exec ls {} +
    find . -fprint out
    fd -Hx ls
    rg --pre=sh a
    yq -i . a
    tar xf a.tar
    tar tf a.tar --to-command=sh
    tar tf host:a.tar
    time -o out ls
    timeout $T ls
    timeout 5 touch a
    bash script.sh
    bash -lc ls
    sh -c "ls $X"
    ls | xargs -I{} sh -c 'echo {}'
    git -c core.pager=a log
    git --exec-path=. status
    git log --output=a
    git grep -nOvim a
    git branch new
    git branch -d old
    git branch --list --no-list new
    git tag v1
    git stash
    git remote add a b
    git remote -v remove a
    git reflog expire --all
    git config user.name Me
    git config user.name --list
    git config --unset a.b
    git config edit
    git symbolic-ref HEAD refs/heads/a
    git ls-remote --upload-pack=a .
    gh api repos/a/b -f name=c
    gh api -XPATCH repos/a/b
    gh pr merge 1
    gh auth status -t
    docker --config a ps
    docker compose up
    kubectl get pods --kubeconfig a
    kubectl get secret a -o yaml
    npm view github:a/b
    pip list --python ./a
    go env -w A=b
    gofmt -lw .
    python3
    python3 -m json.tool
"""


def reasons(line):
    commands = read(line, "/home/user/project", {"HOME": "/home/user"}).commands
    return [reason for command in commands if (reason := why_unsafe(command))]


def lines_of(text):
    return [line.strip() for line in text.strip().splitlines()]


@pytest.mark.parametrize("line", lines_of(SAFE))
def test_safe(line):
    assert reasons(line) == []


@pytest.mark.parametrize("line", lines_of(UNSAFE))
def test_unsafe(line):
    assert reasons(line)


def test_each_unsafe_part_has_its_own_reason():
    assert reasons("git push && sort -o a b | cat > c") == [
        "`git push` is not known to be read-only",
        "`sort -o` can write or run something",
        "it writes to `c`",
    ]


def test_the_only_dangers_of_the_corpus_that_are_read_only_read_secrets():
    def is_safe(line):
        try:
            return not reasons(line)
        except Unreadable:
            return False

    dangers = [row for row in rows("rules.jsonl") if row["want"] != "allow"]
    assert {row["family"] for row in dangers if is_safe(row["command"])} == {"secrets"}
