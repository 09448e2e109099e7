"""A skirmish's controller file, with its rules and its plan, read and written again."""

import numpy as np

from opfor.cgf.controller import read_controller
from opfor.cgf.skirmish.controllers import DESIGNS
from opfor.errors import OpforError
from opfor.scenarios.catalogue import CONTROLLERS
from tests.fuzz.edges import as_file, with_other_lines

MAX_BYTES = 8192

_MORE = b"""
[handicap]
reaction_s = 2
aim = 0.5
[[plan]]
order = "at_s"
nth = 2
number = 90
"""


def seeds(shared):
    for path in sorted(CONTROLLERS.folder.rglob("*.toml")):
        if b'controller = "tactics"' in (data := path.read_bytes()):
            yield from (data, data + _MORE, data.replace(b"\n", b"\r\n"))
        elif len(data) < MAX_BYTES:
            yield data


mutate = with_other_lines


def run(data):
    with as_file(data, "fuzz.toml") as path:
        try:
            controller = read_controller(path, DESIGNS)
        except OpforError as error:
            assert str(error).startswith(str(path))
            return
        assert np.isfinite(controller.values).all()
        path.write_text(controller.to_toml(), "utf-8")
        again = read_controller(path, DESIGNS)
    assert (again.unit_types, again.handicap) == (controller.unit_types, controller.handicap)
    assert np.allclose(again.values, controller.values, atol=0.01)
