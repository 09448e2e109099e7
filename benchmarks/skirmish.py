"""The skirmish against SMAX on one core, through `opfor evaluate`, and its use of two cores."""

import subprocess
import tempfile
import time

from benchmarks.support import OPFOR, Measured, measure, one_core, peer, report

# Scenario, SMAX's matching case, and the multiple of it that is wanted.
CASES = [("kite-8v50", "8v50", 14), ("kite-15v15", "15v15", 14), ("line", "15v15", 7)]
UNIT_TICKS = 40_000_000  # in each timed run
ROUNDS = 3  # of which the best counts


def evaluate(scenario: str, battles: int, jobs: int = 1) -> list[object]:
    return [*OPFOR, "evaluate", scenario, "--battles", battles, "--jobs", jobs, "--json"]


def quickest(*command: object) -> Measured:
    return min((measure(*command) for _ in range(ROUNDS)), key=lambda run: run.cpu_s)


def battles_for(scenario: str) -> int:
    return 20 * UNIT_TICKS // measure(*evaluate(scenario, 20)).json["live_unit_ticks"]


def against_smax() -> None:
    smax = {row["case"]: row["live_unit_ticks"] for row in peer("smax")}
    for scenario, case, wanted in CASES:
        start_up, long = (
            quickest(*one_core(), *evaluate(scenario, battles))
            for battles in (1, battles_for(scenario))
        )
        ticks = long.json["live_unit_ticks"] - start_up.json["live_unit_ticks"]
        rate = ticks / (long.cpu_s - start_up.cpu_s)
        times = rate / smax[case]
        measured = f"{rate / 1e6:.1f} M, {times:.1f} x SMAX's {smax[case] / 1e6:.2f} M"
        report(
            f"{scenario}: live unit-ticks a CPU-second", measured, f"{wanted} x", times >= wanted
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

    battles = battles_for("kite-8v50")
    threads_s = wall_s(1, 2 * battles, 2) - wall_s(1, 1, 2)
    processes_s = wall_s(2, battles, 1) - wall_s(2, 1, 1)
    ratio = processes_s / threads_s
    report("two threads, as a share of two processes", f"{ratio:.2f}", "0.97", ratio >= 0.97)


def first_run_and_memory() -> None:
    with tempfile.TemporaryDirectory() as folder:
        cold = measure(*evaluate("kite-8v50", 1), env={"XDG_CACHE_HOME": folder})
        warm = quickest(*evaluate("kite-8v50", 1))
        report("one battle: first run, later runs", f"{cold.wall_s:.1f} s, {warm.wall_s:.2f} s")
        evolve = [*OPFOR, "evolve", "kite-8v100", "--optimiser", "ga", "--json"]
        run = measure(*evolve, "--out", f"{folder}/run", env={"XDG_CACHE_HOME": f"{folder}/new"})
        measured = f"{run.peak_mb:.0f} MB, {run.wall_s:.0f} s"
        report("evolve kite-8v100, compiling included", measured, "500 MB", run.peak_mb < 500)


if __name__ == "__main__":
    against_smax()
    threads_against_processes()
    first_run_and_memory()
