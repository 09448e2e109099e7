import os

import pytest

from tests.skirmishes import write_duel


@pytest.fixture
def duel(tmp_path):
    """Its name is markup, as far as the system allows in a file's name."""
    return write_duel(tmp_path, "<b>duel" if os.name == "posix" else "&amp;duel")
