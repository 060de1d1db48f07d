import json

import pytest
from click.testing import CliRunner

from bouncer.console.cli import main


@pytest.fixture
def bouncer(world):
    """The command, in this process."""

    def run(*args, stdin="", status=0):
        done = CliRunner().invoke(main, [str(arg) for arg in args], stdin, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done

    return run


@pytest.fixture
def titles(bouncer):
    def suggested(*flags):
        advice = json.loads(bouncer("suggest", "--json", *flags).stdout)
        return [each["title"] for each in advice["suggestions"]]

    return suggested
