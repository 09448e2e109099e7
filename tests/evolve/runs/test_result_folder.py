import pytest

from opfor.errors import OpforError
from opfor.evolve.ladder.make import LadderFolder


def test_a_full_disk_never_leaves_old_levels_beside_new_ones(tmp_path):
    resource = pytest.importorskip("resource")
    folder = LadderFolder(tmp_path)
    folder.write_results({"1.toml": "old", "2.toml": "old"}, "{}")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OpforError, match=r"2\.toml: File too large"):
            folder.write_results({"1.toml": "new", "2.toml": "new" * 1000}, "{}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
