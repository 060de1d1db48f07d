"""Programs that publish packages or delete things on a forge."""

from collections.abc import Iterator

from bouncer.core.effects import Act, Effect
from bouncer.core.effects.tools import Subcommands, Tool
from bouncer.core.shell.commands import Command
from bouncer.core.shell.options import Options

_NODE = "--registry= --tag= --access= --otp= --prefix= --cwd= --dir= -C= -F|--filter="
_NODE += " --scope= --include= --exclude= --from= --userconfig= --loglevel= -h|--help"
_DOCKER = "-H|--host= -c|--context= --config= -l|--log-level= -f|--file= -p|--project-name="
_GH = "-R|--repo= -X|--method= -H|--header= -f|--raw-field= -F|--field= -q|--jq="
_GH_DELETE = Subcommands(
    Act.DELETE_ON_FORGE,
    r"(?!api|alias|help|search)\S+ (?:\S+-key |autolink )?(?:\w+-)?delete(?:-\w+)?"
    r"|(?:secret|variable) remove",
    _GH,
)


def _publishes(pattern: str, options: str = "") -> Subcommands:
    return Subcommands(Act.PUBLISH, pattern, options)


_DOCKER_BUILD = _publishes("(?:buildx |compose )?(?:build|bake)", _DOCKER)
_DOCKER_PUSH = _publishes("(?:image |manifest |compose )?push", _DOCKER)
_GH_OPTIONS = Options(_GH)


def _docker(command: Command) -> Iterator[Effect]:
    is_pushed_build = any(arg.text == "--push" for arg in command.args)
    return (_DOCKER_BUILD if is_pushed_build else _DOCKER_PUSH)(command)


def _gh(command: Command) -> Iterator[Effect]:
    yield from _GH_DELETE(command)
    arguments = _GH_OPTIONS.parse(command.args)
    methods = [method.text.strip("=").upper() for method in arguments.values("--method")]
    if arguments.words[:1] == ("api",) and "DELETE" in methods:
        yield Effect(Act.DELETE_ON_FORGE)


TOOLS: dict[str, Tool] = {
    "npm": _publishes("pu(?:b|bl|bli|blis|blish)?|unpublish", f"{_NODE} -w|--workspace="),
    **dict.fromkeys(["bun", "pnpm"], _publishes("(?:recursive )?(?:un)?publish", _NODE)),
    "yarn": _publishes(
        r"(?:workspace \S+ |workspaces foreach )?(?:npm )?publish", f"{_NODE} -n|--dry-run"
    ),
    "cargo": _publishes(
        r"(?:\+\S+ )?(?:publish|yank)", "-n|--dry-run -h|--help -Z= -C= --config= --color="
    ),
    "twine": _publishes("upload", "-h|--help"),
    **dict.fromkeys(
        ["deno", "flit", "hatch", "jsr", "lerna", "pdm", "poetry", "uv", "vsce"],
        _publishes("publish", "-C|--directory= --project= -h|--help"),
    ),
    "gem": _publishes("push|yank", "-h|--help"),
    **dict.fromkeys(["docker", "docker-compose", "podman"], _docker),
    **dict.fromkeys(["helm", "nuget"], _publishes("push")),
    "dotnet": _publishes("nuget (?:push|delete)", "-h|--help"),
    **dict.fromkeys(
        ["mvn", "mvnw"],
        _publishes(
            r"(?:\S+ )*(?:deploy(?::deploy\S*)?|release:perform)", "-pl|--projects= -P= -f= -D= -s="
        ),
    ),
    **dict.fromkeys(
        ["gradle", "gradlew"],
        _publishes(
            r"(?:\S+ )*(?:\S*:)?publish(?!\w*MavenLocal)\w*",
            "-m|--dry-run -x= -p= -P= -D= --tests=",
        ),
    ),
    "gh": _gh,
}
