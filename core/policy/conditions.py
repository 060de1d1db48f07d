"""When an effect matches a rule: the questions that the catalogue in `rules.py` asks."""

import re
from typing import NamedTuple

from bouncer.core.agent_profiles import AGENT_PROFILES
from bouncer.core.calls import Ability, Call
from bouncer.core.effects import Act, Effect
from bouncer.core.policy import paths, sensitive
from bouncer.core.policy.facts import Facts, Zone
from bouncer.core.policy.paths import Place

UPROOTS = (Act.WRITE_TREE, Act.MOVE, Act.TRASH, Act.DELETE_TREE, Act.EMPTY_TREE, Act.PRUNE_TREE)

_AGENTS = AGENT_PROFILES.values()
_SWITCHES_HOOKS_OFF = re.compile(
    "|".join(agent.hookless_setting for agent in _AGENTS if agent.hookless_setting)
)
_AGENT_SETTINGS = [path.split("/") for agent in _AGENTS for path in agent.settings_files]
_AGENT_PLUGINS = [path.split("/") for agent in _AGENTS for path in agent.plugin_folders]


class Case(NamedTuple):
    """One effect under one spelling of its path, with all that a rule may know."""

    effect: Effect
    place: Place
    facts: Facts
    call: Call

    @property
    def zone(self) -> Zone:
        return self.facts.zone(self.place)[1]


def is_vital(case: Case) -> bool:
    """The folder itself, or all that is in it."""
    place = case.place
    if place.is_whole_folder and _is_vital(place.parent, case.facts):
        return True
    if case.effect.act is Act.DELETE:  # it leaves a folder standing, but not a protected file
        return any(glob.matches("/" + "/".join(place.parts)) for glob in case.facts.protected)
    return _is_vital(place, case.facts)


def _is_vital(place: Place, facts: Facts) -> bool:
    path = "/" + "/".join(place.parts)
    return paths.is_vital(place, facts.homes) or any(
        glob.matches(path) or glob.may_match_inside(path) or place.holds(Place(glob.parts))
        for glob in facts.protected
    )


def moves_vital_folder(case: Case) -> bool:
    is_plain_glob = case.place.is_glob and not case.place.is_whole_folder
    if is_vital(case):
        return case.effect.act is Act.MOVE  # trashing one has a rule of its own
    return case.facts.holds_project(case.place) and not is_plain_glob


def is_disk(case: Case) -> bool:
    return paths.is_disk(case.place)


def formats_disk(case: Case) -> bool:
    """Formatting an image file is everyday work; a target that is not known may be a disk."""
    return case.effect.act is Act.ERASE_DISK or is_disk(case) or case.place.is_unknown


def _touches_bouncer(case: Case) -> bool:
    place, uproots = case.place, case.effect.act in UPROOTS
    is_aimed = not place.is_glob or place.name.startswith((".b", "b"))
    is_named = place.ends_with(".bouncer.toml") or place.ends_with("info", "bouncer-terms")
    return (is_aimed and is_named) or any(
        place.is_within(ours) or (uproots and place.holds(ours)) for ours in case.facts.ours
    )


def _reads_terms(case: Case) -> bool:
    """The stores of confidential terms. A search of a whole repository skips `.git`."""
    place, is_tree = case.place, case.effect.act is Act.READ_TREE
    return (
        (".git" in place.parts and place.ends_with("info", "bouncer-terms"))
        or (is_tree and place.parts[-2:] == (".git", "info"))
        or any(place.names(store) for store in case.facts.term_stores)
    )


def is_ours(case: Case) -> bool:
    return (
        _reads_terms(case)
        if case.effect.act in (Act.READ, Act.READ_TREE)
        else _touches_bouncer(case)
    )


def _is_agent_settings(case: Case) -> bool:
    return any(case.place.ends_with(*ending) for ending in _AGENT_SETTINGS)


def may_change_settings(case: Case) -> bool:
    is_plugin = any(case.place.parent.ends_with(*folder) for folder in _AGENT_PLUGINS)
    return (
        _is_agent_settings(case)
        or is_plugin
        or (case.effect.act is Act.COPY_INTO and any(map(case.place.holds, case.facts.ours)))
    )


def disarms_bouncer(case: Case) -> bool:
    return case.effect.act is Act.DISARM_BOUNCER or (
        _is_agent_settings(case)
        and bool(_SWITCHES_HOOKS_OFF.search(case.call.written or case.call.command))
    )


def checks_out_files(case: Case) -> bool:
    return case.effect.act is Act.CHECK_OUT_OVER_CHANGES or case.effect.path in case.facts.existing


def is_not_disposable(case: Case) -> bool:
    return case.effect not in case.facts.disposable and case.effect not in case.facts.files


def is_outside_temp(case: Case) -> bool:
    return case.zone not in (Zone.TEMP, Zone.STREAM) or case.facts.holds_project(case.place)


def is_outside_project(case: Case) -> bool:
    return case.zone is Zone.ELSEWHERE


def can_type_unseen(case: Case) -> bool:
    return Ability.UNSEEN_INPUT in case.call.abilities


def is_unknown(case: Case) -> bool:
    return case.place.is_unknown


def reads_secret(case: Case) -> bool:
    """An effect with no path is a token or the environment."""
    effect, homes = case.effect, case.facts.homes
    if not effect.path or sensitive.is_secret(case.place, homes):
        return True
    if any(sensitive.is_secret_name(name.lower(), is_glob=True) for name in effect.only):
        return True
    is_tree = effect.act in (Act.READ_TREE, Act.SEND_SECRET)
    return is_tree and sensitive.holds_secrets(case.place, homes)


def changes_secret(case: Case) -> bool:
    return sensitive.is_secret(case.place, case.facts.homes, is_changed=True)


def is_startup_file(case: Case) -> bool:
    return sensitive.is_startup_file(case.place)


def is_git_internal(case: Case) -> bool:
    return sensitive.is_git_internal(case.place)
