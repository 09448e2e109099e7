"""Reads the manual. `python -m tests.manual` writes its list of commands again."""

import re
from pathlib import Path

import click

from opfor.cli.main import opfor

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

OPENING = """\
# Commands

`opfor COMMAND --help` lists a command's options and their defaults. A scenario or controller may
be a path or a bundled name, and a source may be a [capture](captures.md) or a `udp://` URL.

With `--json`, only JSON goes to standard output. Progress and notes go to standard error. Where
JSON gives an estimate as an object, it has a `value`, and a 95 % interval from `low` to `high`.

| Command | What it does |
|---|---|
"""


def blocks(page, *languages):
    return re.findall(
        rf"^```(?:{'|'.join(languages)})\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL
    )


def command_reference():
    def rows(command, path):
        if not isinstance(command, click.Group):
            yield f"| `{path}` | {command.get_short_help_str(limit=200)} |\n"
            return
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from rows(command.get_command(context, name), f"{path} {name}")

    return OPENING + "".join(rows(opfor, "opfor"))


if __name__ == "__main__":
    (ROOT / "docs/reference/commands.md").write_text(command_reference())
