"""A layer is what one source sets. Later layers replace values, and add to lists."""

import tomllib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, reduce
from pathlib import Path
from typing import Any, Self, get_args

from bouncer.core.config.validation import Entries, suggestion, validate
from bouncer.core.policy.model import ConfigProblem, Key, dotted
from bouncer.core.policy.rules import RULES
from bouncer.core.settings.root import Settings, Stance
from bouncer.core.settings.rules import UserRule

STANCES = Path(__file__).with_name("stances")


@dataclass(frozen=True, eq=False)
class Layer:
    origin: str
    file: str
    entries: Entries = field(default_factory=dict)
    problems: tuple[ConfigProblem, ...] = ()

    @classmethod
    def read(
        cls, kind: str, file: str, document: Mapping[str, Any], other_rules: Collection[str] = ()
    ) -> Self:
        """Build a layer from the good entries of a parsed file.

        `other_rules` are those of the layers beneath, which `[levels]` may name too.
        """
        entries, problems = validate(document, file)
        layer = cls(f"{kind}: {file}", file, entries, tuple(problems))
        return layer._with_valid_levels(other_rules)._without_broken_profiles()

    @property
    def rule_names(self) -> set[str]:
        return {value.title for value in self.entries.values() if isinstance(value, UserRule)}

    def without(self, causes: Mapping[Key, str]) -> Self:
        """Drop each key with all that is under it, and report why."""
        kept = {
            key: value
            for key, value in self.entries.items()
            if not any(key[:length] in causes for length in range(1, len(key) + 1))
        }
        added = (
            ConfigProblem(self.file, dotted(key), f"is ignored: {cause}")
            for key, cause in causes.items()
        )
        return replace(self, entries=kept, problems=(*self.problems, *added))

    def profile(self, name: str) -> Self:
        """Return one profile's entries as a layer of their own."""
        entries = {k[2:]: v for k, v in self.entries.items() if k[:2] == ("profiles", name)}
        return type(self)(f"profile: {name}", self.file, entries)

    def _with_valid_levels(self, other_rules: Collection[str]) -> Self:
        known = {_plain(name): name for name in (*self.rule_names, *other_rules, *RULES)}
        entries, causes = {}, {}
        for key, value in self.entries.items():
            if written := rule_in_levels(key):
                name = known.get(_plain(written))
                key = (*key[:-1], name or written)
                if name is None:
                    causes[key] = f"there is no such rule{suggestion(written, known.values())}"
                elif cause := _why_level_stands(name, value):
                    causes[key] = cause
            entries[key] = value
        return replace(self, entries=entries).without(causes)

    def _without_broken_profiles(self) -> Self:
        profiles = [key for key in self.entries if key[:1] == ("profiles",) and len(key) == 2]
        faulty = [problem.key for problem in self.problems]
        broken = [key for key in profiles if any(f.startswith(f"{dotted(key)}.") for f in faulty)]
        return self.without(dict.fromkeys(broken, "a profile with a fault is left out whole"))


def rule_in_levels(key: Key) -> str | None:
    """Return the rule that a key of `[levels]` names, in a profile or not, or else None."""
    inner = key[2:] if key[:1] == ("profiles",) else key
    return str(inner[1]) if len(inner) == 2 and inner[0] == "levels" else None


def _plain(name: str) -> str:
    return name.strip().lower().replace("_", "-")


def _why_level_stands(name: str, level: str) -> str | None:
    rule = RULES.get(name)
    if rule and rule.is_fixed and level != rule.level:
        return "this rule's level cannot change"
    if rule and rule.mode_proof and level == "off":
        return "an always-deny rule can go to `ask`, but never `off`"
    return None


@cache
def stance(name: Stance) -> Layer:
    return replace(Layer.read("stance", name, _stance_document(name)), origin=f"stance: {name}")


@cache
def stance_rules() -> frozenset[str]:
    documents = map(_stance_document, get_args(Stance))
    return frozenset(rule["name"] for each in documents for rule in each.get("rules", ()))


def _stance_document(name: Stance) -> dict[str, Any]:
    return tomllib.loads((STANCES / f"{name}.toml").read_text("utf-8"))


@dataclass(frozen=True, eq=False)
class Stack:
    """Layers merged, with the layer that each entry came from."""

    settings: Settings
    sources: Mapping[Key, Layer]

    @classmethod
    def of(cls, layers: Iterable[Layer]) -> Self:
        """Merge layers in order. The stance that the last of them names goes beneath them all."""
        layers = list(layers)
        named = [layer.entries[("stance",)] for layer in layers if ("stance",) in layer.entries]
        tree: dict[Any, Any] = {}
        sources: dict[Key, Layer] = {}
        for layer in (*map(stance, named[-1:]), *layers):
            for key, value in layer.entries.items():
                if key and (placed := _put(tree, key, value)):
                    sources[placed] = layer
        return cls(Settings.model_validate(tree), sources)

    def value(self, key: Key) -> Any:  # noqa: ANN401  whatever the key holds
        return reduce(lambda section, name: getattr(section, str(name)), key, self.settings)


def _put(tree: dict[Any, Any], key: Key, value: object) -> Key | None:
    """Put an entry into the tree, and return its key there, or None for a mere heading."""
    is_item = isinstance(key[-1], int)
    *tables, name = key[:-1] if is_item else key
    table = reduce(lambda outer, part: outer.setdefault(part, {}), tables, tree)
    if is_item:
        table[name] = (*table.get(name, ()), value)
        return (*tables, name, len(table[name]) - 1)
    if value == {}:
        table.setdefault(name, {})
        return None
    table[name] = table.get(name, ()) if value == () else value
    return key
