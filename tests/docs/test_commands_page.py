from bouncer.console.cli import COMMANDS
from tools.commands_page import PAGE, page


def test_the_page_is_what_make_docs_writes():
    assert PAGE.read_text() == page()


def test_it_has_a_section_for_each_command_that_people_use():
    for command in COMMANDS:
        assert (f"## `bouncer {command.name}`" in page()) != command.hidden
