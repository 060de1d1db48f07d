"""Look for lines that cost too much to rule on, or that crash. No line is ever run.

    python -m tools.fuzz_cost [SECONDS [SEED]]

Most trials only garble a command. The others double a value over and over, or repeat a piece of a
line and compare the CPU time as the line grows fourfold. The pieces are slices of the tests'
commands, and small units in every kind of place.
A finding is printed once for each function that the time went into.
"""

import gc
import random
import re
import resource
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from bouncer.core import ruling
from bouncer.core.observe.reading import warm_up
from bouncer.core.policy.model import Policy
from bouncer.core.settings.guards import NAMES, GuardSettings
from bouncer.core.settings.root import Settings
from bouncer.core.util.folders import Folders
from tests import rows
from tests.support.ruling import call_of

SIZES = (450, 1_800, 7_200, 28_800, 115_200)
MAX_GROWTH = 8
"""Linear work grows 4 times from one size to the next, and quadratic work 16."""
NOISE_SECONDS, MAX_SECONDS = 0.04, 1
MAX_BYTES = 1024**3
TICK = 0.004

# `@` stands for the repeated unit.
PLACES = r"""
@
echo @
echo "@"
rm -rf @
rm -rf /tmp/@/*
cat @
cp -r @ b
mv a @
echo a > @
cd @; rm -rf a
cat $(mktemp @b)
a='@'; rm -rf ${a%%*b} ${a//a/b} ${a##*/}
sh -c '@'
eval "@"
echo '@' | base64 -d | sed s/a/b/ | sh
printf '@' a b | xargs rm
find . @ -delete
git @
git commit -m '@'
git push origin @
curl -X DELETE https://@
psql -c '@'
sed -i '@' a
grep '@' .env
awk '@' .env
awk 'BEGIN { @; system(a) }'
python -c 'import os, shutil, boto3; @; os.system(a)'
node -e 'fs = require("fs"); require("pg"); @; fs.rmSync(a)'
perl -e '@; system($a)'
ruby -e '@; system(a)'
php -r '@; system($a);'
pwsh -c '@'
cmd.exe /c '@'
zsh -c '@'
zsh -c 'rm ${(s:/:)a:@} *(@)'
python -c 'import os; os.system("@")'
node -e 'child_process.execSync(`@`)'
make @
tmux send-keys '@' Enter
xargs -I{} @
for a in @; do rm $a; done
redis-cli @
mongosh --eval '@'
gh api @
rsync --delete @ b
ssh host @
docker run @
kubectl delete @
echo '@' >> notes.md
""".strip().splitlines()
UNITS = [
    *'aXA1 \n\t/.*?[]{}()<>|&;$#%@!~=+-:,"`\\\u00e9',
    *("a/", "../", "*/", "**/", ".a/", "a.", "a ", "-a ", "--a ", "a=b ", "a;", "a|", "a&&", "a\n"),
    *("$a", "${a}", "$(a)", "{a,b}", "[a]", "a,", "a+", "a()", ".a()", "a=1;", "a=a+b;", "%s"),
    *("cd a;", "rm a;", "rm -r a;", "echo a>b;", "echo a>>b;", "cp a b;", "mv a b;", "env "),
    *("git add a;", "git commit -m a;", "curl -O a;", "export a=b;", "f(){ a; };", "cat .env|"),
    *("build/", ".ssh/", ".git/", "delete ", "select ", "/*", "--\n", "1.", "A a ", "```\n"),
]
# These make a value twice as long each time, so that a short line stands for a huge one.
DOUBLINGS = {
    "a=UNIT; @ PLACE": ("a=$a$a;", "a+=$a;", "a=$(echo $a$a);", "a=${a//?/$a};", "a=$a/$a;"),
    """awk 'BEGIN { a="UNIT"; @ system("rm " a); print a > a }'""": ("a=a a;",),
    """node -e 'a="UNIT"; @ fs.rmSync(a); execSync(a)'""": (
        *("a=a+a;", "a=`${a}${a}`;", "a=[a,a];", "a=path.join(a,a);", f"a={'a+' * 150}a;"),
    ),
    """perl -e '$a="UNIT"; @ unlink $a; system $a'""": ("$a=$a.$a;", '$a="$a$a";'),
    """python -c 'import os; a="UNIT"; @ os.remove(a); os.system(a)'""": (
        *("a=a+a;", "a+=a;", 'a=f"{a}{a}";', "a=a.join([a,a]);", "a=[a,a];", "a=[*a,*a];"),
        *('a="%s%s"%(a,a);', 'a="{}{}".format(a,a);', 'a=a.replace("",a);', "a={1:a,2:a};"),
    ),
}


class TooSlow(BaseException):
    """No handler in the code under test may catch it."""


