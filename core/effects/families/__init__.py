"""The tables of tools, one for each family. A program may have a row in several."""

from bouncer.core.effects.families import (
    cloud,
    clusters,
    containers,
    databases,
    forges,
    frameworks,
    git,
    hosting,
    http,
    infrastructure,
    installs,
    machine,
    publishing,
    system,
    tokens,
)

TABLES = (
    cloud.TOOLS,
    clusters.TOOLS,
    containers.TOOLS,
    databases.TOOLS,
    forges.TOOLS,
    frameworks.TOOLS,
    git.TOOLS,
    hosting.TOOLS,
    http.TOOLS,
    infrastructure.TOOLS,
    installs.TOOLS,
    machine.TOOLS,
    publishing.TOOLS,
    system.TOOLS,
    tokens.TOOLS,
)
