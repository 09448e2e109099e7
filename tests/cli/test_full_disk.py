"""A command that runs out of room leaves nothing behind, so the same command works later."""

from pathlib import Path

import pytest

from tests.support import run_opfor

resource = pytest.importorskip("resource")

RECORDING = Path(__file__).parents[1] / "samples/format-1/recording.pcap"


def room_for(file_bytes):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))


@pytest.mark.parametrize(
    "command",
    [
        ["scenario", "new", "out.toml"],
        ["federate", "key", "out.key"],
        ["record", RECORDING, "out.pcap"],
        ["export", RECORDING, "--out", "out.csv"],
        ["scenario", "from-capture", RECORDING, "--out", "out.toml"],
        ["explain", "little", "--picture", "out.png"],
    ],
    ids=lambda command: " ".join(word for word in command if isinstance(word, str)),
)
def test_a_command_that_lacks_one_byte_leaves_nothing(tmp_path, command):
    (roomy := tmp_path / "roomy").mkdir()
    (cramped := tmp_path / "cramped").mkdir()
    assert run_opfor(*command, cwd=roomy).returncode == 0
    largest = max(path.stat().st_size for path in roomy.iterdir())
    # A recording that has any datagram is kept.
    limit = room_for(10 if command[0] == "record" else largest - 1)
    stopped = run_opfor(*command, cwd=cramped, preexec_fn=limit)
    assert stopped.returncode == 1
    assert stopped.stderr.splitlines()[-1].startswith("opfor: out.")
    assert list(cramped.iterdir()) == []
