"""The parts of a forge's API that hold its protections, visibility and access."""

from collections.abc import Sequence

from bouncer.core.util import lazy_regex

HOST = lazy_regex.pattern(r"^https?://(?:api\.github\.com|gitlab\.[\w.-]+/api)/")
_ACCESS_PATH = lazy_regex.pattern(
    r"/(?:collaborators|environments|hooks|invitations|keys|members|memberships|permissions"
    r"|protected_branches|protection|rulesets|transfer)(?:[/?]|$)|/teams/.*/repos/"
)
_REPOSITORY_PATH = lazy_regex.pattern(r"(?:^|/)(?:repos/[^/]+|projects)/[^/]+/?$")
_ACCESS_FIELD = lazy_regex.pattern(r"\b(?:archived|default_branch|private|visibility)\b")
_ACCESS_MUTATION = lazy_regex.pattern(
    r"\b(?:create|update)(?:BranchProtectionRule|RepositoryRuleset)\b|\bupdateTeamsRepository\b"
)


def changes_access(path: str, texts: Sequence[str]) -> bool:
    """Return whether writing to a forge's API changes who may see or change a repository."""
    if path.endswith("graphql"):
        return any(map(_ACCESS_MUTATION.search, texts))
    if _REPOSITORY_PATH.search(path[:500]):
        return any(map(_ACCESS_FIELD.search, texts))
    return bool(_ACCESS_PATH.search(path))
