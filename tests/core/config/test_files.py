import os
import time

import pytest

from bouncer.core.config.loader import Configs
from bouncer.core.settings.patterns import found_in
from bouncer.core.settings.root import Settings
from tests.support.configs import problems

CLEAN = """\
ask_timeout = 20
no_console = "deny"
protect = ["~/data"]

[levels]
git-clean = "deny"

[[rules]]
command = ["make"]
args = ["deploy"]
level = "deny"
"""


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        CLEAN.replace("_", "-").replace("deny", "Deny").encode(),
        CLEAN.replace("git-clean", "Git_Clean").replace("[levels]", "[Levels]").encode(),
        CLEAN.replace('["', '"').replace('"]', '"').replace("20", '"20"').encode(),
        CLEAN.replace("[[rules]]", "[rules]").encode(),
    ],
)
def test_files_as_people_save_them(setup, content):
    clean = setup.write(CLEAN)
    setup.world.folders.config_file.write_bytes(content)
    assert (setup.policy().settings, setup.policy().problems) == (clean.settings, ())
    assert clean.settings.levels == {"git-clean": "deny"}


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ("ask_timeout = -1", "`ask_timeout` is ignored: it should be greater than 0"),
        ("ask_timeout = true", "it should be a number"),
        ("ask_timeout = nan", "`ask_timeout` is ignored"),
        ("log.max_mib = inf", "`log.max_mib` is ignored"),
        ("undo.keep_days = inf", "`undo.keep_days` is ignored"),
        ("undo.max_ignored_mb = inf", "`undo.max_ignored_mb` is ignored"),
        ("miror_prompts = false", "did you mean `mirror_prompts`?"),
        ('stance = "carefull"', "did you mean `careful`?"),
        ('start_mode = "yolo"', "`start_mode` is ignored"),
        ('levels.git-push-forse = "deny"', "did you mean `git-push-force`?"),
        ('levels.git-clean = "of"', "did you mean `off`?"),
        ('levels.privilege = "off"', "never `off`"),
        ('levels.unparseable = "ask"', "cannot change"),
        ('levels = "deny"', "it should be a table"),
        ('mcp.stance = "ci"', "move it above the first [table]"),
        ('allowlist.patterns = "("', "not a valid regex"),
        ('rules = [{ args = "x" }]', "it has no `command`"),
        ('rules = [{ command = "git", arg = "status", level = "allow" }]', "did you mean `args`?"),
        ('permissions.write.overrides = [{ action = "deny" }]', "it has no `path`"),
        ("guards.ai-tel = true", "did you mean `ai-tell`?"),
        ("auto.jev = { allow_at = 2 }", "`auto.jev` is ignored"),
    ],
)
def test_a_bad_entry_falls_back_alone(setup, entry, problem):
    policy = setup.write(f'{entry}\ntrash_command = "trash"')
    assert policy.settings == Settings(trash_command="trash")
    (reported,) = policy.problems
    assert problem in str(reported)
    assert reported.file == str(setup.world.folders.config_file)


@pytest.mark.parametrize(
    ("typo", "taken_as"),
    [
        ('no_console = "dney"', 'no_console = "deny"'),
        ('trust_agent_made = "flase"', "trust_agent_made = false"),
        ('mcp.judge = "flase"', "mcp.judge = false"),
        ("mcp.allow = 3", "mcp.allow = []"),
        ('protect = ["a", 3, "b"]', 'protect = ["a", "b"]'),
        ('rules = [{ command = "x", level = "dney" }]', 'rules = [{ command = "x" }]'),
        (
            'rules = [{ command = "x", level = "deny", env.A.regex = "(" }]',
            'rules = [{ command = "x", level = "deny" }]',
        ),
        (
            'permissions.read.overrides = [{ path = "/a", action = "dney" }]',
            'permissions.read.overrides = [{ path = "/a", action = "ask" }]',
        ),
    ],
)
def test_a_typo_falls_to_the_safe_side(setup, typo, taken_as):
    policy = setup.write(typo)
    assert len(policy.problems) == 1
    assert policy.settings == setup.write(taken_as).settings


def test_a_faulty_provider_leaves_no_ready_one_in_its_place_and_no_key_in_the_problem(setup):
    key = "sk-" + "pasted-by-mistake"
    policy = setup.write(
        f'[providers.openai]\napi = "openai"\nbase_url = "http://127.0.0.1:1"\nkey_env = "{key}"'
    )
    assert policy.settings.providers == {"openai": None}
    assert "key_env" in problems(policy)
    assert key not in problems(policy)


def test_a_broken_file_keeps_its_last_good_version_in_any_process(setup):
    good = setup.write(CLEAN).settings
    setup.write(CLEAN + "oops")
    for configs in (setup.configs, Configs(setup.world.folders)):
        assert configs.user().settings == good
        assert "line 12" in problems(configs.user())
    assert "end of document after a statement (at line 1," in problems(setup.write("a = 1 2\n"))
    assert setup.write("bell = false").problems == ()

    setup.world.folders.config_file.unlink()
    assert setup.policy().settings == Settings()
    setup.write("oops = \n")
    assert Configs(setup.world.folders).user().settings == Settings()


def test_an_edit_is_seen_even_with_the_same_size_and_time(setup):
    first = setup.write("ask_timeout = 10")
    assert setup.policy() is first
    path = setup.world.folders.config_file
    before = path.stat()
    path.write_text("ask_timeout = 11")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert setup.policy().settings.ask_timeout == 11


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("a" + ".a" * 30_000 + " = 1", "dots"),
        ("a = " + "[" * 50_000, "nested too deeply"),
        ("#" * 300_000, "over 64 KB"),
        ("protect = [" + '"a", ' * 5000 + "]", "over 1000 values"),
        ('allowlist.unsafe_patterns = "((a{999}){999}){999}"', "repeats too much"),
        (f'allowlist.unsafe_patterns = "{"(" * 30}a{")+" * 30}"', "repeats too much"),
        ("allowlist.unsafe_patterns = [" + '"(ab){999}", ' * 99 + "]", "together repeat too much"),
        (f'protect = "{"{a,b}" * 30}"', "over 64 patterns"),
        (None, "not a regular file"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_project_file_past_a_limit_is_refused_quickly(setup, content, problem):
    start = time.process_time()
    if content is None:
        os.mkfifo(setup.project_file)
    assert problem in problems(setup.write(project=content))
    assert time.process_time() - start < 5


def test_a_pattern_that_runs_out_of_time_counts_against_the_call(setup):
    slow = "(a|aa)+$"
    setup.write(project=f'allowlist.unsafe_patterns = "{slow}"')
    assert setup.decision("echo " + "a" * 80 + "b") == "ask"
    assert setup.decision("echo b") == "allow"


def test_many_harmless_patterns_do_not_run_out_of_time():
    regexes = [rf"curl{n}.*\|\s*sh" for n in range(60)]
    texts = ["echo hello | sort"] * 100 + ["curl7 x | sh"]
    assert found_in(regexes, texts, on_timeout=True) == [{}] * 100 + [{7: (0, 12)}]
