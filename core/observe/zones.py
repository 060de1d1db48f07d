"""Where the project, temp and the other folders of the path table lie for one call."""

import os
from collections.abc import Iterator
from functools import lru_cache
from itertools import product

from bouncer.core.agent_profiles import AGENT_PROFILES
from bouncer.core.calls import Call
from bouncer.core.observe.links import Links
from bouncer.core.policy.facts import Zone
from bouncer.core.policy.paths import Place, is_system
from bouncer.core.util.project import Project

TEMPS = (
    *("/tmp", "/var/tmp", "/dev/shm", "/var/folders"),
    *("/private/tmp", "/private/var/tmp", "/private/var/folders"),
)
_CACHES = """
    .cache .npm .pnpm-store .local/share/pnpm/store .yarn/cache .yarn/berry/cache .bun/install/cache
    .cargo/registry .cargo/git go/pkg/mod .m2/repository .gradle/caches .nuget/packages .ccache
    Library/Caches Library/Developer/Xcode/DerivedData
""".split()  # noqa: SIM905
_NOTES = [agent.notes for agent in AGENT_PROFILES.values()]


def zones(
    call: Call, project: Project, homes: tuple[str, ...], links: Links, paths: list[str]
) -> tuple[tuple[Place, Zone], ...]:
    """Return the top of each zone, deepest first. `paths` are those that the call reaches."""
    variables = tuple(call.environment.get(notes.variable) for notes in _NOTES)
    tops = dict(_fixed_zones(homes, call.environment.get("TMPDIR"), variables))
    tops |= dict.fromkeys(_project_notes(call, homes, paths), Zone.NOTES)
    for folder in _project_folders(project, call.environment["HOME"]):
        for place in map(Place.of, (folder, links.real(folder))):
            if not is_system(place) and tops.get(place) is not Zone.TEMP:
                tops[place] = Zone.PROJECT
    return tuple(sorted(tops.items(), key=lambda top: -len(top[0].parts)))


def _project_folders(project: Project, home: str) -> list[str]:
    """Return the repository's work trees, or else the folder that the session started in.

    A repository that covers home holds dotfiles, and is not a project.
    """
    repository = project.repository
    if not repository or Place.of(repository.root).holds(Place.of(home)):
        return [project.start]
    return repository.worktrees()


@lru_cache(maxsize=32)
def _fixed_zones(
    homes: tuple[str, ...], tmpdir: str | None, variables: tuple[str | None, ...]
) -> dict[Place, Zone]:
    """Return the zones that do not depend on the project: temp, home, caches and notes."""
    tops = dict.fromkeys(map(Place.of, TEMPS), Zone.TEMP)
    if tmpdir and tmpdir.startswith("/") and not is_system(Place.of(tmpdir)):
        tops |= dict.fromkeys(map(Place.of, (tmpdir, os.path.realpath(tmpdir))), Zone.TEMP)
    for home in homes:
        tops[Place.of(home)] = Zone.ELSEWHERE
        tops |= {Place.of(f"{home}/{cache}"): Zone.CACHE for cache in _CACHES}
        for moved, notes in zip(variables, _NOTES, strict=True):
            base = moved or f"{home}/{notes.default}"
            tops |= {Place.of(f"{base}/{folder}"): Zone.NOTES for folder in notes.folders}
    return tops


def _project_notes(call: Call, homes: tuple[str, ...], paths: list[str]) -> Iterator[Place]:
    """Yield each agent's note folder for one project that one of `paths` lies in."""
    for notes in _NOTES:
        if not notes.per_project:
            continue
        parent, name = notes.per_project
        places = [Place.of(path) for path in paths if f"/{name}" in path]
        for place, home in product(places, homes):
            base = call.environment.get(notes.variable) or f"{home}/{notes.default}"
            projects = Place.of(f"{base}/{parent}")
            top = Place(place.parts[: len(projects.parts) + 2])
            if top.is_surely_within(projects) and top.name == name:
                yield top
