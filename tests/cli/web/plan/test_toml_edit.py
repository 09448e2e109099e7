"""Edits of a scenario's text, judged by tomllib."""

import re
import tomllib
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opfor.cli.web.plan.toml_edit import with_value
from opfor.scenarios.toml_file import TomlFile, value_at

TYPED = '''# Range 4, by day
Format = 1
description = """Two lines,
[[groups]] # of which this is no table"""
Objective.kind = "defend"  # as agreed
Objective.area = { East_m = 0, north_m = 0, radius_m = 800 }

# The screen
[[Groups]]
"name" = 'A=1' # see the sketch
route_m = [
  [0, 0], # the ford
  "35.3N,116.6W",
]

# The first order
[[orders]]
order = "defend"
  [orders.area]
  radius_m = 5

# The reserve
[[ Groups ]]
name = "B"

# The rules
[rules]
duration_s = 900'''

PLACES = st.sampled_from(
    [
        ("preset",),
        ("description",),
        ("map", "east_m"),
        ("rules", "duration_s"),
        ("objective", "kind"),
        ("objective", "protects"),
        *[("objective", "area", *key) for key in ((), ("east_m",), ("radius_m",))],
        *[(part, n) for part in ("groups", "orders") for n in range(3)],
        *[("groups", n, key) for n in range(3) for key in ("name", "count", "route_m")],
        *[("groups", 0, "route_m", n) for n in range(3)],
        *[("orders", n, "area", *key) for n in range(2) for key in ((), ("radius_m",))],
        *[("orders", 0, "axes", n) for n in range(2)],
    ]
)
VALUES = st.none() | st.integers(-9, 9) | st.text('a"\\\n#=é', max_size=4) | st.just([[1, 2.5]])


def data_of(text):
    return without_empties(TomlFile.from_text(Path(), text).data)


def without_empties(table):
    if isinstance(table, list):
        return [without_empties(each) for each in table]
    if not isinstance(table, dict):
        return table
    inner = {key: without_empties(value) for key, value in table.items()}
    return {key: value for key, value in inner.items() if value not in ({}, [])}


def plainly(table, place, value):
    """The same edit of the data. It raises where the place makes no sense."""
    for step, following in pairwise(place):
        empty = [] if isinstance(following, int) else {}
        table = table[step] if isinstance(step, int) else table.setdefault(step, empty)
        if type(table) is not type(empty):
            raise IndexError
    if isinstance(table, dict):
        table[place[-1]] = {} if value is None else value
    elif value is None:
        del table[place[-1]]
    elif place[-1] == len(table):
        table.append(value)
    else:
        table[place[-1]] = value


@given(st.lists(st.tuples(PLACES, VALUES), max_size=8), st.sampled_from(["\n", "\r\n"]))
def test_any_edits_give_the_right_data_and_keep_the_comments_between_tables(edits, line_end):
    text = TYPED.replace("\n", line_end)
    for place, value in edits:
        is_table = place[-1] == "area" or place[-2:-1] in [("groups",), ("orders",), ("axes",)]
        if is_table and value is not None:
            value = {"name": value}
        expected = data_of(text)
        if isinstance(value, dict) and value_at(expected, place):
            continue  # the editor adds and removes tables, and replaces none
        try:
            plainly(expected, place, value)
        except (IndexError, KeyError):
            continue
        text = with_value(text, place, value)
        assert data_of(text) == without_empties(expected)
    assert re.findall("(?m)^# [RT][^\r\n]*", text) == re.findall("(?m)^# .*", TYPED)
    assert text.count("\n") == text.count(line_end)


@pytest.mark.parametrize(
    ("place", "value", "old", "new"),
    [
        (("groups", 0, "name"), "C", "'A=1' # see", '"C" # see'),
        (("groups", 0, "name"), None, "\"name\" = 'A=1' # see", "# see"),
        (("groups", 0, "route_m", 0), [5, 6], "[0, 0], # the", "[5, 6], # the"),
        (("objective", "area", "up_m"), 7, "800 }", "800, up_m = 7 }"),
        (("groups", 1, "count"), 3, '"B"\n', '"B"\ncount = 3\n'),
        (("groups", 2), {"name": "C"}, '"B"\n', '"B"\n\n[[Groups]]\nname = "C"\n'),
        (("objective", "area", "east_m"), 7, "East_m = 0", "East_m = 7"),
    ],
)
def test_nothing_else_changes(place, value, old, new):
    assert with_value(TYPED, place, value) == TYPED.replace(old, new) + "\n"


def test_a_list_of_inline_tables_grows_and_shrinks():
    text = "groups = [\n  { name = 'A' }, # first\n  { name = 'B' },\n]\n"
    for place, value in (
        (("groups", 2), {"name": "C"}),
        (("groups", 1), None),
        (("groups", 0, "count"), 2),
    ):
        text = with_value(text, place, value)
    assert tomllib.loads(text)["groups"] == [{"name": "A", "count": 2}, {"name": "C"}]
    assert "# first" in text
