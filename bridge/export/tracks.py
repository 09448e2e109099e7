"""Sorting reports into one track for each entity, on disk, for formats that list them so."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from opfor.bridge.datagrams import Records
from opfor.bridge.dis.fields import id_keys
from opfor.bridge.export.lives import Lives
from opfor.bridge.traffic.arrays import STATES, CaptureArrays

POINT = np.dtype([(name, "f8") for name in ("time_s", "lon_deg", "lat_deg", "height_m")])

_HELD_POINTS = 500_000
_POINTS_AT_ONCE = 5_000  # or a capture of very many short tracks would be slow to write


class Tracks:
    """Memory holds a few tracks, a description of each entity, and points not yet on disk."""

    def __init__(self) -> None:
        self.count = 0
        self._lives = Lives()
        self._last_states: dict[int, bytes] = {}  # by life
        self._life_of: dict[int, int] = {}  # the latest, by key
        self._key_of: dict[int, int] = {}
        self._held: list[tuple[Records, Records]] = []  # lives and points
        self._runs: dict[int, list[tuple[int, int]]] = defaultdict(list)  # offset and size
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `drain`)

    def add(self, batch: CaptureArrays) -> None:
        seen = self._lives.follow(batch)
        states = seen.states
        _, from_end = np.unique(seen.life[::-1], return_index=True)
        rows = np.sort(len(states) - 1 - from_end)
        last, lives = states.take(rows), seen.life[rows].tolist()
        keys = id_keys(last["entity_id"], last["exercise"]).tolist()
        self._last_states.update(zip(lives, last.view(f"V{STATES.itemsize}").tolist(), strict=True))
        self._life_of.update(zip(keys, lives, strict=True))
        self._key_of.update(zip(lives, keys, strict=True))
        self._held.append((seen.life, states[list(POINT.names or ())].astype(POINT)))
        self.count += len(states)
        if sum(len(lives) for lives, _ in self._held) >= _HELD_POINTS:
            self._spill()

    def last_states(self, keys: Records) -> Records:
        """Zeros for an entity that has had no place so far."""
        unknown = bytes(STATES.itemsize)
        found = (self._last_states.get(self._life_of.get(key, 0), unknown) for key in keys.tolist())
        return np.frombuffer(b"".join(found), STATES)

    def drain(self) -> Iterator[tuple[Records, list[int], Records]]:
        """Some whole tracks at a time, by exercise and identifier.

        Each time it gives their last states, how many points each has, and those in time order.
        """
        with self._file:
            self._spill()
            lives, counts, data = list[int](), list[int](), bytearray()
            for life in sorted(self._runs, key=lambda life: (self._key_of[life], life)):
                before = len(data)
                for offset, size in self._runs[life]:
                    self._file.seek(offset)
                    data += self._file.read(size)
                lives.append(life)
                counts.append((len(data) - before) // POINT.itemsize)
                if len(data) >= _POINTS_AT_ONCE * POINT.itemsize:
                    yield self._in_order(lives, counts, data)
                    lives, counts, data = [], [], bytearray()
            if lives:
                yield self._in_order(lives, counts, data)

    def _in_order(
        self, lives: list[int], counts: list[int], data: bytearray
    ) -> tuple[Records, list[int], Records]:
        states = np.frombuffer(b"".join(self._last_states[life] for life in lives), STATES)
        points, track = np.frombuffer(data, POINT), np.repeat(np.arange(len(lives)), counts)
        return states, counts, points.take(np.lexsort((points["time_s"], track)))

    def _spill(self) -> None:
        if not self._held:
            return
        lives, points = (np.concatenate(column) for column in zip(*self._held, strict=True))
        self._held.clear()
        order = np.argsort(lives, kind="stable")
        entities, first, counts = np.unique(lives[order], return_index=True, return_counts=True)
        offsets, sizes = self._file.tell() + first * POINT.itemsize, counts * POINT.itemsize
        for life, offset, size in np.column_stack([entities, offsets, sizes]).tolist():
            self._runs[life].append((offset, size))
        self._file.write(points.take(order).tobytes())
