"""GeoJSON (RFC 7946): a point for each shot, and a line for each entity."""

import io
import json
from collections.abc import Iterable, Iterator

import numpy as np

from opfor.bridge.datagrams import Records
from opfor.bridge.dis.fields import id_text
from opfor.bridge.dis.names import describe_entity_type, force_name
from opfor.bridge.export.text import dotted, lines, placed, utc_text
from opfor.bridge.export.tracks import POINT, Tracks
from opfor.bridge.traffic.arrays import CaptureArrays, labels


def write(batches: Iterable[CaptureArrays], out: io.TextIOBase) -> int:
    tracks, shots, separator = Tracks(), 0, ""

    def features() -> Iterator[str]:
        nonlocal shots
        for batch in batches:
            tracks.add(batch)
            found = _shots("fire", batch.fires) + _shots("detonation", batch.detonations)
            shots += len(found)
            yield from found
        for states, counts, points in tracks.drain():
            yield from map(_track, states, np.split(points, np.cumsum(counts)))

    out.write('{"type":"FeatureCollection","features":[')
    for feature in features():
        out.write(f"{separator}\n{feature}")
        separator = ","
    out.write("\n]}\n")
    return tracks.count + shots


def _shots(what: str, shots: Records) -> list[str]:
    shots = placed(shots)
    return lines(
        '{"type":"Feature","geometry":{"type":"Point","coordinates":%s},"properties":{'
        f'"feature":"{what}",'
        '"time":"%s","exercise":%d,"event":"%s","shooter":"%s","target":"%s",'
        '"munition_type":"%s","result":%s}}',
        _positions(shots),
        utc_text(shots["time_s"]),
        shots["exercise"],
        *(labels(shots[name], id_text) for name in ("event_id", "shooter_id", "target_id")),
        labels(shots["munition_type"], dotted),
        shots["result"] if what == "detonation" else ["null"] * len(shots),
    )


def _track(state: np.void, points: Records) -> str:
    start, end = utc_text(points["time_s"][[0, -1]]).tolist()
    properties = {
        "feature": "track",
        "exercise": int(state["exercise"]),
        "id": id_text(state["entity_id"]),
        "marking": str(state["marking"]),
        "force": int(state["force"]),
        "force_name": force_name(int(state["force"])),
        "entity_type": dotted(state["entity_type"]),
        "type_name": describe_entity_type(state["entity_type"]),
        "damage": int(state["damage"]),
        "deactivated": bool(state["deactivated"]),
        "start": start,
        "end": end,
    }
    if len(set(_positions(points[[0, -1]]))) == 1 and len(set(_positions(points))) == 1:
        shape, coordinates = "Point", _positions(points[:1])[0]
    else:
        parts = _cut_at_antimeridian(points)
        times = [utc_text(part["time_s"]).tolist() for part in parts]
        coordinates = ",".join(f"[{','.join(_positions(part))}]" for part in parts)
        if len(parts) == 1:
            shape, properties["times"] = "LineString", times[0]
        else:
            shape, properties["times"], coordinates = "MultiLineString", times, f"[{coordinates}]"
    geometry = f'{{"type":"{shape}","coordinates":{coordinates}}}'
    return f'{{"type":"Feature","geometry":{geometry},"properties":{json.dumps(properties)}}}'


def _positions(records: Records) -> list[str]:
    return lines("[%.8f,%.8f,%.3f]", records["lon_deg"], records["lat_deg"], records["height_m"])


def _cut_at_antimeridian(points: Records) -> list[Records]:
    """Parts that end and start on longitude 180, or maps would draw the step round the world."""
    table = points.view(np.float64).reshape(len(points), -1)
    lon = (POINT.names or ()).index("lon_deg")
    crossings = np.flatnonzero(np.abs(np.diff(table[:, lon])) > 180)
    parts = np.split(table, crossings + 1)
    for index, row in enumerate(crossings):
        before, after = table[row], table[row + 1].copy()
        edge_deg = np.copysign(180, before[lon])
        after[lon] += 2 * edge_deg
        share = (edge_deg - before[lon]) / (after[lon] - before[lon] or 1)
        on_edge = before + share * (after - before)
        parts[index] = np.vstack([parts[index], on_edge])
        on_edge[lon] = -edge_deg
        parts[index + 1] = np.vstack([on_edge, parts[index + 1]])
    return [part.view(POINT)[:, 0] for part in parts]
