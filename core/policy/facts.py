"""What was observed of the machine for one call. Rules see nothing else of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bouncer.core.effects import Effect
from bouncer.core.policy.paths import Place


@dataclass(frozen=True, slots=True)
class Facts:
    homes: tuple[str, ...] = ()
    """The agent's home folder, as given and with symlinks resolved."""
    ours: tuple[Place, ...] = ()
    """bouncer's config, data, code and hook registrations."""
    resolved: Mapping[Effect, str] = field(default_factory=dict)
    """Where each effect lands once symlinks are followed."""
    existing: frozenset[str] = frozenset()

    def places(self, effect: Effect) -> set[Place]:
        """Every spelling of an effect's path. A rule that matches any of them matches."""
        paths = (effect.path, self.resolved.get(effect, effect.path))
        return {Place.of(path, effect.is_glob) for path in paths}
