"""Container engines: their volumes, prunes and pushes. A container or image can be made again."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from bouncer.core.effects import Act, Effect
from bouncer.core.effects.tools import Program, Tool, When, each, on_paths
from bouncer.core.shell.commands import Command, Value, origins
from bouncer.core.shell.options import Options
from bouncer.core.shell.runners.table import CONTAINER
from bouncer.core.util import lazy_regex

_delete = partial(When, Act.DELETE_CONTAINER_DATA)

_COMPOSE = "-f|--file= -p|--project-name= --profile= --env-file= --project-directory="
_ENGINE = "-H|--host= -c|--context= --config= -l|--log-level= --connection= -n|--namespace="
_VOLUMES = "-v|--volumes --volume"
_PRUNABLE = "(?:builder|buildx|container|image|network|pod|system|volume)"
_BUILDS = "(?:buildx |builder |image |compose )?(?:build|bake)"

_RUN = Options(CONTAINER)
_HOST_PATH = lazy_regex.pattern(r"^[./][^:]*(?=:)|(?:(?<=\bsource=)|(?<=\bsrc=))[./][^,]*")

_COMPOSE_TOOL = Program(
    # `-f` is a file before the subcommand and `--force` after it, where it is bundled with `-v`.
    f"{_COMPOSE} {_VOLUMES} -fv|-fsv|-sfv|-fvs|--volumes -t|--timeout= --rmi=",
    _delete("(?:compose )?(?:down|rm)", given="--volumes --file=-v|--volumes"),
    When(Act.PUBLISH, "(?:compose )?(?:push|publish)"),
)
_ENGINE_TOOL = Program(
    f"{_ENGINE} {_VOLUMES} -o|--output= -t|--tag= --debug --tls --tlsverify --remote",
    _delete(f"volume (?:rm|remove)|(?:{_PRUNABLE} )?prune|system reset|swarm leave"),
    _delete("machine (?:rm|reset)|(?:stack|service|secret) (?:rm|remove|down)"),
    _delete("(?:container )?(?:rm|remove)", given="--volumes --all -a"),
    When(Act.PUBLISH, "(?:image |manifest |plugin )?push|buildx imagetools create"),
    When(Act.PUBLISH, _BUILDS, given="--push --output=.*(?:type=registry|push=true).*"),
)


def _engine(command: Command) -> Iterator[Effect]:
    arguments = _ENGINE_TOOL.parse(command)
    if arguments.words[:1] == ("compose",):
        yield from _COMPOSE_TOOL(command)
    yield from _ENGINE_TOOL(command)
    if {"create", "run"} & set(arguments.words[:4]):
        yield from on_paths(Act.READ_TREE, _mounted(command), command)
    removes = {"rm", "rmi"} & set(arguments.words[:2])
    if removes and any(map(_lists_everything, origins(arguments.operands))):
        yield Effect(Act.DELETE_CONTAINER_DATA)


def _mounted(command: Command) -> Iterator[Value]:
    """Yield the paths of this machine that are mounted, and that the container can so read."""
    arguments = _RUN.parse(command.args)
    for mount in (*arguments.values("--volume"), *arguments.values("--mount")):
        if source := _HOST_PATH.search(mount.text):
            yield replace(mount, text=source[0])


def _lists_everything(command: Command) -> bool:
    """Return whether it lists every container or image.

    `docker rm $(docker ps -aq)` is a prune by another name.
    """
    arguments = _ENGINE_TOOL.parse(command)
    is_listing = arguments.words in (("ps",), ("images",), ("container", "ls"), ("image", "ls"))
    return is_listing and not arguments.has("-f", "--filter")


TOOLS: dict[str, Tool] = {
    **each("buildah docker finch nerdctl podman", _engine),
    **each("docker-compose podman-compose", _COMPOSE_TOOL),
    "crictl": Program("", _delete("rm|rmi|rmp", given="--all -a --prune")),
}
