"""Write docs/commands.md from the commands' own help: `make docs`."""

from pathlib import Path

import click

from bouncer.console.cli import main

PAGE = Path(__file__).parents[1] / "docs/commands.md"
INTRODUCTION = """\
# Commands

Each section is what `--help` prints for that command. `make docs` writes this page.
"""


def contexts(command, name, parent=None):
    """Yield a context for the command, then for each visible command under it."""
    context = click.Context(command, parent, name, terminal_width=100, **command.context_settings)
    yield context
    if isinstance(command, click.Group):
        for inner_name, inner in sorted(command.commands.items()):
            if not inner.hidden:
                yield from contexts(inner, inner_name, context)


def page():
    commands = list(contexts(main, "bouncer"))
    lines = [INTRODUCTION, "| Command | What it does |", "|---|---|"]
    for context in commands:
        path = context.command_path
        summary = context.command.get_short_help_str(limit=200)
        lines.append(f"| [`{path}`](#{path.replace(' ', '-')}) | {summary} |")
    for context in commands:
        lines += ["", f"## `{context.command_path}`", "", "```text", context.get_help(), "```"]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
