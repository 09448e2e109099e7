import subprocess
import sys

import opfor


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "opfor", "--help"]
    finished = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in finished.stderr.splitlines()}
    assert "evolve" in finished.stdout
    assert "click" in loaded
    assert not loaded & {"numba", "numpy", "pydantic", "matplotlib", "rich", "zmq"}


def test_every_public_name_loads_and_is_documented():
    assert len(opfor.__all__) > 10
    for name in opfor.__all__:
        assert getattr(opfor, name).__doc__, name
