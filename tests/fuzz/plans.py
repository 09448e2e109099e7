"""A request to the editor of plans, through the scenario's text to what the page is sent."""

import contextlib
import functools
import json
from pathlib import Path

from pydantic import ValidationError

from opfor.cli.web.plan.changes import changed
from opfor.cli.web.plan.planner import Asked
from opfor.cli.web.plan.setting import Setting
from opfor.cli.web.plan.sketch import sketch
from opfor.errors import OpforError
from opfor.scenarios.toml_file import TomlFile
from tests.fuzz.edges import IN_JSON, with_other_values
from tests.fuzz.scenarios import CARRIER, ON_THE_EARTH

MAX_BYTES = 1000

_GROUP = {"force": "friendly", "type": "m1a2", "count": 3, "east_m": 10, "north_m": 20}
_CHANGES = (
    {"place": ["groups", 0], "at": [35.31, -116.6]},
    {"place": ["groups", 1], "at": "500,-1200"},
    {"place": ["groups", 0, "name"], "value": "SCREEN"},
    {"place": ["groups", 0, "route_m", 1], "point": [35.3, -116.61]},
    {"place": ["groups", 2, "members", 0, "east_m"], "value": 40},
    {"place": ["groups", 3], "value": _GROUP},
    {"place": ["groups", 1]},
    {"place": ["orders", 0, "order"], "value": "hold"},
    {"place": ["orders", 0, "route_m"], "route": [[35.3, -116.6], [35.31, -116.6]]},
    {"place": ["orders", 0, "trigger_area", "radius_m"], "value": [100, 500]},
    {"place": ["orders", 1, "area", "north_m"], "value": 700},
    {"place": ["orders", 2], "value": {"order": "hold", "group": ["RED"]}},
    {"place": ["objective", "kind"], "value": "destroy"},
    {"place": ["rules", "duration_s"], "value": 60},
    {"place": ["description"], "value": "By night"},
)


def seeds(shared):
    for change, before in zip(_CHANGES, _CHANGES[-1:] + _CHANGES, strict=False):
        yield from (json.dumps({"changes": each}).encode() for each in ([change], [before, change]))


def mutate(data, random):
    return with_other_values(data, IN_JSON, random)


@functools.cache
def _plan():
    file = TomlFile.from_text(Path("fuzz.toml"), ON_THE_EARTH + CARRIER)
    setting = Setting(file)
    return TomlFile.from_text(file.path, changed(file, setting, [])), setting


def sketch_after(changes):
    file, setting = _plan()
    return sketch(TomlFile.from_text(file.path, changed(file, setting, changes)).data, setting)


def run(data):
    with contextlib.suppress(OpforError):
        try:
            changes = Asked.model_validate_json(data).changes
        except ValidationError:
            return
        json.dumps(sketch_after(changes), allow_nan=False)
