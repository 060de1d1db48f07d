"""The profile, context or host that a cloud, cluster or database command would hit."""

import configparser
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
from bouncer.core.util.files import decode, open_regular

VARIABLES = """
    AWS_PROFILE AWS_DEFAULT_PROFILE AWS_REGION AWS_DEFAULT_REGION AWS_CONFIG_FILE AWS_ENDPOINT_URL
    CLOUDSDK_CONFIG CLOUDSDK_ACTIVE_CONFIG_NAME CLOUDSDK_CORE_PROJECT AZURE_CONFIG_DIR
    KUBECONFIG HELM_KUBECONTEXT HELM_NAMESPACE TF_WORKSPACE DOCKER_HOST DOCKER_CONTEXT
    PGHOST PGPORT PGDATABASE PGSERVICE MYSQL_HOST
""".split()  # noqa: SIM905
"""The agent's variables that choose a target. None holds a secret."""

_MAX_CONFIG = 1_000_000
_URL = lazy_regex.pattern(r"\b[a-z][a-z0-9+]*://(?:\S*@)?([^\s/?@]*)/?([\w.-]*)")
_SWITCHES = lazy_regex.pattern(
    r"^(?:\.|aws-vault|kubectx|kubens|source|unset) | (?:use|set)-context | get-credentials "
    r"| update-kubeconfig | (?:account|config) set | context use | workspace (?:new|select) "
)
"""Commands after which the files and variables no longer tell the target."""

_Facts = dict[str, str]


@dataclass(frozen=True)
class _Sources:
    """The places from which a command takes its settings: options, variables and files."""

    command: Command
    environment: Mapping[str, str]

    def given(self, *names: str) -> str:
        """Return the value of the first of these options or variables that is set."""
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
        """Return the start of a file, or "" if it cannot be read."""
        path = re.sub("^~", lambda _: self.environment.get("HOME", ""), path)
        with suppress(OSError, ValueError), open_regular(absolute(path, self.command.cwd)) as file:
            return decode(file.read(_MAX_CONFIG))
        return ""

    def ini_section(self, path: str, *names: str) -> Mapping[str, str]:
        """Return the first of these sections that an INI file has, or nothing."""
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        with suppress(configparser.Error):  # the lines that it could read still count
            parser.read_string(self.text(path))
        for name in filter(parser.has_section, names):
            # An indented line continues the value above it, and is no part of a name.
            return {key: text.partition("\n")[0].strip("\"'") for key, text in parser.items(name)}
        return {}

    def json(self, path: str) -> object:
        """Return a JSON file's value, or None if it cannot be read."""
        with suppress(ValueError, RecursionError):
            return json.loads(self.text(path))
        return None

    def yaml(self, path: str) -> object:
        """Return a YAML file's first document with every scalar as text, or None."""
        import yaml  # few calls need it

        with suppress(yaml.YAMLError, RecursionError, ValueError, OverflowError):
            return next(yaml.load_all(self.text(path), yaml.BaseLoader), None)
        return None


def _values(option: str, words: list[str]) -> Iterator[str]:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word == option:
            yield following
        elif word.startswith(f"{option}=") or (len(option) == 2 and word.startswith(option)):
            yield word[len(option) :].removeprefix("=")


def _first(pattern: str, text: str) -> str:
    found = re.search(pattern, text, re.MULTILINE)
    return found[1].strip("\"' ") if found else ""


def _aws(sources: _Sources) -> _Facts:
    profile = sources.given("--profile", "AWS_PROFILE", "AWS_DEFAULT_PROFILE") or "default"
    path = sources.given("AWS_CONFIG_FILE") or "~/.aws/config"
    config = sources.ini_section(path, f"profile {profile}", profile)
    region = sources.given("--region", "AWS_REGION", "AWS_DEFAULT_REGION")
    return {
        "AWS profile": profile,
        "account": config.get("sso_account_id", ""),
        "region": region or config.get("region", ""),
        "endpoint": _first(_URL.pattern, sources.given("--endpoint-url", "AWS_ENDPOINT_URL")),
    }


def _google(sources: _Sources) -> _Facts:
    folder = sources.given("CLOUDSDK_CONFIG") or "~/.config/gcloud"
    name = sources.given("--configuration", "CLOUDSDK_ACTIVE_CONFIG_NAME")
    name = name or sources.text(f"{folder}/active_config").strip() or "default"
    config = sources.ini_section(f"{folder}/configurations/config_{name}", "core")
    project = sources.given("--project", "--project_id", "CLOUDSDK_CORE_PROJECT")
    return {
        "Google Cloud project": project or config.get("project", ""),
        "account": sources.given("--account") or config.get("account", ""),
    }


