"""The profile, context or host that a cloud, cluster or database command would hit."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from bouncer.core.calls import UNKNOWN
from bouncer.core.redaction.secrets import mask
from bouncer.core.shell.commands import Command, absolute
from bouncer.core.util import lazy_regex
from bouncer.core.util.files import decode

VARIABLES = """
    AWS_PROFILE AWS_DEFAULT_PROFILE AWS_REGION AWS_DEFAULT_REGION AWS_CONFIG_FILE AWS_ENDPOINT_URL
    CLOUDSDK_CONFIG CLOUDSDK_ACTIVE_CONFIG_NAME CLOUDSDK_CORE_PROJECT AZURE_CONFIG_DIR
    KUBECONFIG HELM_KUBECONTEXT HELM_NAMESPACE TF_WORKSPACE DOCKER_HOST DOCKER_CONTEXT
    PGHOST PGPORT PGDATABASE PGSERVICE MYSQL_HOST
""".split()  # noqa: SIM905
"""Those of the agent's that choose a target. None holds a secret."""

_MAX_CONFIG = 1_000_000
_URL = lazy_regex.pattern(r"\b[a-z][a-z0-9+]*://(?:\S*@)?([^\s/?@]*)/?([\w.-]*)")
_SWITCHES = lazy_regex.pattern(
    r"^(?:\.|aws-vault|kubectx|kubens|source|unset) | (?:use|set)-context | get-credentials "
    r"| update-kubeconfig | (?:account|config) set | context use | workspace (?:new|select) "
)
"""Commands after which the files and variables no longer tell the target."""

_Facts = dict[str, str]


@dataclass(frozen=True)
class _Setting:
    """Where a command gets its settings from."""

    command: Command
    environment: Mapping[str, str]

    def given(self, *names: str) -> str:
        """The value of the first of these options or variables that is set."""
        words = [arg.text for arg in self.command.args]
        for name in names:
            if name.startswith("-"):
                values = list(_values(name, words))
            else:
                values = [self.command.variable(name, self.environment)]
            if values and values[-1]:
                return values[-1]
        return ""

    def text(self, path: str) -> str:
        """Empty if it cannot be read."""
        path = re.sub("^~", lambda _: self.environment.get("HOME", ""), path)
        path = absolute(path, self.command.cwd)
        with suppress(OSError, ValueError):
            if os.path.isfile(path):
                with open(path, "rb") as file:
                    return decode(file.read(_MAX_CONFIG)).replace("\r\n", "\n")
        return ""


def _values(option: str, words: list[str]) -> Iterator[str]:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word == option:
            yield following
        elif word.startswith(f"{option}=") or (len(option) == 2 and word.startswith(option)):
            yield word[len(option) :].removeprefix("=")


def _first(pattern: str, text: str) -> str:
    found = re.search(pattern, text, re.MULTILINE)
    return found[1].strip("\"' ") if found else ""


def _in_section(text: str, section: str, key: str) -> str:
    body = _first(rf"^\[(?:profile )?{re.escape(section)}\]((?:\n(?!\[).*)*)", text)
    return _first(rf"^{key} *= *(.*)", body)


def _aws(setting: _Setting) -> _Facts:
    profile = setting.given("--profile", "AWS_PROFILE", "AWS_DEFAULT_PROFILE") or "default"
    config = setting.text(setting.given("AWS_CONFIG_FILE") or "~/.aws/config")
    return {
        "AWS profile": profile,
        "account": _in_section(config, profile, "sso_account_id"),
        "region": setting.given("--region", "AWS_REGION", "AWS_DEFAULT_REGION")
        or _in_section(config, profile, "region"),
        "endpoint": _first(_URL.pattern, setting.given("--endpoint-url", "AWS_ENDPOINT_URL")),
    }


def _google(setting: _Setting) -> _Facts:
    folder = setting.given("CLOUDSDK_CONFIG") or "~/.config/gcloud"
    name = setting.given("--configuration", "CLOUDSDK_ACTIVE_CONFIG_NAME")
    name = name or setting.text(f"{folder}/active_config").strip() or "default"
    config = setting.text(f"{folder}/configurations/config_{name}")
    return {
        "Google Cloud project": setting.given("--project", "--project_id", "CLOUDSDK_CORE_PROJECT")
        or _in_section(config, "core", "project"),
        "account": setting.given("--account") or _in_section(config, "core", "account"),
    }


def _azure(setting: _Setting) -> _Facts:
    default = ""
    with suppress(ValueError, LookupError, TypeError, StopIteration):
        folder = setting.given("AZURE_CONFIG_DIR") or "~/.azure"
        subscriptions = json.loads(setting.text(f"{folder}/azureProfile.json"))["subscriptions"]
        default = next(str(each["name"]) for each in subscriptions if each["isDefault"])
    return {
        "Azure subscription": setting.given("--subscription") or default,
        "resource group": setting.given("--resource-group", "-g"),
    }


