"""KML 2.2 for Google Earth: a timed track for each entity, and a timed point for each shot."""

import io
from collections.abc import Iterable, Iterator
from itertools import accumulate
from xml.sax.saxutils import escape

import numpy as np

from opfor.bridge.datagrams import Records
from opfor.bridge.dis.fields import id_keys, id_text
from opfor.bridge.dis.layouts import MUNITION
from opfor.bridge.dis.names import (
    AIR,
    SPACE,
    describe_entity_type,
    force_name,
    force_side,
)
from opfor.bridge.export.text import lines, placed, shot_texts, utc_text
from opfor.bridge.export.tracks import Tracks
from opfor.bridge.traffic.arrays import CaptureArrays, labels

_COLOURS = {  # alpha, blue, green, red
    "friendly": "ffffa030",
    "opposing": "ff4040ff",
    "neutral": "ff60d060",
    "other": "ff40e0f0",
    "shot": "ff00a5ff",
}
# The usual balloon would show the name, which is a sender's text, as HTML.
_STYLE = (
    '<Style id="{name}"><IconStyle><color>{colour}</color></IconStyle>'
    "<LineStyle><color>{colour}</color><width>2</width></LineStyle>"
    "<BalloonStyle><text>$[description]</text></BalloonStyle></Style>\n"
)


def write(batches: Iterable[CaptureArrays], out: io.TextIOBase) -> int:
    out.write(
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="http://www.google.com/kml/ext/2.2">\n'
        "<Document>\n"
    )
    out.writelines(_STYLE.format(name=name, colour=colour) for name, colour in _COLOURS.items())
    tracks, shots = Tracks(), 0
    out.write("<Folder><name>Shots</name>\n")
    for batch in batches:
        tracks.add(batch)
        placemarks = _shots("Fire", batch.fires, "shooter_id", tracks)
        placemarks += _shots("Detonation", batch.detonations, "target_id", tracks)
        out.write("".join(placemarks))
        shots += len(placemarks)
    out.write("</Folder>\n<Folder><name>Entities</name>\n")
    for some in tracks.drain():
        out.writelines(_tracks(*some))
    out.write("</Folder>\n</Document>\n</kml>\n")
    return tracks.count + shots


def _shots(what: str, shots: Records, beside: str, tracks: Tracks) -> list[str]:
    """Each is drawn like the track of the entity in its field `beside`."""
    shots = placed(shots)
    entities = tracks.last_states(id_keys(shots[beside], shots["exercise"]))
    return lines(
        f"<Placemark><name>{what}</name><description>%s</description>"
        "<TimeStamp><when>%s</when></TimeStamp><styleUrl>#shot</styleUrl><Point>"
        "<altitudeMode>%s</altitudeMode><coordinates>%.8f,%.8f,%.3f</coordinates>"
        "</Point></Placemark>\n",
        list(map(_as_html_text, shot_texts(what, shots))),
        utc_text(shots["time_s"]),
        labels(entities["entity_type"], _altitude_mode),
        *_place(shots),
    )


def _tracks(states: Records, counts: list[int], points: Records) -> Iterator[str]:
    identifiers, markings = labels(states["entity_id"], id_text), states["marking"]
    descriptions = lines(
        "%s %s: %s, %s, exercise %d",
        markings,
        identifiers,
        labels(states["entity_type"], describe_entity_type),
        labels(states["force"], force_name),
        states["exercise"],
    )
    openings = lines(
        "<Placemark><name>%s</name><description>%s</description>"
        "<styleUrl>#%s</styleUrl><gx:Track><altitudeMode>%s</altitudeMode>\n",
        np.where(markings == "", identifiers, labels(markings, escape)),
        [_as_html_text(each.strip()) for each in descriptions],
        labels(states["force"], force_side),
        labels(states["entity_type"], _altitude_mode),
    )
    times = lines("<when>%s</when>\n", utc_text(points["time_s"]))
    places = lines("<gx:coord>%.8f %.8f %.3f</gx:coord>\n", *_place(points))
    for opening, count, end in zip(openings, counts, accumulate(counts), strict=True):
        own = slice(end - count, end)
        yield "".join([opening, *times[own], *places[own], "</gx:Track></Placemark>\n"])


def _altitude_mode(entity_type: Iterable[int]) -> str:
    """Google Earth hides what is under its own terrain, which is seldom the sender's."""
    kind, domain, *_ = entity_type
    return "absolute" if kind == MUNITION or domain in (AIR, SPACE) else "clampToGround"


def _place(records: Records) -> list[Records]:
    return [records[name] for name in ("lon_deg", "lat_deg", "height_m")]


def _as_html_text(text: str) -> str:
    """A description is HTML inside XML, so it is escaped for both."""
    return escape(escape(text))
