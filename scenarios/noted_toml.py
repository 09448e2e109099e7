"""Writes TOML with a remark beside each value."""

from typing import Any, NamedTuple

import tomlkit

_WIDTH = 100
_LONGEST_ALIGNED = 44


class Noted(NamedTuple):
    value: Any
    note: str = ""


Table = dict[str, Noted]


def table_text(heading: str, table: Table) -> str:
    """The heading's lines, and then the table's, with their notes in a column."""
    lines = [(_assignment(key, value), note) for key, (value, note) in table.items()]
    lengths = [len(line) for line, note in lines if note and len(line) <= _LONGEST_ALIGNED]
    column = max(lengths, default=0)
    noted = [f"{line:<{column}}  # {note}" if note else line for line, note in lines]
    return "\n".join([heading, *noted])


def _assignment(key: str, value: Any) -> str:
    if isinstance(value, list) and value and isinstance(value[0], Noted):
        return "\n".join([f"{key} = [", *(f"  {_literal(v)},  # {note}" for v, note in value), "]"])
    line = f"{key} = {_literal(value)}"
    if len(line) <= _WIDTH or not isinstance(value, list):
        return line
    rows = (value[first : first + 4] for first in range(0, len(value), 4))
    return "\n".join([f"{key} = [", *(f"  {_literal(row)[1:-1]}," for row in rows), "]"])


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_literal(each)}' for key, each in value.items())} }}"
    if isinstance(value, str | bool):
        return tomlkit.item(value).as_string()
    return f"{value + 0:.10g}"  # adding zero turns -0 into 0
