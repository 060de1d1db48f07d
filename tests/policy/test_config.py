import pytest

from bouncer.core.policy.config import ConfigFile, Settings

CLEAN = 'ask_timeout = 20\nno_console = "deny"\nmirror_prompts = false\n'
WANTED = Settings(ask_timeout=20, no_console="deny", mirror_prompts=False)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "config.toml"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("_", "-").replace("deny", "Deny").encode(),
    ],
)
def test_files_as_people_save_them(path, content):
    path.write_bytes(content)
    config = ConfigFile(path).current()
    assert (config.settings, config.problems) == (WANTED, ())


def test_a_bad_entry_falls_back_alone(path):
    path.write_text('ask_timeout = -1\nno_console = "deny"\nmiror_prompts = false\n')
    config = ConfigFile(path).current()
    assert config.settings == Settings(no_console="deny")
    assert "`ask_timeout` is ignored: it should be greater than 0" in config.problems[0]
    assert "did you mean `mirror_prompts`?" in config.problems[1]


def test_a_broken_file_leaves_the_last_good_one_until_it_is_mended(path):
    file = ConfigFile(path)
    path.write_text(CLEAN)
    assert file.current().settings == WANTED
    path.write_text(CLEAN + "oops\n")
    assert file.current().settings == WANTED
    assert "line 4" in file.current().problems[0]
    path.unlink()
    assert (file.current().settings, file.current().problems) == (Settings(), ())
