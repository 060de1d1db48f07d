import subprocess
import sys

from bouncer.console.cli import COMMANDS
from tests import ROOT
from tools.commands_page import PAGE, page


def test_the_page_is_what_make_docs_writes():
    """In a new process, since click keeps the help option with which a test first ran a command."""
    code = "from tools.commands_page import page; print(page(), end='')"
    written = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert PAGE.read_text() == written


def test_it_has_a_section_for_each_command_that_people_use():
    for command in COMMANDS:
        assert (f"## `bouncer {command.name}`" in page()) != command.hidden