def _kubernetes(setting: _Setting) -> _Facts:
    files = (setting.given("--kubeconfig", "KUBECONFIG") or "~/.kube/config").split(":")
    config = "\n".join(map(setting.text, files))
    context = setting.given("--context", "--kube-context", "HELM_KUBECONTEXT")
    context = context or _first(r'^\s*"?current-context"?: *([^\s,]*)', config)
    entry = _listed(config, "context", context)
    cluster = _listed(config, "cluster", _first(r"^ +cluster: *(.*)", entry))
    is_everywhere = any(arg.text in ("-A", "--all-namespaces") for arg in setting.command.args)
    namespace = setting.given("--namespace", "-n", "HELM_NAMESPACE")
    server = setting.given("--server") or _first(r"^ +server: *(.*)", cluster)
    return {
        "Kubernetes context": context,
        "namespace": "(all)" if is_everywhere else namespace or _first(r"namespace: *(.*)", entry),
        "server": _first(_URL.pattern, server),
    }


def _listed(kubeconfig: str, kind: str, name: str) -> str:
    """The entry of that name, in the block style that kubectl writes."""
    for entry in re.split(
        r"(?m)^ {0,4}- (?=cluster:|context:|name: \S+\n +(?:cluster|context|user):)", kubeconfig
    ):
        names = [each.strip("\"'") for each in re.findall(r"(?m)^ *name: *(\S+)", entry)]
        if name in names and re.search(rf"(?m)^ *{kind}: *$", entry):
            return entry
    return ""


def _terraform(setting: _Setting) -> _Facts:
    folder = absolute(setting.given("-chdir") or ".", setting.command.cwd)
    chosen = setting.given("TF_WORKSPACE") or setting.text(f"{folder}/.terraform/environment")
    return {"Terraform workspace": chosen.strip() or "default", "in": os.path.normpath(folder)}


def _docker(setting: _Setting) -> _Facts:
    if host := setting.given("--host", "-H", "DOCKER_HOST"):
        return {"Docker host": _first(_URL.pattern, host) or host}
    current = _first(r'"currentContext": *"([^"]*)', setting.text("~/.docker/config.json"))
    return {"Docker context": setting.given("--context", "DOCKER_CONTEXT") or current or "default"}


def _database(product: str, host: str, port: str, name: str) -> Callable[[_Setting], _Facts]:
    """Each of the last three lists the options and variables that set it."""

    def facts(setting: _Setting) -> _Facts:
        words = [arg.text for arg in setting.command.args]
        if url := next(filter(None, map(_URL.match, words)), None):
            return {f"{product} host": url[1] or "localhost", "database": url[2]}
        written = setting.given(*host.split()) or _first(r"\bhost=(\S+)", " ".join(words))
        is_hidden = any(word == UNKNOWN for word in words)  # as in `psql "$DATABASE_URL"`
        service = setting.given("PGSERVICE") if product == "PostgreSQL" else ""
        return {
            f"{product} host": written or (UNKNOWN if is_hidden or service else "localhost"),
            "service": service,
            "port": setting.given(*port.split()),
            "database": setting.given(*name.split()),
        }

    return facts


def _any(setting: _Setting) -> _Facts:
    names = ("profile", "context", "project", "app", "stack", "env", "host")
    return {name: setting.given(f"--{name}") for name in names}


_TABLE = {
    "aws awscli aws2 cdk eksctl sam": _aws,
    "bq gcloud gsutil": _google,
    "az": _azure,
    "flux helm k kubecolor kubectl oc velero": _kubernetes,
    "terraform terragrunt tofu": _terraform,
    "docker docker-compose": _docker,
    "dropdb dropuser pg_restore pgcli psql": _database(
        "PostgreSQL", "--host -h PGHOST", "--port -p PGPORT", "--dbname -d PGDATABASE"
    ),
    "mariadb mariadb-admin mycli mysql mysqladmin": _database(
        "MySQL", "--host -h MYSQL_HOST", "--port -P", "--database -D"
    ),
    "keydb-cli redis-cli valkey-cli": _database("Redis", "-h", "-p", "-n"),
    "mongo mongoimport mongorestore mongosh": _database("MongoDB", "--host", "--port", "--db"),
}
_BY_PROGRAM = {program: facts for programs, facts in _TABLE.items() for program in programs.split()}


def target_of(command: Command, environment: Mapping[str, str], earlier: Iterable[Command]) -> str:
    """Empty if it is not known. `earlier` are the commands before it on the line."""
    for other in earlier:
        words = [word.text for word in other.words]
        if _SWITCHES.search(" ".join(words)):
            return ""
        if other.program in ("", "export"):
            exported = dict(word.split("=", 1) for word in words if "=" in word)
            assigned = {name: value.text for name, value in other.assignments.items()}
            environment = {**environment, **exported, **assigned}
    facts = _BY_PROGRAM.get(command.program, _any)(_Setting(command, environment))
    known = {name: "(not known)" if UNKNOWN in value else value for name, value in facts.items()}
    return mask(", ".join(f"{name} {value}" for name, value in known.items() if value))
