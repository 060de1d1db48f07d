"""GitHub, GitLab and their kin."""

from collections.abc import Iterator
from functools import partial

from bouncer.core.effects import Act, Effect
from bouncer.core.effects.families.http import has_destructive_mutation
from bouncer.core.effects.tools import Program, Subcommands, Tool, When, each
from bouncer.core.shell.commands import Command

_delete = partial(When, Act.DELETE_ON_FORGE)

_FORGE = Program(
    "-R|--repo= -X|--method= -H|--header= -f|--raw-field= -F|--field= -q|--jq= -b|--body="
    " --title= --visibility= -h|--hostname= -t|--show-token",
    _delete(
        r"(?!(?:api|alias|config|ext|extensions?|help|search) )\S+ (?:\S+-key |autolink )?"
        r"(?:(?:\w+-)?delete(?:-\w+)?|del)|(?:secret|variable) (?:remove|rm)|repo archive"
    ),
    _delete("api", given="--method=(?i:delete)"),
    When(Act.REWRITE_REMOTE, r"repo sync \S+", given="--force"),
    When(Act.PUBLISH, "release (?:create|new|upload)", unless="--draft -d"),
    When(Act.PUBLISH, "repo edit", given="--visibility=public"),
    When(Act.PRINT_TOKEN, "auth (?:token|git-credential)|config get (?:oauth_)?token"),
    When(Act.PRINT_TOKEN, "auth status", given="--show-token"),
)


def _forge(command: Command) -> Iterator[Effect]:
    yield from _FORGE(command)
    texts = (value.text for value in (*command.args, command.stdin) if value)
    if _FORGE.parse(command).words[:2] == ("api", "graphql") and has_destructive_mutation(texts):
        yield Effect(Act.DELETE_ON_FORGE)


TOOLS: dict[str, Tool] = {
    **each("gh glab", _forge),
    "hub": Program(
        "-X|--method=", _delete("(?:release )?delete"), _delete("api", "--method=DELETE")
    ),
    **each("fj tea", Subcommands(Act.DELETE_ON_FORGE, r"(?!logins? )\S+ (?:delete|rm)", "-r= -l=")),
}
