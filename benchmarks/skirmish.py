"""The skirmish against SMAX on one core, through `opfor evaluate`, and its use of two cores.

    python -m benchmarks.skirmish [--avx2]

The controllers are copies, so that evolving the bundled ones again leaves the work as it was.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.support import OPFOR, Measured, measure, one_core, peer, report


class Case(NamedTuple):
    battles: int  # about 40 million live unit-ticks
    digest: str  # of those battles
    smax_case: str
    times_smax: int  # that is wanted


CASES = {
    "kite-8v50": Case(1200, "e6f479cce0f56fbf", "8v50", 28),
    "kite-15v15": Case(4200, "5d279d0490c76295", "15v15", 28),
    "line": Case(4600, "bac872ad16c63a58", "15v15", 14),
}
CONTROLLERS = Path(__file__).with_name("controllers")
AVX2_ALONE = {"NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": "+avx2"}
ROUNDS = 3  # of which the best counts


def evaluate(scenario: str, battles: int, jobs: int = 1, is_bundled: bool = False) -> list[object]:
    controller = scenario if is_bundled else CONTROLLERS / f"{scenario}.toml"
    command = [*OPFOR, "evaluate", scenario, "--controller", controller]
    return [*command, "--battles", battles, "--jobs", jobs, "--json"]


def quickest(*command: object) -> Measured:
    return min((measure(*command) for _ in range(ROUNDS)), key=lambda run: run.cpu_s)


def against_smax() -> None:
    smax = {row["case"]: row["live_unit_ticks"] for row in peer("smax")}
    for scenario, is_bundled in [*((name, False) for name in CASES), ("kite-8v50", True)]:
        case = CASES[scenario]
        start_up, long = (
            quickest(*one_core(), *evaluate(scenario, battles, is_bundled=is_bundled))
            for battles in (1, case.battles)
        )
        if not is_bundled and (digest := long.json["digest"]) != case.digest:
            raise SystemExit(f"{scenario} ended in {digest}, not {case.digest}: its work changed.")
        ticks = long.json["live_unit_ticks"] - start_up.json["live_unit_ticks"]
        rate, peers_rate = ticks / (long.cpu_s - start_up.cpu_s), smax[case.smax_case]
        report(
            f"{scenario}{', bundled' * is_bundled}: live unit-ticks a CPU-second",
            f"{rate / 1e6:.1f} M, {rate / peers_rate:.1f} x SMAX's {peers_rate / 1e6:.2f} M",
            f"{case.times_smax} x",
            rate >= case.times_smax * peers_rate,
        )


def threads_against_processes() -> None:
    def wall_s(processes: int, battles: int, jobs: int) -> float:
        command, times_s = [str(word) for word in evaluate("kite-8v50", battles, jobs)], []
        for _ in range(3):
            began_s = time.perf_counter()
            for each in [
                subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(processes)
            ]:
                each.wait()
            times_s.append(time.perf_counter() - began_s)
        return min(times_s)

    battles = CASES["kite-8v50"].battles
    threads_s = wall_s(1, 2 * battles, 2) - wall_s(1, 1, 2)
    processes_s = wall_s(2, battles, 1) - wall_s(2, 1, 1)
    ratio = processes_s / threads_s
    report("two threads, as a share of two processes", f"{ratio:.2f}", "0.97", ratio >= 0.97)


def first_run_and_memory() -> None:
    with tempfile.TemporaryDirectory() as folder:
        cold = measure(*evaluate("kite-8v50", 1), env={"XDG_CACHE_HOME": folder})
        warm = quickest(*evaluate("kite-8v50", 1))
        ratio = cold.wall_s / warm.wall_s
        measured = (
            f"{cold.wall_s:.1f} s ({cold.cpu_s:.1f} CPU-s), {warm.wall_s:.2f} s: {ratio:.1f} x"
        )
        report("one battle: first run, later runs", measured, "12 x", ratio <= 12)
        evolve = [*OPFOR, "evolve", "kite-8v100", "--optimiser", "ga", "--json"]
        run = measure(*evolve, "--out", f"{folder}/run", env={"XDG_CACHE_HOME": f"{folder}/new"})
        measured = f"{run.peak_mb:.0f} MB, {run.wall_s:.0f} s"
        report("evolve kite-8v100, compiling included", measured, "500 MB", run.peak_mb < 500)


def first_demo() -> None:
    with tempfile.TemporaryDirectory() as folder:
        env, began_s = os.environ | {"XDG_CACHE_HOME": folder}, time.perf_counter()
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([*OPFOR, "demo"], env=env, **pipes) as demo:
            shown_s = [time.perf_counter() - began_s for line in demo.stderr if "http://" in line]
        measured = f"{shown_s[0]:.0f} s, {time.perf_counter() - began_s:.0f} s"
        report("the first demo: its map, its end", measured, "45 s", shown_s[0] <= 45)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--avx2", action="store_true", help="deny AVX-512 to opfor, not to SMAX")
    if parser.parse_args().avx2:
        os.environ |= AVX2_ALONE
    against_smax()
    threads_against_processes()
    first_run_and_memory()
    first_demo()
