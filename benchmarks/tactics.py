"""What evolved tactics gain over hand-written ones, on the eight missions in `missions/`.

python -m benchmarks.tactics [PART...] [--missions A,B] [--seeds N] [--battles N] [--keep FOLDER]

The missions were fixed before anything was evolved on them, so tune the search on others.
"""

import argparse
import cmath
import math
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import tomlkit

import opfor
from benchmarks.support import OPFOR, SHARED, fresh_battles, measure, report
from opfor.evolve.evaluation.intervals import mean_of
from opfor.evolve.genomes.tactics_edits import CHANGES
from opfor.evolve.optimisers.tactics import TacticsSearch
from opfor.evolve.runs.budget import default_budget
from opfor.evolve.runs.search import search

MISSIONS = {path.stem: path for path in sorted(Path(__file__).with_name("missions").glob("*.toml"))}
HAND_WRITTEN = ("doctrine", "standoff", "chase")
SEEDS = (0, 2, 3)  # the fresh battles have seed 1
APPROACHED, TURNS_DEG = "defend-plateau", (0, 120, 240)


def points(leads):
    lead = mean_of(leads)
    return f"{leads.mean():+.1f} ({lead.low:+.1f} to {lead.high:+.1f})"


class Trial:
    def __init__(self, asked, folder):
        self.missions = {name: MISSIONS[name] for name in asked.missions.split(",")}
        self.seeds, self.jobs, self.folder = asked.seeds, asked.jobs, folder
        self.scores = cache(
            lambda path, by: 100 * fresh_battles(path, by, asked.battles, self.jobs)["score"]
        )

    def best_by_hand(self, path):
        return max((self.scores(path, name) for name in HAND_WRITTEN), key=np.mean)

    def evolved(self, name, paths, *options):
        """The default `evolve`. A run that is already in the folder is not repeated."""
        run = self.folder / name
        if not (run / "best.toml").exists():
            jobs = ["--jobs", self.jobs] if self.jobs else []
            cost = measure(*OPFOR, "evolve", *paths, "--out", run, "--json", *jobs, *options)
            measured = f"{cost.json['battles']:,} battles, {cost.cpu_s:.0f} CPU-s, "
            measured += f"{cost.wall_s:.0f} s, {cost.peak_mb:.0f} MB"
            is_met = cost.wall_s < 180 and cost.peak_mb < 1000
            report(f"  evolving {name}", measured, "180 s, 1 GB", is_met)
        return run / "best.toml"

    def hand(self):
        """Whether `doctrine` is a fair opponent."""
        for name, path in self.missions.items():
            means = [self.scores(path, each).mean() for each in HAND_WRITTEN]
            measured = ", ".join(f"{n} {m:.1f}" for n, m in zip(HAND_WRITTEN, means, strict=True))
            report(name, measured, "the best scores 30 to 50", 30 <= max(means) <= 50)
        for rival in HAND_WRITTEN[1:]:
            leads = np.mean(
                [
                    self.scores(p, "doctrine") - self.scores(p, rival)
                    for p in self.missions.values()
                ],
                axis=0,
            )
            report(f"doctrine over {rival}", points(leads), "clearly", mean_of(leads).low > 0)

    def lead(self):
        leads = []
        for name, path in self.missions.items():
            runs = [self.evolved(f"{name}-{n}", [path], "--seed", n) for n in SEEDS[: self.seeds]]
            scores = np.array([self.scores(path, run) for run in runs])
            evolved, by_seed = scores.mean(axis=0), scores.mean(axis=1).round(1).tolist()
            leads.append(evolved - self.best_by_hand(path))
            measured = f"{evolved.mean():.1f} {by_seed}, a lead of {points(leads[-1])}"
            report(name, measured, "clearly", mean_of(leads[-1]).low > 0)
        report("the mean lead", points(np.mean(leads, axis=0)), "25", np.mean(leads) >= 25)

    def parts(self):
        """The lead when the search may change only one thing, and that of the paper's design."""
        for name, path in self.missions.items():
            harness = opfor.Harness(path, self.jobs)
            for change in CHANGES:
                searcher = TacticsSearch(harness.search_space("tactics"), 0, [change])
                searcher.survey(harness.arenas)
                budget = default_budget(harness, searcher, lambda _: None)
                best = self.folder / f"{name}-{change}.toml"
                if not best.exists():
                    found = search(harness, searcher, 0, budget=budget)
                    best.write_text(found.controller.to_toml())
                leads = self.scores(path, best) - self.best_by_hand(path)
                report(f"{name}: {change} alone", points(leads))
            best = self.evolved(f"{name}-kite", [path], "--like", "kite", "--budget", budget)
            report(f"{name}: kite", points(self.scores(path, best) - self.best_by_hand(path)))

    def approaches(self):
        """Whether a plan is made for the way that the enemy comes."""
        paths = [turned(MISSIONS[APPROACHED], turn, self.folder) for turn in TURNS_DEG]
        plans = [self.evolved(f"{APPROACHED}-0", [MISSIONS[APPROACHED]])]
        plans += [self.evolved(f"{path.stem}-run", [path]) for path in paths[1:]]
        table = np.array([[self.scores(path, plan).mean() for plan in plans] for path in paths])
        lead = table.diagonal().mean() - table[~np.eye(len(paths), dtype=bool)].mean()
        measured = f"{lead:+.1f}; by approach and plan {table.round().tolist()}"
        report("its own plan over the others", measured, "20", lead >= 20)
        for_all = self.evolved("all-approaches", paths)
        for path in paths:
            leads = self.scores(path, for_all) - self.scores(path, "doctrine")
            report(f"one plan over doctrine: {path.stem}", points(leads), "ahead", leads.mean() > 0)


def turned(path, turn_deg, folder):
    """The defence with its attackers swung round the area that it holds."""
    document = tomlkit.parse(path.read_text().replace("../../../shared", SHARED.as_posix()))
    area = document["objective"]["area"]
    centre = complex(area["east_m"], area["north_m"])
    for group in document["groups"]:
        if group["force"] == "friendly":
            place = complex(group["east_m"], group["north_m"]) - centre
            place = centre + place * cmath.rect(1, math.radians(turn_deg))
            group["east_m"], group["north_m"] = round(place.real), round(place.imag)
            group["heading_deg"] = (group["heading_deg"] - turn_deg) % 360
    (out := folder / f"approach-{turn_deg}.toml").write_text(tomlkit.dumps(document))
    return out


def main():
    parts = ("hand", "lead", "parts", "approaches")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}")
    parser.add_argument("--missions", default=",".join(MISSIONS))
    parser.add_argument(
        "--seeds", type=int, default=3, choices=(1, 2, 3), help="searches for each lead"
    )
    parser.add_argument("--battles", type=int, default=200, help="fresh ones, for each score")
    parser.add_argument("--keep", type=Path, help="a folder for the runs")
    parser.add_argument("--jobs", type=int)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        (folder := asked.keep or Path(temporary)).mkdir(exist_ok=True)
        trial = Trial(asked, folder)
        for part in asked.parts or parts:
            getattr(trial, part)()


if __name__ == "__main__":
    main()
