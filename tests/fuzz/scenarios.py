"""A skirmish's file, through its schema and its layout to the tables of a battle."""

from pathlib import Path

import numpy as np

from opfor.cgf.inspection import check_scenario
from opfor.errors import OpforError
from opfor.scenarios.catalogue import SCENARIOS
from opfor.scenarios.load import Scenario
from opfor.scenarios.schema.skirmish import Skirmish
from opfor.scenarios.terrain.ground import Ground
from opfor.scenarios.toml_file import TomlFile
from tests.fuzz.edges import with_other_lines

MAX_BYTES = 8192

ON_THE_EARTH = """format = 1
preset = "modern"
origin = { at = "35.3N,116.6W" }
rules = { visibility_m = 3000, delay_s = 0.2 }
variation = { route_m = 100, opponent = 0.5 }
objective = { kind = "delay", area = { at = "35.31N,116.6W", radius_m = 400 } }
[[groups]]
name = "RED"
force = "opposing"
type = "carrier"
count = 2
at = "11S NV 3636 0638"
formation = "wedge"
route_m = ["35.31N,116.59W", [100, 200]]
[[groups]]
force = "opposing"
type = "rifleman"
at = "35.3N,116.6W"
rides = "RED"
[[groups]]
force = "friendly"
type = "ah64"
at = "35.32N,116.61W"
members = [{ name = "ONE", east_m = 5, north_m = 5, up_m = 90, heading_deg = 10 }]
[[orders]]
order = "fall-back"
group = "RED"
route_m = [[0, -500], "35.29N,116.6W"]
when = "enemy-in-area"
trigger_area = { at = "35.31N,116.6W", radius_m = [200, 900] }
at_s = [60, 300]
[[orders]]
order = "smoke"
area = { east_m = 0, north_m = 0, radius_m = 100 }
rounds = 3
when = "losses"
losses = [0.2, 0.6]
"""
CARRIER = """[unit_types.carrier]
like = "bmp2"
seats = 7
mobility = "wheeled"
armour = { front = 30, side = 10, rear = 5 }
turret = { rate_dps = 30, arc_deg = 120 }
radar = { emitter_name = 1, frequency_ghz = 9 }
weapons = [{ range_m = 900, reload_s = 0.04 }, { flight = "indirect", blast_radius_m = 20 }]
"""
_LAND = """[terrain]
elevation = "jacksboro"
land_cover = ["woods.geojson"]
land_cover_codes = { 11 = "water" }
crs = "EPSG:32611"
elevation_unit = "ft"
sea = false
[[map.keep_out]]
corners_m = ["35.33N,116.6W", [900, 900], [950, 800]]
"""
_LEVEL = np.zeros((1, 1), np.float32), np.zeros((1, 1), np.uint8)


def seeds(shared):
    for name in SCENARIOS.names():
        if "asteroids" not in name:
            yield SCENARIOS.find(name).read_bytes()
    for formation in ("line", "column", "wedge", "block", "spiral"):
        text = ON_THE_EARTH.replace("wedge", formation) + CARRIER
        yield from (text.encode(), (text + _LAND).encode())


mutate = with_other_lines


def run(data):
    try:
        file = TomlFile.from_text(Path("fuzz.toml"), data.decode(errors="replace"))
        settings = file.parse(Skirmish)
        ground = Ground(tuple(settings.map.east_m), tuple(settings.map.north_m), *_LEVEL)
        checked = check_scenario(Scenario(file, "skirmish", settings, ground))
    except OpforError as error:
        assert str(error).startswith("fuzz.toml")
    else:
        assert checked.units[settings.force]
