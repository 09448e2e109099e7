import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# A background job ignores Ctrl-C, and `nohup` a hang-up. So would every process that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)
if os.name == "posix":
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_collection_modifyitems(items):
    """The tutorial takes longest, so it must not be left until the other workers are idle."""
    items.sort(key=lambda item: item.path.name != "test_tutorial.py")


def pytest_runtest_setup(item):
    for system, is_here in ("posix", os.name == "posix"), ("linux", sys.platform == "linux"):
        if item.get_closest_marker(system) and not is_here:
            pytest.skip(f"only for {system}")


@pytest.fixture(scope="session", autouse=True)
def _own_state_folder(tmp_path_factory):
    """So that no test gives orders to an inject that the developer has running."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of public recordings. Tests skip without it, unless OPFOR_SHARED names it."""
    named = os.environ.get("OPFOR_SHARED")
    folder = Path(named or Path(__file__).resolve().parents[2] / "shared")
    if not (folder / "dis-corpus").is_dir():
        (pytest.fail if named else pytest.skip)(f"no recordings in {folder}")
    return folder