class Trials:
    """Rules on lines with every guard on, in an empty home, and samples where the time goes."""

    def __init__(self, home):
        self._home = home
        self._folders = Folders(home / "data", home / "config")
        guards = GuardSettings.model_validate({name: {"enabled": True} for name in NAMES})
        self._policy = Policy(Settings(guards=guards, approve_safe=True))
        self._samples = Counter()
        (home / "project").mkdir()
        signal.signal(signal.SIGPROF, self._sample)

    def _sample(self, _, frame):
        while frame and "/core/" not in frame.f_code.co_filename:
            frame = frame.f_back
        if frame:
            self._samples[f"{Path(frame.f_code.co_filename).name} {frame.f_code.co_name}"] += 1
        if self._samples.total() * TICK > MAX_SECONDS:
            signal.setitimer(signal.ITIMER_PROF, 0)
            raise TooSlow

    def seconds(self, line):
        self._samples.clear()
        gc.collect(1)
        start = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, TICK, TICK)
        try:
            ruling.rule(call_of(line, home=self._home), self._folders, self._policy)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        return time.process_time() - start

    def fault_in(self, lines):
        """Rule on ever larger lines until the cost shows, and return what is wrong, or ""."""
        before, lines = None, iter(lines)
        try:
            for line in lines:
                if (seconds := self.seconds(line)) < NOISE_SECONDS:
                    before = max(seconds, NOISE_SECONDS / 16)
                    continue
                if before is None or seconds <= MAX_GROWTH * before:
                    break
                # A module may have been loading, or a limit have cut the smaller line short.
                larger = next(lines, None)
                if larger is None or self.seconds(larger) > MAX_GROWTH * seconds:
                    return f"grows fast in {self._busiest()}"
                break
        except TooSlow:
            return f"too slow in {self._busiest()}"
        except Exception as error:
            return f"{type(error).__name__} in {traceback.extract_tb(error.__traceback__)[-1].name}"
        return ""

    def _busiest(self):
        return max(self._samples, key=self._samples.get, default="its first moment")


def repeated(chance, commands):
    """Return the text before a unit, the unit, and the text after it."""
    if chance.random() < 0.5:
        before, _, after = chance.choice(PLACES).partition("@")
        return before, "".join(chance.choices(UNITS, k=chance.choice([1, 1, 2]))), after
    command = chance.choice(commands)
    cuts = [at for at in range(len(command)) if not command[at - 1 : at + 1].isalnum()]
    start, end = sorted(chance.sample([0, *cuts, len(command)], 2))
    if chance.random() < 0.2:
        return "", command + chance.choice(["\n", " && ", " | "]), command
    return command[:start], command[start:end] or "a", command[end:]


def mutated(chance, commands):
    """Return a command with a few units put in at random, and parts of others. It may crash."""
    line = chance.choice(commands)
    for _ in range(chance.randint(1, 4)):
        at, other = chance.randint(0, len(line)), chance.choice(commands)
        piece = chance.choice([*chance.choices([*UNITS, "'", "\0"], k=3), other[at % 20 :]])
        line = line[:at] + piece + line[at + chance.choice([0, 0, 1, 5]) :]
    if chance.random() < 0.3:
        return chance.choice(PLACES).replace("@", line)
    return line


def doubled(chance):
    """Return a short line that doubles a value up to 30 times."""
    template, steps = chance.choice([*DOUBLINGS.items(), *list(DOUBLINGS.items())[:1] * 4])
    place = chance.choice(PLACES).replace("'@'", '"@"').replace("@", "$a")
    unit = chance.choice([unit for unit in UNITS if not set(unit) & set("\"'`\\\n")])
    if "PLACE" in template:
        unit = f"'{unit}'"
    line = template.replace("@", chance.choice(steps) * chance.randint(10, 30))
    return line.replace("PLACE", place).replace("UNIT", unit)


def _brief(shown):
    """Return a finding's line, with each long run of a step written as a count."""
    return re.sub(
        r"(.{5,40}?;)\1{4,}", lambda run: f"<{run[1]} x{len(run[0]) // len(run[1])}>", repr(shown)
    )[:400]


def main(seconds=60, seed=0):
    resource.setrlimit(resource.RLIMIT_AS, (MAX_BYTES, MAX_BYTES))
    warm_up()
    gc.disable()  # its pauses would pass for growth
    chance, found, count = random.Random(seed), set(), 0
    commands = [row["command"] for row in rows("rules.jsonl") + rows("parser-traps.jsonl")]
    with tempfile.TemporaryDirectory() as home:
        trials = Trials(Path(home))
        while time.process_time() < seconds:
            count += 1
            if count % 20:  # these are short, and so take little of the time
                shown = mutated(chance, commands)
                fault = trials.fault_in([shown])
            elif chance.random() < 0.25:
                shown = doubled(chance)
                fault = trials.fault_in([shown])
            else:
                shown = before, unit, after = repeated(chance, commands)
                lines = (before + unit * (size // len(unit) + 1) + after for size in SIZES)
                fault = trials.fault_in(lines)
            if fault and fault not in found:
                found.add(fault)
                print(f"{fault}: {_brief(shown)}", flush=True)
    print(f"{len(found)} findings in {count:,} trials")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
