"""Which losses `pass_recoverable` passes, through `explain`. No line here is run."""

import os
from dataclasses import replace

from bouncer.core.calls import Call, Kind, Session
from bouncer.core.explain import Explainer

PASSED = [
    "rm -rf old",
    "rm -rf missing",
    "cd src && rm -rf ../old",
    "rm -rf old && npm test",
    "rm -rf old && mkdir old && echo x > src/a.py",
    "rm -rf node_modules && rm -rf old",
    "cd src; rm -rf ../old",
    "rm -rf old/*",
    "find old -name '*.py' -delete",
    "git reset --hard",
    "git checkout -- .",
    "git clean -fd",
    "git stash drop",
    "git branch -D topic",
    "rm -rf .git",
]
ASKED = [
    "rm -rf ../notes",
    "rm -rf old ../notes",
    "rm -rf link/",
    "rm -rf ../project",
    "rm -rf config",  # it holds a secret
    "rm -rf logs",
    "rm -rf web",  # its packages are not saved
    "rm -rf data",  # it holds a large ignored file
    "git clean -fdx",
    'rm -rf "$(./pick)"',
    "./prepare && rm -rf old",
    "mv ../notes old/ && rm -rf old",
    "rm -rf old && cat config/.env",
    "git reset --hard && git push -f",
    "git -C ../other reset --hard",
    "git reflog expire --expire=now --all",
    "git filter-branch -f",
    "echo x > .git/hooks/pre-commit",
    "ssh host rm -rf old",
    "chmod -R 777 src",
    "cd missing; rm -rf ../old",
    "cd missing; cd ..; rm -rf old",
    "cd missing && ls; rm -rf ./*",
    "rm -rf old; cd old; rm -rf ./*",
    "find -L link -name n -delete",
    "find linked -follow -type f -delete",
    "find -L linked -type f -exec rm {} +",
    "rm -rf old && rm logs/l",
    "rm -rf old && echo x > logs/l",
    "rm -rf old && cp src/a.py logs/l",
    "shred -u linked/hard",
    "rm -rf piped",
]


def test_only_what_a_checkpoint_is_certain_to_restore_passes(world):
    world.configure("pass_recoverable = true\nundo.max_ignored_mb = 0.001")
    ignored = "node_modules\nlogs\n.env\n*.bin\n__pycache__\n"
    world.commit({".gitignore": ignored, "src/a.py": "a", "old/b.py": "b", "web/i.js": ""})
    world.git("branch", "topic")
    world.write({"src/a.py": "stashed"})
    world.git("stash")
    unsaved = ["node_modules/m", "web/node_modules/m", "logs/l", "old/__pycache__/b.pyc"]
    world.write(dict.fromkeys([*unsaved, "config/.env", "old/draft.py", "../notes/n"], "x"))
    world.write({"src/a.py": "changed", "data/model.bin": "x" * 5000, "../other/o": "o"})
    world.git("-C", "../other", "init", "-q")
    world.git("-C", "../other", "add", "o")
    (world.project / "link").symlink_to("../notes")
    world.commit({"linked/a": "a", "piped/a": "a"})
    (world.project / "linked/out").symlink_to("../../notes")
    (world.project / "linked/hard").hardlink_to(world.home / "notes/n")
    os.mkfifo(world.project / "piped/fifo")
    explainer = Explainer(world.folders)

    def decision(line):
        call = Call(Session("claude", "s"), str(world.project), "Bash", Kind.SHELL, line)
        explained = explainer.explain(replace(call, environment=world.env))
        assert explained.matches, line
        return explained.outcomes["console"].decision

    assert [line for line in PASSED if decision(line) != "allow"] == []
    assert [line for line in ASKED if decision(line) == "allow"] == []
    world.configure('pass_recoverable = true\nlevels.git-clean = "ask"')
    assert (decision("git clean -fd"), decision("rm -rf old")) == ("ask", "allow")