def _azure(sources: _Sources) -> _Facts:
    folder = sources.given("AZURE_CONFIG_DIR") or "~/.azure"
    subscriptions = _list_at(sources.json(f"{folder}/azureProfile.json"), "subscriptions")
    defaults = (_text_at(each, "name") for each in subscriptions if each.get("isDefault"))
    return {
        "Azure subscription": sources.given("--subscription") or next(defaults, ""),
        "resource group": sources.given("--resource-group", "-g"),
    }


def _kubernetes(sources: _Sources) -> _Facts:
    paths = (sources.given("--kubeconfig", "KUBECONFIG") or "~/.kube/config").split(":")
    configs = [sources.yaml(path) for path in paths]
    current = next(filter(None, (_text_at(config, "current-context") for config in configs)), "")
    name = sources.given("--context", "--kube-context", "HELM_KUBECONTEXT") or current
    context = _kube_entry(configs, "context", name)
    cluster = _kube_entry(configs, "cluster", _text_at(context, "cluster"))
    namespace = sources.given("--namespace", "-n", "HELM_NAMESPACE")
    if any(arg.text in ("-A", "--all-namespaces") for arg in sources.command.args):
        namespace = "(all)"
    return {
        "Kubernetes context": name,
        "namespace": namespace or _text_at(context, "namespace"),
        "server": _first(_URL.pattern, sources.given("--server") or _text_at(cluster, "server")),
    }


def _kube_entry(configs: Iterable[object], kind: str, name: str) -> object:
    """Return the context or the cluster of that name. As for kubectl, the first file wins."""
    entries = (entry for config in configs for entry in _list_at(config, f"{kind}s"))
    return next((entry.get(kind) for entry in entries if entry.get("name") == name), None)


def _text_at(table: object, key: str) -> str:
    """Return a text from a table in someone's file, or "" if the file has another shape."""
    value = table.get(key) if isinstance(table, dict) else None
    return value if isinstance(value, str) else ""


def _list_at(table: object, key: str) -> list[dict[str, object]]:
    """Return a list of tables in the same way."""
    value = table.get(key) if isinstance(table, dict) else None
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _terraform(sources: _Sources) -> _Facts:
    folder = absolute(sources.given("-chdir") or ".", sources.command.cwd)
    chosen = sources.given("TF_WORKSPACE") or sources.text(f"{folder}/.terraform/environment")
    return {"Terraform workspace": chosen.strip() or "default", "in": os.path.normpath(folder)}


def _docker(sources: _Sources) -> _Facts:
    if host := sources.given("--host", "-H", "DOCKER_HOST"):
        return {"Docker host": _first(_URL.pattern, host) or host}
    current = _text_at(sources.json("~/.docker/config.json"), "currentContext")
    return {"Docker context": sources.given("--context", "DOCKER_CONTEXT") or current or "default"}


def _database(product: str, host: str, port: str, name: str) -> Callable[[_Sources], _Facts]:
    """Return a reader for a database's client. The last three name options and variables."""

    def facts(sources: _Sources) -> _Facts:
        words = [arg.text for arg in sources.command.args]
        if url := next(filter(None, map(_URL.match, words)), None):
            return {f"{product} host": url[1] or "localhost", "database": url[2]}
        written = sources.given(*host.split()) or _first(r"\bhost=(\S+)", " ".join(words))
        is_hidden = any(word == UNKNOWN for word in words)  # as in `psql "$DATABASE_URL"`
        service = sources.given("PGSERVICE") if product == "PostgreSQL" else ""
        default = UNKNOWN if is_hidden or service else "localhost"
        return {
            f"{product} host": written or default,
            "service": service,
            "port": sources.given(*port.split()),
            "database": sources.given(*name.split()),
        }

    return facts


def _any(sources: _Sources) -> _Facts:
    names = ("profile", "context", "project", "app", "stack", "env", "host")
    return {name: sources.given(f"--{name}") for name in names}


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
    """Return the command's target in words, or "" if it is not known.

    `earlier` are the commands before it on the line, which may switch the target.
    """
    for other in earlier:
        words = [word.text for word in other.words]
        if _SWITCHES.search(" ".join(words)):
            return ""
        if other.program in ("", "export"):
            exported = dict(word.split("=", 1) for word in words if "=" in word)
            assigned = {name: value.text for name, value in other.assignments.items()}
            environment = {**environment, **exported, **assigned}
    facts = _BY_PROGRAM.get(command.program, _any)(_Sources(command, environment))
    known = {name: "(not known)" if UNKNOWN in value else value for name, value in facts.items()}
    return mask(", ".join(f"{name} {value}" for name, value in known.items() if value))
