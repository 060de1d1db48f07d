"""Built-ins, stance, user file, project file and profile, put together in that order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple, get_args

from bouncer.core.config import project_limits
from bouncer.core.config.expansion import Expansion, PathVariables, variables_in, written_paths
from bouncer.core.config.layers import Layer, Stack, stance_rules
from bouncer.core.config.sources import ConfigFile
from bouncer.core.config.validation import Entries, suggestion
from bouncer.core.policy.model import ConfigProblem, Policy, Trust, dotted
from bouncer.core.settings import auto
from bouncer.core.settings.root import Access

PROFILE_VARIABLE = "BOUNCER_PROFILE"


class ProfileSelector(NamedTuple):
    """The names that can choose a profile, the strongest first."""

    profile: str = ""
    subagent: str = ""
    agent: str = ""


@dataclass(frozen=True, eq=False)
class Composition:
    """A policy whose paths are not yet expanded."""

    stack: Stack
    profile: str | None
    problems: tuple[ConfigProblem, ...]
    files: tuple[str, ...]
    trust: Trust = Trust.NO_FILE
    without_project_file: "Composition | None" = None
    withheld: Entries = field(default_factory=dict)
    """The project's entries that wait for trust."""

    @cached_property
    def variables(self) -> frozenset[str]:
        beneath = self.without_project_file.variables if self.without_project_file else frozenset()
        return variables_in(self.stack.settings) | beneath

    @cached_property
    def has_paths(self) -> bool:
        return any(written_paths(self.stack.settings)) or bool(
            self.without_project_file and self.without_project_file.has_paths
        )

    @cached_property
    def unexpanded(self) -> Policy:
        return Policy(
            self.stack.settings,
            problems=self.problems,
            origins={key: layer.origin for key, layer in self.stack.sources.items()},
            profile=self.profile,
            trust=self.trust,
            files=self.files,
            variables=self.variables,
        )


@lru_cache(maxsize=64)
def compose(
    user: ConfigFile, project: ConfigFile | None, trust: Trust, selector: ProfileSelector
) -> Composition:
    """Combine the user's file with as much of a project's as `trust` allows."""
    if project is None:
        return _composed([_layer("user", user, stance_rules())], [user], selector)
    without_project_file = compose(user, None, Trust.NO_FILE, selector)
    own = _layer("user", user, stance_rules())
    layer = project_limits.within_bounds(
        _layer("project", project, stance_rules() | own.rule_names)
    )
    is_trusted, withheld = trust is Trust.TRUSTED, Entries()
    if not is_trusted:
        layer, withheld = project_limits.only_tightening(layer, without_project_file.stack)
    whole = _composed([own, layer], [user, project], selector)
    if restored := project_limits.restoring(
        whole.stack, without_project_file.stack, is_trusted=is_trusted
    ):
        whole = _composed([own, layer], [user, project], selector, restored)
    return replace(
        whole,
        trust=trust,
        without_project_file=None if is_trusted else without_project_file,
        withheld=withheld,
    )


@lru_cache(maxsize=64)
def _layer(kind: str, file: ConfigFile, other_rules: frozenset[str]) -> Layer:
    layer = Layer.read(kind, file.path, file.document, other_rules)
    return replace(layer, problems=(*filter(None, [file.problem]), *layer.problems))


def _composed(
    layers: Sequence[Layer],
    files: Sequence[ConfigFile],
    selector: ProfileSelector,
    last: Sequence[Layer] = (),
) -> Composition:
    stack = Stack.of([*layers, *last])
    problems = [problem for layer in layers for problem in layer.problems]
    problems += _between_entries(stack, selector, layers[0].file)
    if profile := _profile_for(selector, stack):
        stack = Stack.of([*layers, *(layer.profile(profile) for layer in layers), *last])
    paths = tuple(file.path for file in files if file.exists)
    return Composition(stack, profile, tuple(problems), paths)


def _profile_for(selector: ProfileSelector, stack: Stack) -> str | None:
    agents = {name.lower(): profile for name, profile in stack.settings.agents.items()}
    named = (
        selector.profile,
        agents.get(selector.subagent.lower()),
        agents.get(selector.agent.lower()),
    )
    return next((name for name in named if name in stack.settings.profiles), None)


def _between_entries(
    stack: Stack, selector: ProfileSelector, user_file: str
) -> Iterator[ConfigProblem]:
    """Yield what is wrong between entries that are each well formed."""
    settings = stack.settings
    keys = {("agents", agent): profile for agent, profile in settings.agents.items()}
    named = [(stack.sources[key].file, dotted(key), profile) for key, profile in keys.items()]
    for file, key, profile in (*named, (user_file, PROFILE_VARIABLE, selector.profile)):
        if profile and profile not in settings.profiles:
            hint = suggestion(profile, settings.profiles)
            yield ConfigProblem(file, key, f"is ignored: there is no profile `{profile}`{hint}")
    for message in auto.problems(settings.auto, settings.providers):
        yield ConfigProblem(user_file, "", message)
    model = settings.prompts.model
    if model and (why := auto.why_unusable(model, settings.providers)):
        yield ConfigProblem(user_file, "prompts.model", f"cannot be used: {why}")


@lru_cache(maxsize=256)
def expanded(composition: Composition, path_variables: PathVariables) -> Policy:
    """Return the composition as a policy, with its paths made absolute for one call."""
    expansion = Expansion(composition.stack, path_variables)
    without_project_file = None
    if composition.without_project_file:
        without_project_file = expanded(composition.without_project_file, path_variables)
    return replace(
        composition.unexpanded,
        protected=expansion.protected(),
        overrides={access: expansion.overrides(access) for access in get_args(Access)},
        without_project_file=without_project_file,
        problems=tuple(dict.fromkeys((*composition.problems, *expansion.problems))),
        project=path_variables.roots[0],
    )
