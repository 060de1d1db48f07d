"""What package managers, toolchains, containers and clusters can be asked.

Builds, tests and linters are not here, since they run the project's code or write caches.
"""

from dataclasses import replace

from bouncer.core.effects.safe.checks import Choice, Only, always, table, verbs

_VERSION = Choice({})
_NPM = Only("-g|--global -a|--all -l|--long --json --depth= --omit= --parseable -w|--workspace=")
_PIP = Choice(
    {
        "check freeze list show": Only(
            "-o|--outdated -e|--editable -f|--files -l|--local -v --format= --user"
        )
    },
    "-V|--version",
)

_COMPOSE = verbs("images logs ls ps top version", leading="-f|--file= -p|--project-name=")
_DOCKER = Choice(
    {
        "diff history images info inspect logs port ps stats top version": always,
        "container context image network volume": verbs("history inspect list logs ls"),
        "compose": _COMPOSE,
        "system": verbs("df info"),
    }
)

_CLUSTER = "-n|--namespace= --context="
# Not `--kubeconfig`, since that file can name a program to run.
_KUBECTL = Only(
    f"{_CLUSTER} -A|--all-namespaces -o|--output= -l|--selector= -c|--container= -f -p|--previous"
    " -w|--watch --field-selector= --sort-by= --show-labels --no-headers --tail= --since="
    " --timestamps --all-containers --client",
    operands="(?i)(?!.*secret).*",
)

CHECKS = table(
    {
        "bun clang cmake deno gcc java make perl php ruby rustc": _VERSION,
        "node": Choice({}, "-v|--version"),
        "python python3": Choice({}, "-V|--version"),
        "cargo": verbs("locate-project pkgid version", Only("--workspace"), "-V|--version"),
        "brew": verbs("leaves list ls", Only("--cask --formula --versions -1")),
        "docker podman": _DOCKER,
        "docker-compose": _COMPOSE,
        "dpkg": Only("-l|-L|-s|--listfiles|--status|--list", operands="", listing="--list"),
        "go": Choice(
            {
                "doc": Only("-all -src -short -u"),
                "env": Only("-json"),
                "version": Only("-m"),
            }
        ),
        "gofmt": Only("-l -d -s -e"),
        "helm": verbs("history list ls status version", Only(f"{_CLUSTER} -A -a -o|--output=")),
        "kubectl": Choice(
            {
                "api-resources api-versions describe events explain get logs top version": _KUBECTL,
                "auth": verbs("can-i whoami", _KUBECTL),
                "config": verbs("current-context get-clusters get-contexts", _KUBECTL),
                "rollout": verbs("history status", _KUBECTL),
            },
            _CLUSTER,
        ),
        "npm": Choice(
            {
                "explain list ll ls outdated prefix root why": _NPM,
                "info show view": replace(_NPM, operands=r"(?:(?:@[\w.-]+/)?\w[\w.@^~-]*+ ?)*"),
            },
            "-v|--version",
        ),
        "pip pip3": _PIP,
        "terraform tofu": verbs("version"),
        "uv": Choice({"pip": _PIP}),
    }
)
