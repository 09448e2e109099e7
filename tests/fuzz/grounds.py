"""The prepared ground that a run's folder or the cache keeps."""

import io

import numpy as np

from opfor.scenarios.terrain.ground import Cover, Ground
from opfor.scenarios.terrain.store import UNREADABLE, load_ground
from tests.fuzz.edges import as_file, with_other_arrays

MAX_BYTES = 4096


def seeds(shared):
    for rows, columns in np.ndindex(3, 4):
        heights_m = np.ones((rows + 2, columns + 2), np.float32)
        ground = Ground((-90.0, 90.0), (0.0, 50.0), heights_m, heights_m.astype("u1"), ("Voids.",))
        for save in (np.savez, np.savez_compressed):
            save(file := io.BytesIO(), **vars(ground))
            yield file.getvalue()


mutate = with_other_arrays


def run(data):
    with as_file(data, "ground.npz") as path:
        try:
            ground = load_ground(path)
        except UNREADABLE:
            return
    corners_m = np.meshgrid(ground.east_m, ground.north_m)
    assert np.isfinite(ground.height_at(*corners_m)).all()
    assert (ground.cover_at(*corners_m) < len(Cover)).all()
    assert ground.cover.shape == ground.heights_m.shape
    " ".join(ground.notes)
