import pytest

from tests.support.project import Project
from tests.support.sandbox import Sandbox

pytest.register_assert_rewrite("tests.support.undo_round_trip")


@pytest.fixture
def sandbox(world):
    return Sandbox(world)


@pytest.fixture
async def project(world):
    project = Project(world)
    yield project
    await project.undo.close()


@pytest.fixture
def repository(project):
    """A project with `a`, `b` and `src/c` committed."""
    project.sh("git init -qb main; mkdir src; echo a >a; echo b >b; echo c >src/c")
    project.sh("git add .; git commit -qm one")
    return project
