import pytest

from tests.support.guards import told

GUARDS = {"agents-file": True}


@pytest.fixture(autouse=True)
def instructions(world):
    world.write({"AGENTS.md": "Root.", "api/AGENTS.md": "Use tabs.", "api/src/a": "", "web/a": ""})


@pytest.mark.parametrize(
    "line", ["cd api", "cd web && cd ../api && ls", "(pushd api/src; ls)", "env -C api ls"]
)
def test_entering_a_folder_shows_its_file(checker, line):
    assert "Use tabs." in told(checker.shell(line))


@pytest.mark.parametrize("line", ["cd .", "cd ..", "cd web", "cd gone", "cd $x", "ls api"])
def test_passes(checker, line):
    assert not checker.shell(line)


def test_a_folder_that_the_session_started_in_was_loaded(checker, world):
    assert not checker.shell("cd api", started_in=str(world.project / "api/src"))


@pytest.mark.parametrize(
    ("text", "last", "cut"),
    [
        ("".join(f"line {n}.\n" for n in range(1, 200)), "line 80.", "line 81."),
        ("x" * 3998 + "YZ!", "YZ", "!"),
    ],
)
def test_only_the_head_is_shown(checker, world, text, last, cut):
    world.write({"web/CLAUDE.md": text})
    reason = told(checker.shell("cd web"))
    assert (last in reason, cut in reason) == (True, False)


def test_two_names_for_one_text_are_shown_once(checker, world):
    (world.project / "api/CLAUDE.md").symlink_to("AGENTS.md")
    assert len(checker.shell("cd api")) == 1


def test_a_link_to_another_kind_of_file_is_not_shown(checker, world):
    (world.home / "key").write_text("private")
    (world.project / "web/AGENTS.md").symlink_to(world.home / "key")
    assert not checker.shell("cd web")
