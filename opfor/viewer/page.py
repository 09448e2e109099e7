"""The page that plays a battle back: one file, which asks for nothing."""

import base64
import re
from collections.abc import Mapping, Sequence
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from opfor.bridge.dis.geodesy import ecef_to_geodetic
from opfor.bridge.dis.layouts import DESTROYED
from opfor.scenarios.schema.units import FORCE_NUMBERS
from opfor.viewer import LEAFLET, STATIC
from opfor.viewer.overlays import Overlay, relief_round
from opfor.viewer.packing import pack_points, pack_shots
from opfor.viewer.playback import Playback
from opfor.viewer.symbols import symbol_code, symbol_svg
from opfor.viewer.tallies import SIDES, Tallies
from opfor.words import clock_time

_IMPORT = re.compile(r'(?<=from ")\./([\w.]+)')
_PLACES_FOR_FRAMING = 50_000


def templates(package: str) -> jinja2.Environment:
    """Those in the package's `templates` folder."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


_TEMPLATES = templates("opfor.viewer")


def playback_page(
    playback: Playback,
    title: str,
    subtitle: str = "",
    *,
    roles: Mapping[str, str] | None = None,
    sights: Sequence[Overlay | None] = (),
) -> str:
    """`roles` say who commands a side, and `sights` from where each kill's victim could be seen."""
    (leaflet_js, leaflet_css), tallies = LEAFLET, Tallies(playback)
    styles = [leaflet_css, STATIC / "map.css", STATIC / "playback.css"]
    modules = _modules("player.js", {})
    commanded = {side: f"{side} ({role})" for side, role in (roles or {}).items()}
    battle = {
        "duration_s": playback.duration_s,
        "sides": {side: commanded.get(side, side) for side in SIDES},
        "points": pack_points(playback),
        "shots": pack_shots(playback),
        "sights": sights,
        **_units(playback),
        **_ground(playback),
    }
    return _TEMPLATES.get_template("playback.html").render(
        title=title,
        subtitle=subtitle,
        playback=playback,
        tallies=tallies,
        battle=battle,
        clock_time=clock_time,
        style=Markup("\n".join(path.read_text("utf-8") for path in styles)),
        leaflet=_data_url("text/javascript", leaflet_js.read_bytes()),
        modules={"imports": modules},
    )


def _modules(name: str, found: dict[str, str]) -> dict[str, str]:
    """A script and all that it imports, by bare names, since a data URL has no folder."""
    if name not in found:
        text = (STATIC / name).read_text("utf-8")
        found[name] = _data_url("text/javascript", _IMPORT.sub(r"\1", text).encode())
        for imported in _IMPORT.findall(text):
            _modules(imported, found)
    return found


def _units(playback: Playback) -> dict[str, Any]:
    styles: dict[tuple[Any, ...], int] = {}
    units = [
        (
            unit.name,
            unit.description,
            unit.group,
            styles.setdefault(
                (unit.side, tuple(unit.entity_type[:4]), unit.flies, unit.radius_m), len(styles)
            ),
        )
        for unit in playback.units
    ]
    looks: list[dict[str, Any]] = [
        {
            "side": side,
            "flies": flies,
            "radius_m": radius_m,
            "symbols": [
                symbol_code(entity_type, FORCE_NUMBERS[side], damage)
                for damage in range(0 if radius_m else DESTROYED + 1)
            ],
        }
        for side, entity_type, flies, radius_m in styles
    ]
    codes = sorted({code for look in looks for code in look["symbols"]})
    symbols = {code: _data_url("image/svg+xml", symbol_svg(code)) for code in codes}
    return {"units": units, "styles": looks, "symbols": symbols}


def _ground(playback: Playback) -> dict[str, Any]:
    frame, relief, area = playback.frame, playback.relief, playback.objective

    def in_degrees(east_m: float, north_m: float) -> list[float]:
        return list(map(float, ecef_to_geodetic(frame.to_ecef([east_m, north_m, 0]))[:2]))

    corners_deg = []
    if playback.edges_m:
        (west, east), (south, north) = playback.edges_m
        corners_deg = list(map(in_degrees, (west, east, east, west), (south, south, north, north)))
    some = playback.points[:: len(playback.points) // _PLACES_FOR_FRAMING + 1]
    places_m = np.asarray(frame.from_ecef(some["location_m"])[:, :2])
    return {
        "relief": relief and relief_round(relief, frame, places_m),
        "corners_deg": corners_deg,
        "objective": area and {"area_deg": in_degrees(*area[:2]), "radius_m": area.radius_m},
    }


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
