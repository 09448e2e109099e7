"""Tacview's ACMI 2.2 text format: time frames, and in each what changed."""

import io
import re
from collections.abc import Iterable

import numpy as np

from opfor.bridge.datagrams import Records
from opfor.bridge.dis.entities import is_spent_by_detonation
from opfor.bridge.dis.fields import id_text
from opfor.bridge.dis.layouts import DESTROYED
from opfor.bridge.dis.names import describe_entity_type, force_side
from opfor.bridge.export.lives import Lives, Sightings
from opfor.bridge.export.text import lines, number_lines, shot_texts, utc_text
from opfor.bridge.traffic.arrays import STATES, CaptureArrays, labels
from opfor.bridge.traffic.history import History

_SIDES = {
    "friendly": "Coalition=Allies,Color=Blue",
    "opposing": "Coalition=Enemies,Color=Red",
    "neutral": "Coalition=Neutrals,Color=Green",
    "other": "Coalition=Unknown,Color=Yellow",
}
# By the leading fields of an entity type, less its country. The longest match wins.
_TAGS: dict[tuple[int, ...], str] = {
    (): "Misc",
    (1, 1): "Ground+Vehicle",
    (1, 1, 1): "Ground+Heavy+Armor+Vehicle+Tank",
    (1, 1, 28): "Ground+AntiAircraft",
    (1, 2): "Air+FixedWing",
    **{(1, 2, category): "Air+Rotorcraft" for category in (*range(20, 26), *range(90, 94))},
    (1, 3): "Sea+Watercraft",
    (1, 4): "Sea+Watercraft+Submarine",
    (2,): "Weapon+Missile",
    (3,): "Ground+Light+Human+Infantry",
    (5,): "Ground+Static+Building",
    (8,): "Misc+Decoy",
}
_DESCRIBING = ("marking", "force", "damage", "deactivated")


def write(batches: Iterable[CaptureArrays], out: io.TextIOBase) -> int:
    out.write("FileType=text/acmi/tacview\nFileVersion=2.2\n0,DataRecorder=opfor\n")
    lives, objects, reference_s, count = Lives(), _Objects(), None, 0
    for batch in batches:
        seen = lives.follow(batch)
        parts = (seen.states, batch.fires, batch.detonations, seen.ends)
        time_s = np.concatenate([part["time_s"] for part in parts])
        if not len(time_s):
            continue
        if reference_s is None:
            reference_s = np.floor(time_s.min(keepdims=True))
            out.write(f"0,ReferenceTime={utc_text(reference_s)[0].replace('.000', '')}\n")
        entries = objects.reports(seen)
        entries += _messages("Fire", batch.fires) + _messages("Detonation", batch.detonations)
        count += len(entries)
        entries += map(objects.removal, seen.ends["life"].tolist())
        texts = np.array(entries, object)
        order = np.argsort(time_s, kind="stable")
        order = order[texts[order] != ""]
        frame_s = np.round(time_s[order] - reference_s, 3).clip(min=0)
        frames = np.full(len(order), "", object)
        opens = np.diff(frame_s, prepend=-1) != 0
        frames[opens] = lines("#%.3f\n", frame_s[opens])
        out.write("".join(frames + texts[order]))
    return count


class _Objects:
    """What Tacview has been told so far. An object's number is that of its life."""

    def __init__(self) -> None:
        self._shown = History(STATES)
        self._present: dict[int, bool] = {}  # with whether it would leave whole

    def reports(self, seen: Sightings) -> list[str]:
        states = seen.states
        before, known = self._shown.follow(seen.life, states)
        fields = ("lon_deg", "lat_deg", "height_m", "roll_deg", "pitch_deg", "heading_deg")
        places = number_lines("%.8f|%.8f|%.2f|%.1f|%.1f|%.1f", *(states[name] for name in fields))
        entries = lines("%x,T=%s\n", seen.life, places)

        gone = seen.spent | (states["deactivated"] & (~known | before["deactivated"]))
        changed = ~known | (states["entity_type"] != before["entity_type"]).any(axis=1)
        for name in _DESCRIBING:
            changed |= states[name] != before[name]
        is_wreck = states["damage"] == DESTROYED
        is_whole = ~is_wreck & ~is_spent_by_detonation(states["entity_type"][:, 0])
        rows = np.flatnonzero(changed & ~gone)
        self._present.update(zip(seen.life[rows].tolist(), is_whole[rows].tolist(), strict=True))
        for row, properties in zip(rows.tolist(), _properties(states.take(rows)), strict=True):
            entries[row] = f"{entries[row].rstrip()},{properties}\n"
        for row in rows[(is_wreck & known & (before["damage"] != DESTROYED))[rows]].tolist():
            entries[row] += f"0,Event=Destroyed|{seen.life[row]:x}|\n"
        for row in np.flatnonzero(gone).tolist():
            entries[row] = ""
        return entries

    def removal(self, life: int) -> str:
        if life not in self._present:
            return ""
        leaves = f"0,Event=LeftArea|{life:x}|\n"  # or Tacview may report it as destroyed
        return f"{leaves * self._present.pop(life)}-{life:x}\n"


def _properties(states: Records) -> list[str]:
    identifiers = labels(states["entity_id"], id_text)
    return lines(
        "%s,CallSign=%s,Registration=%s,%s,Health=%.2f",
        labels(states["entity_type"], _type_and_name),
        np.where(states["marking"] == "", identifiers, labels(states["marking"], _escaped)),
        identifiers,
        labels(states["force"], lambda force: _SIDES[force_side(force)]),
        1 - states["damage"] / DESTROYED,
    )


def _type_and_name(entity_type: list[int]) -> str:
    kind, domain, _, category, *_ = entity_type
    prefixes = ((kind, domain, category)[:length] for length in (3, 2, 1, 0))
    tags = next(_TAGS[prefix] for prefix in prefixes if prefix in _TAGS)
    return f"Type={tags},Name={_escaped(describe_entity_type(entity_type))}"


def _messages(what: str, shots: Records) -> list[str]:
    return [f"0,Event=Message|{_escaped(text)}\n" for text in shot_texts(what, shots)]


def _escaped(text: str) -> str:
    """A backslash escapes a comma but not itself, so one that comes before a comma must go."""
    return re.sub(r"\\(?=,|$)", "\ufffd", text).replace(",", "\\,")
