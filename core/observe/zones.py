"""Where the project, temp and the other folders of the path table lie for one call."""

import os
from collections.abc import Iterator
from functools import lru_cache

from bouncer.core.calls import Call
from bouncer.core.observe.links import Links
from bouncer.core.policy.facts import Zone
from bouncer.core.policy.paths import Place, is_system
from bouncer.core.util.project import Project

_TEMPS = (
    *("/tmp", "/var/tmp", "/dev/shm", "/var/folders"),
    *("/private/tmp", "/private/var/tmp", "/private/var/folders"),
)
_CACHES = """
    .cache .npm .pnpm-store .local/share/pnpm/store .yarn/cache .yarn/berry/cache .bun/install/cache
    .cargo/registry .cargo/git go/pkg/mod .m2/repository .gradle/caches .nuget/packages .ccache
    Library/Caches Library/Developer/Xcode/DerivedData
""".split()  # noqa: SIM905
# Each agent's config-folder variable, its default in home, and the folders in it.
_NOTES = (
    ("CLAUDE_CONFIG_DIR", ".claude", ("plans", "todos", "tasks", "agent-memory")),
    ("PI_CODING_AGENT_DIR", ".pi/agent", ("plans", "memory")),
    ("CODEX_HOME", ".codex", ("plans", "memories")),
    ("GEMINI_CLI_HOME", "", (".gemini/tmp",)),
    ("XDG_DATA_HOME", ".local/share", ("opencode/plans",)),
)


def zones(
    call: Call, project: Project, homes: tuple[str, ...], links: Links, paths: list[str]
) -> tuple[tuple[Place, Zone], ...]:
    """`paths` are those that the call reaches."""
    variables = tuple(call.environment.get(name) for name, _, _ in _NOTES)
    tops = dict(_standing(homes, call.environment.get("TMPDIR"), variables))
    tops |= dict.fromkeys(_memories(call, homes, paths), Zone.NOTES)
    for folder in _project_folders(project, call.environment["HOME"]):
        for place in map(Place.of, (folder, links.real(folder))):
            if not is_system(place) and tops.get(place) is not Zone.TEMP:
                tops[place] = Zone.PROJECT
    return tuple(sorted(tops.items(), key=lambda top: -len(top[0].parts)))


def _project_folders(project: Project, home: str) -> list[str]:
    """The repository with its worktrees. One that covers home holds dotfiles, not a project."""
    repository = project.repository
    if not repository or Place.of(repository.root).holds(Place.of(home)):
        return [project.start]
    return repository.worktrees()


@lru_cache(maxsize=32)
def _standing(
    homes: tuple[str, ...], tmpdir: str | None, variables: tuple[str | None, ...]
) -> dict[Place, Zone]:
    tops = dict.fromkeys(map(Place.of, _TEMPS), Zone.TEMP)
    if tmpdir and tmpdir.startswith("/") and not is_system(Place.of(tmpdir)):
        tops |= dict.fromkeys(map(Place.of, (tmpdir, os.path.realpath(tmpdir))), Zone.TEMP)
    for home in homes:
        tops[Place.of(home)] = Zone.ELSEWHERE
        tops |= {Place.of(f"{home}/{cache}"): Zone.CACHE for cache in _CACHES}
        for moved, (_, default, folders) in zip(variables, _NOTES, strict=True):
            base = moved or f"{home}/{default}"
            tops |= {Place.of(f"{base}/{folder}"): Zone.NOTES for folder in folders}
    return tops


def _memories(call: Call, homes: tuple[str, ...], paths: list[str]) -> Iterator[Place]:
    """Claude Code keeps one in `projects/NAME/memory` for each project."""
    for home in homes:
        base = Place.of(
            f"{call.environment.get('CLAUDE_CONFIG_DIR') or f'{home}/.claude'}/projects"
        )
        for place in (Place.of(path) for path in paths if "/memory" in path):
            top = Place(place.parts[: len(base.parts) + 2])
            if top.is_surely_within(base) and top.name == "memory":
                yield top
