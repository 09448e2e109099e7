"""The whole table: every command and call on small and large inputs, and then the peers.

python -m benchmarks [SECTION...]

`quick` stands for the sections that need no peer, but for `large-exports`. Captures take 5 GB in
the temporary folder. The benchmarks of how well controllers play take far longer, and run singly.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

from benchmarks import commands
from benchmarks.inputs import Inputs

OWN = {
    "help": commands.helps,
    "start": commands.start,
    "silence": commands.silence,
    "scenarios": commands.scenarios,
    "battles": commands.battles,
    "searches": commands.searches,
    "captures": commands.captures,
    "exports": commands.exports,
    "large-exports": commands.large_exports,
}
# Each is a module of this package, with options of its own.
SCRIPTS = [
    *("calls", "skirmish", "real_ground", "asteroids", "monitor", "lockstep"),
    *("inject", "cluster", "from_capture", "web_map", "ground", "sight", "driving", "review"),
]


def run_section(name: str, inputs: Inputs) -> bool:
    """Whether it ran to its end. One that fails does not cost the others their rows."""
    print(f"\n## {name}{f': {OWN[name].__doc__}' if name in OWN else ''}", flush=True)
    began_s = time.monotonic()
    try:
        if name in OWN:
            OWN[name](inputs)
        else:
            subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
    except (RuntimeError, subprocess.CalledProcessError):
        traceback.print_exc(limit=0)
        return False
    print(f"({time.monotonic() - began_s:.0f} s)", flush=True)
    return True


def main() -> None:
    groups = {name: [name] for name in [*OWN, *SCRIPTS]}
    groups["quick"] = [name for name in [*OWN, "calls"] if name != "large-exports"]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(groups))
    asked = parser.parse_args().sections or [*OWN, *SCRIPTS]
    if unknown := set(asked) - set(groups):
        parser.error(f"there is no section {min(unknown)}. Choose from {', '.join(groups)}.")
    with tempfile.TemporaryDirectory(prefix="opfor-benchmarks-") as folder:
        inputs = Inputs(Path(folder))
        failed = [name for each in asked for name in groups[each] if not run_section(name, inputs)]
    sys.exit(f"These did not finish: {', '.join(failed)}." if failed else 0)


if __name__ == "__main__":
    main()
