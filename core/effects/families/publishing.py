"""Programs that publish packages, or withdraw them."""

from functools import partial

from bouncer.core.effects import Act
from bouncer.core.effects.tools import ANY_WORDS, Program, Subcommands, Tool, When, each

_publishes = partial(Subcommands, Act.PUBLISH)
_publish = partial(When, Act.PUBLISH)

NODE = (
    "--registry= --tag= --access= --otp= --prefix= --cwd= --dir= -C= -F|--filter= --scope="
    " --include= --exclude= --from= --userconfig= --loglevel= -s|--silent --quiet --verbose --json"
    " --workspaces --recursive --if-present --yes --offline"
)
"""The options of npm and its kin."""
CARGO = "-n|--dry-run -Z= -C= --config= --color= --locked --offline --quiet --verbose"
TOOLCHAIN = r"(?:\+\S+ )?"

_WITHDRAWS = "unpublish|deprecate|(?:owner|dist-tags?) (?:rm|remove)"

TOOLS: dict[str, Tool] = {
    "npm": _publishes(f"pu(?:b|bl|bli|blis|blish)?|{_WITHDRAWS}", f"{NODE} -w|--workspace="),
    **each("bun pnpm", _publishes(f"(?:recursive )?publish|{_WITHDRAWS}", NODE)),
    "yarn": _publishes(
        r"(?:workspace \S+ |workspaces foreach )?(?:npm )?(?:un)?publish", f"{NODE} -n|--dry-run"
    ),
    "cargo": Program(
        f"{CARGO} -x|--execute",
        _publish(f"{TOOLCHAIN}(?:(?:workspaces |ws )?publish|yank)"),
        _publish(f"{TOOLCHAIN}release", given="--execute"),
        _publish(f"{TOOLCHAIN}owner", given="--remove -r"),
    ),
    **each(
        "changeset deno flit hatch jsr lerna maturin ovsx pdm poetry rush rye uv vsce wasm-pack",
        _publishes("(?:un)?publish", "-C|--directory= --project="),
    ),
    **each("anaconda cabal conan devpi luarocks stack twine", _publishes("upload")),
    **each("python setup.py", _publishes(r"(?:(?:\S*/)?setup\.py )?(?:[sb]dist\w* )+upload")),
    "semantic-release": _publishes("|publish", "-d|--noop|--dry-run"),
    **each("np release-it", _publishes(options="-d|--preview|--dry-run")),
    "goreleaser": _publishes(
        "|release", "-f|--config= --skip=", "--snapshot --skip-publish --skip=.*publish.* --version"
    ),
    "gem": _publishes("push|yank"),
    "rake": _publishes("release", "-n|--dry-run"),
    **each("choco helm oras", _publishes("push|cm-push")),
    "nuget": _publishes("push|delete"),
    "dotnet": _publishes("nuget (?:push|delete)"),
    **each("crane regctl skopeo", _publishes("(?:image |tag )?(?:push|delete|rm)")),
    **each("dart flutter", _publishes("pub publish", "-n|--dry-run")),
    "mix": _publishes(r"hex\.(?:publish|retire)"),
    **each("gleam rebar", _publishes("(?:hex )?(?:publish|retire)")),
    "pod": _publishes("trunk (?:push|delete|deprecate)|repo push"),
    "swift": _publishes("package-registry publish"),
    "lein": _publishes("deploy|release"),
    "sbt": _publishes(rf"{ANY_WORDS}\+?(?:\S+/)?(?:publish|publishSigned|ci-release)"),
    "ansible-galaxy": _publishes("collection publish"),
    "snapcraft": _publishes("upload|release"),
    **each("cpan-upload dput", _publishes()),
    **each(
        "mvn mvnw",
        _publishes(
            rf"{ANY_WORDS}(?:deploy(?::deploy\S*)?|release:perform)",
            "-pl|--projects= -P= -f= -D= -s=",
            unless="-D=maven.deploy.skip(?:=true)?|dryRun(?:=true)?",
        ),
    ),
    **each(
        "gradle gradlew",
        _publishes(
            rf"{ANY_WORDS}(?:\S*:)?(?:publish(?!\w*MavenLocal)\w*|uploadArchives)",
            "-m|--dry-run -x= -p= -P= -D= --task= --tests=",
        ),
    ),
}
