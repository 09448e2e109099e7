"""The tracks file: where recorded units went and when they fired.

It is a numpy .npz archive of plain arrays: `format`, `names`, `lengths` and `points`. The points
of each named track follow those of the one before.
"""

import io
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from opfor.bridge.array_files import MAX_BYTES, read_array_file
from opfor.errors import suggest
from opfor.scenarios.load import Scenario
from opfor.scenarios.schema.base import Place
from opfor.scenarios.schema.skirmish import Skirmish

FORMAT = 1
_LARGEST_VALUE = 1e7

# Times count from the unit's arrival and places from its start, so a track moves with its group.
POINT = np.dtype(
    [(name, "<f4") for name in ("time_s", "east_m", "north_m", "up_m", "heading_deg")]
    + [("fires", "?")]
)

Tracks = dict[str, npt.NDArray[Any]]  # of POINT records, by name


def pack_tracks(tracks: Tracks) -> bytes:
    """The bytes of a tracks file. The same tracks always give the same bytes."""
    packed = io.BytesIO()
    np.savez(
        packed,
        format=FORMAT,
        names=np.array(list(tracks), str),
        lengths=np.array([len(points) for points in tracks.values()], "<i8"),
        points=np.concatenate([np.zeros(0, POINT), *tracks.values()]),
    )
    return packed.getvalue()


def read_tracks(scenario: Scenario[Skirmish]) -> Tracks:
    """The tracks in the file that the scenario names, which holds all that its groups name."""
    if (recording := scenario.settings.recording) is None:
        return {}
    place = ("recording", "tracks")
    try:
        tracks = _unpack(scenario.file.path.parent / recording.tracks)
    except OSError as error:
        cause = f"cannot be read: {error.strerror}. Keep this file beside the scenario."
        raise scenario.file.error(place, cause) from None
    except _OtherFormat:
        cause = f"is not in format {FORMAT}, which this opfor reads. Upgrade."
        raise scenario.file.error(place, cause) from None
    except (ValueError, KeyError):
        cause = f"is damaged, or is not a tracks file of up to {MAX_BYTES:,} bytes."
        advice = "Make it again with `opfor scenario from-capture`."
        raise scenario.file.error(place, f"{cause} {advice}") from None
    for index, group in enumerate(scenario.settings.groups):
        named: dict[Place, str | None] = {("groups", index, "track"): group.track}
        named |= {
            ("groups", index, "members", n, "track"): m.track for n, m in enumerate(group.members)
        }
        for where, name in named.items():
            if name is not None and name not in tracks:
                cause = f"is not in {recording.tracks}. {suggest(name, list(tracks)[:1000])}"
                raise scenario.file.error(where, cause)
    return tracks


class _OtherFormat(Exception):
    pass


def _unpack(path: Path) -> Tracks:
    arrays = read_array_file(path)
    if arrays["format"].tolist() != FORMAT:
        raise _OtherFormat
    names, lengths, points = arrays["names"], arrays["lengths"], arrays["points"]

    # Kernels check no bounds, so everything that they rely on is checked here.
    is_sound = (
        (names.dtype.kind, lengths.dtype.kind, points.dtype) == ("U", "i", POINT)
        and names.ndim == lengths.ndim == points.ndim == 1
        and (lengths > 0).all()
        and sum(lengths.tolist()) == len(points)
        and all((np.abs(points[name]) <= _LARGEST_VALUE).all() for name in (POINT.names or ())[:-1])
    )
    if not is_sound:
        raise ValueError
    tracks = dict(zip(names.tolist(), np.split(points, np.cumsum(lengths))[:-1], strict=True))
    if any((np.diff(track["time_s"]) < 0).any() for track in tracks.values()):
        raise ValueError
    return tracks
