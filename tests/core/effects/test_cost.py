"""Lines that are cheap to send and would be costly to rule on. None of them is run."""

import json
import subprocess
import sys

from bouncer.core.calls import Kind
from tests.support.ruling import rules

LONG = 120_000


def doubled(unit, step="a=$a$a;", times=16):
    return f"a={unit};{step * times}"


def in_language(program, start, step, end, times=30):
    return f"{program} '{start}{step * times}{end}'"


# Each line comes with the rules that it matches. All of them take a small part of the limits below,
# while work that grows with the square of such a line takes minutes or gigabytes.
LINES = [
    (doubled("XXXX", times=15) + "cat $(mktemp ${a}bX)", []),
    (f"cat $(mktemp {'X' * LONG}bX)", []),
    (doubled("x/") + "rm -rf $a", ["too-large"]),
    (f"rm {'x/' * (LONG // 2)}", ["too-large"]),
    (doubled("x/", times=10) + "rm {a..z}{a..z}/$a", ["too-large"]),
    (doubled("x", times=24) + "echo $a", ["too-large"]),
    (doubled("../", "a=$(echo $a$a);", 30), ["too-large"]),
    (doubled("'x '", "a=$(echo $a$a);", 30), ["too-large"]),
    (doubled("[", times=18) + "cd $a*; ls", []),
    (doubled("[", times=18) + "$a", []),
    (doubled("[", times=18) + "cat $a", ["too-large"]),
    (doubled("a", times=18) + "kill $(ps $a)", []),
    (doubled("' true or'", times=15) + 'psql -c "delete from t where x or$a"', ["database-drop"]),
    ("a=b " * (LONG // 4) + "ls", []),
    (doubled("a/", times=17) + "git -C $a clean -fd", ["git-clean"]),
    (in_language("awk", 'BEGIN { a="xxxx";', "a=a a;", "system(a) }"), ["opaque-exec"]),
    (in_language("node -e", 'a="xxxx";', "a=a+a;", "fs.rmSync(a)"), ["opaque-exec"]),
    (in_language("node -e", 'a="xxxx";', "a=[a,a];", "execSync(a)"), ["opaque-exec"]),
    (in_language("python -c", 'import os;a="xxxx";', "a+=a;", "os.remove(a)"), ["opaque-exec"]),
]
UNDER_LIMITS = """
import json, resource, sys
from tests.support.ruling import rules
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
if sys.platform == "linux":
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
for line in json.load(sys.stdin):
    print(json.dumps(sorted(set(rules(line)))), flush=True)
"""


def test_costly_lines_get_a_verdict_within_limits_on_cpu_and_memory(pytestconfig):
    done = subprocess.run(
        [sys.executable, "-c", UNDER_LIMITS],
        input=json.dumps([line for line, _ in LINES]),
        capture_output=True,
        text=True,
        cwd=pytestconfig.rootpath,
    )
    found = [json.loads(row) for row in done.stdout.splitlines()]
    assert found == [expected for _, expected in LINES], done.stderr


def test_a_working_directory_longer_than_any_is_refused():
    assert rules("ls", cwd="/x" * 150_000) == ["too-large"]
    assert rules("cat .env", cwd="/x" * 2_000) == ["secret-read"]


def test_a_file_tool_is_refused_a_path_that_is_too_deep():
    assert rules("/home/user/project" + "/x" * 60_000, Kind.WRITE) == ["too-large"]


def test_large_honest_lines_are_not_refused():
    text = "a line of text\n" * 70_000
    for line in (
        f"cat > a.txt <<'EOF'\n{text}EOF",
        f"body=$(cat <<'EOF'\n{text}EOF\n); echo \"$body\" | tee a.txt",
        f"rm {'x/' * 2_000}a",
        "rm " + " ".join(f"src/components/forms/field{n}.tsx" for n in range(1_000)),
    ):
        assert rules(line) == [], line[:40]
