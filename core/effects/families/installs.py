"""Package managers, when they install or remove something outside the project."""

from functools import partial

from bouncer.core.effects import Act
from bouncer.core.effects.families.publishing import CARGO, NODE, TOOLCHAIN
from bouncer.core.effects.tools import Program, Subcommands, Tool, When, each

_installs = partial(Subcommands, Act.INSTALL_GLOBALLY)
_install = partial(When, Act.INSTALL_GLOBALLY)
_remove = partial(When, Act.CHANGE_SYSTEM)

_NODE_ADDS = "a|add|i|in|ins|inst|insta|instal|install|isntall|link|ln|up|update|upgrade"
_NODE_REMOVES = "r|rm|remove|un|uninstall|unlink"
_GLOBALLY = "--global --location=global"
_OUTSIDE_A_VENV = "--user --system --break-system-packages"


def _system(options: str = "") -> Program:
    return Program(
        options,
        _install(
            r"(?:cask )?(?:add|in|install|reinstall|localinstall|groupinstall|build-dep"
            r"|(?:dist-|full-)?upgrade|bundle$|bundle install)",
            unless="--download-only --print-uris",
        ),
        _remove("(?:cask )?(?:autopurge|autoremove|del|delete|erase|purge|remove|rm|uninstall)"),
    )


TOOLS: dict[str, Tool] = {
    **each(
        "bun cnpm npm pnpm",
        Program(
            f"{NODE} -g|--global --location=",
            _install(_NODE_ADDS, given=_GLOBALLY),
            _install("link$"),
            _remove(_NODE_REMOVES, given=_GLOBALLY),
        ),
    ),
    "yarn": Program(NODE, _install("global (?:add|upgrade)"), _remove("global remove")),
    "deno": Program("-g|--global", _install("install|i", given="--global")),
    "volta": _installs("install"),
    "pip": Program(
        "-t|--target= -r|--requirement= --python=",
        _install("install", given=_OUTSIDE_A_VENV, unless="--target"),
        _remove("uninstall", given=_OUTSIDE_A_VENV),
    ),
    "pipx": Program(
        "",
        _install("(?:re)?install(?:-all)?|inject|upgrade(?:-all)?"),
        _remove("uninstall(?:-all)?"),
    ),
    "uv": Program(
        "--directory= --project=",
        _install("tool (?:install|upgrade)"),
        _remove("tool uninstall"),
        _install("pip (?:install|sync)", given=_OUTSIDE_A_VENV),
    ),
    **each(
        "conda mamba micromamba",
        Program(
            "-n|--name= -d|--dry-run",
            _install("install", given="--name=base"),
            _remove("env remove"),
            _remove("remove", given="--all"),
        ),
    ),
    "cargo": Program(
        f"{CARGO} --root=",
        _install(f"{TOOLCHAIN}b?install", unless="--list --root"),
        _remove(f"{TOOLCHAIN}uninstall", unless="--root"),
    ),
    "rustup": Program("", _remove("self uninstall")),
    "go": _installs(r"install (?:\S+ )*\S+@\S+", "-n|--dry-run -ldflags= -tags="),
    "gem": Program(
        "-i|--install-dir=",
        _install("install|i|update", unless="--install-dir --explain"),
        _remove("uninstall", unless="--install-dir"),
    ),
    "composer": _installs("global (?:require|install|update)"),
    "dotnet": Program("-g|--global", _install("tool (?:install|update)", given="--global")),
    **each("dart flutter", _installs("pub global activate")),
    "cpanm": _installs(r"\S+", "-l|-L|--local-lib=", unless="--local-lib --info"),
    **each(
        "apt apt-get aptitude",
        _system("-s|--simulate|--just-print|--no-act|--dry-run -d|--download-only -o= -t= -c="),
    ),
    "apk": _system("-s|--simulate|--dry-run -X|--repository="),
    "brew": _system("-n|--dry-run"),
    **each("choco dnf flatpak microdnf pkg port scoop snap winget yum zypper", _system()),
    **each(
        "pacman paru yay",
        Program(
            "-S|--sync -U|--upgrade -R|--remove -s|--search -i|--info -l|--list -p|--print",
            _install(given="--sync --upgrade", unless="--search --info --list --print -g"),
            _remove(given="--remove", unless="--print"),
        ),
    ),
    "dpkg": Program(
        "-i|--install -r|--remove -P|--purge --no-act|--dry-run",
        _install(given="--install"),
        _remove(given="--remove --purge"),
    ),
    "rpm": Program(
        "-i|--install -U|--upgrade -e|--erase -q|--query --test|--dry-run",
        _install(given="--install --upgrade", unless="--query"),
        _remove(given="--erase"),
    ),
    "nix": _installs("profile (?:install|add)"),
    "nix-env": Program("-i|--install", _install(given="--install")),
}
