"""Other processes compile kernels for a first run."""

import os
import subprocess
import sys

import pytest

from opfor.jit.helpers import usable_cores

STAGES = """
from dataclasses import dataclass
from opfor.jit.bundle import Bundle
from opfor.jit.kernel import kernel
from opfor.jit.lanes import Ints
from opfor.jit.table import Table

class Counts(Table):
    count: Ints

@dataclass
class Tally(Bundle):
    counts: Counts
""" + "".join(
    f"\n@kernel\ndef add_{n}(tally):\n    tally.counts[0].count += {n}\n" for n in (1, 2, 3)
)

WAIT_FOR_HELP = """
import time, psutil
from opfor.jit.helpers import help_with
from opfor.jit.numba_private import is_compiled
from stages import *

with help_with([add_1, add_2, add_3], Tally):
    while not is_compiled(add_3, (Tally._numba_type_,)):
        time.sleep(0.05)
add_3(tally := Tally(Counts(1)))
print(tally.counts.count[0], len(add_3.stats.cache_hits), len(psutil.Process().children()))
"""


@pytest.mark.skipif(usable_cores() < 2, reason="one core has no helpers")
def test_a_helpers_kernel_is_loaded_and_no_helper_outlives_the_compiling(tmp_path):
    (tmp_path / "stages.py").write_text(STAGES)
    env = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    command = [sys.executable, "-c", WAIT_FOR_HELP]
    printed = subprocess.check_output(command, cwd=tmp_path, env=env, text=True, timeout=200)
    assert printed.split() == ["3", "1", "0"]
