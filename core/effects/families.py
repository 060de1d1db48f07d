"""The tables of tools, one for each family. A program may have a row in several."""

from bouncer.core.effects import git, machine, services

TABLES = (git.TOOLS, machine.TOOLS, services.TOOLS)
