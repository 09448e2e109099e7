"""`ladder` from start to finish: place the levels, check them on fresh battles, write them."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from opfor.cgf.controller import Controller, Handicap
from opfor.cgf.skirmish.arena import SkirmishArena
from opfor.errors import OpforError
from opfor.evolve.evaluation.battle_numbers import FIRST_FRESH_BATTLE, FIRST_PLACING_BATTLE
from opfor.evolve.evaluation.harness import Harness, ScenarioName, require_battles
from opfor.evolve.ladder.lapses import count_moved, count_rules
from opfor.evolve.ladder.placing import LEVELS, WORST, place_levels
from opfor.evolve.ladder.report import render_report
from opfor.evolve.ladder.result import NAMES, Ladder, Level
from opfor.evolve.ladder.trials import Trial, Trials, play_baselines
from opfor.evolve.ladder.verdict import require_contact, require_lead, require_order, require_room
from opfor.evolve.progress import Watcher, counter, ignore
from opfor.evolve.runs.result_folder import ResultFolder
from opfor.evolve.runs.run_folder import BEST, REPORT
from opfor.evolve.runs.run_record import describe_scenarios
from opfor.evolve.runs.scenario_record import recorded_scenarios, scenario_files
from opfor.evolve.version import exact_version
from opfor.scenarios.schema.base import FORMAT

LEAST_BATTLES, MOST_BATTLES = 50, 100_000

_USUAL_BATTLES, _USUAL_TACTICS_BATTLES = 1000, 200  # whose battles are far longer
_FILES = [f"{number}.toml" for number in range(1, LEVELS + 1)]


class LadderFolder(ResultFolder):
    guarded = (*_FILES, REPORT)
    record_name = "ladder.json"
    way_round = "add --overwrite"


def make_ladder(
    folder: str | Path,
    scenarios: ScenarioName | Sequence[ScenarioName] = (),
    controller: str | Path | Controller | None = None,
    *,
    battles: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    allow_weak_expert: bool = False,
    overwrite: bool = False,
    watcher: Watcher = ignore,
) -> Ladder:
    """Write `folder/ladder/1.toml` (novice) to `5.toml` (expert), evenly spread in score.

    The scenarios and the controller default to those of the run in `folder`. With no run there,
    the controller defaults to the first scenario's. If no five levels would do, it writes nothing
    and raises `NoLadderError`, which says what to change. The expert must beat the best
    hand-written controller, unless `allow_weak_expert`.
    """
    if battles is not None:
        require_battles(battles, LEAST_BATTLES, MOST_BATTLES)
    folder = Path(folder)
    harness = Harness(scenarios or _scenarios_of_run(folder), jobs)
    arena, out = harness.arenas[0], folder / "ladder"
    if not isinstance(arena, SkirmishArena):
        raise OpforError(
            f"{arena.scenario.short_name} is in the {arena.scenario.world} world, whose "
            "controllers take no handicap. Only a skirmish has a ladder."
        )
    expert = arena.controller(controller or _winner_of_run(folder))
    has_tactics = expert.design.kind == "tactics"
    battles = battles or (_USUAL_TACTICS_BATTLES if has_tactics else _USUAL_BATTLES)
    files = LadderFolder(out)
    if not overwrite:
        files.require_unedited()

    fresh = seed, FIRST_FRESH_BATTLE, battles
    players = LEVELS + len(arena.baselines)
    count = counter(watcher, "Playing fresh battles", players * battles * len(harness.arenas))
    checks = Trials(harness, expert, *fresh, count)
    baselines = play_baselines(harness, *fresh, count)
    best = next(iter(baselines))
    count = counter(watcher, "Placing the levels", 0)
    placing = Trials(harness, expert, seed, FIRST_PLACING_BATTLE, battles, count)
    require_contact(checks.of(Handicap()))
    if not has_tactics:  # whose weakest level is not known yet
        require_room(checks.of(Handicap()), placing.of(WORST, lambda _: True), watcher)
    if not allow_weak_expert:
        require_lead(checks.of(Handicap()), baselines[best], best, watcher)
    *lower, _ = place_levels(placing, arena.field.settings.rules.step_s)
    trials = [*(checks.of_another(each).of(each.handicap) for each in lower), checks.of(Handicap())]
    firing_rates = [trial.firing_share() for trial in trials]
    require_room(trials[-1], trials[0], watcher)
    require_order(trials, firing_rates)

    levels = [_level(index, trials, firing_rates[index], out) for index in range(LEVELS)]
    names = [each.scenario.name for each in harness.arenas]
    scores = {name: each.score for name, each in baselines.items()}
    ladder = Ladder(levels, names, best, scores[best], scores, battles, out / REPORT)
    texts = {REPORT: render_report(ladder, trials, baselines[best])}
    for level, trial in zip(levels, trials, strict=True):
        made = {
            "level": f"{level.level} of {LEVELS}, {level.name}",
            "score": round(level.score.value, 4),
            "score_interval": [round(level.score.low, 4), round(level.score.high, 4)],
            **arena.scale(),
        }
        texts[level.controller.name] = replace(trial.controller, made=made).to_toml()
    record = {
        "format": FORMAT,
        "seed": seed,
        "battles": battles,
        "opfor": exact_version(),
        **describe_scenarios(harness.arenas),
        "scenario_files": scenario_files(harness.arenas, out),
    }
    with files.held():
        files.write_results(texts, json.dumps(record, indent=2) + "\n", overwrite)
    return replace(ladder, notes=files.notes)


def _scenarios_of_run(folder: Path) -> list[ScenarioName]:
    if not (folder / "run.json").is_file():
        raise OpforError(
            f"{folder} is not the folder of a run. Name the --out of `opfor evolve`, or give "
            "--scenario to make a ladder here without one."
        )
    return [arena.scenario for arena in recorded_scenarios(folder / "run.json")]


def _winner_of_run(folder: Path) -> Path | None:
    if (folder / BEST).exists():
        return folder / BEST
    if (folder / "run.json").exists():
        raise OpforError(f"{folder}: this run has no best.toml yet. Finish `opfor evolve` first.")
    return None


def _level(index: int, trials: Sequence[Trial], firing_rate: float, out: Path) -> Level:
    trial = trials[index]
    subject, expert = (each.subject for each in (trial, trials[-1]))
    has_tactics = subject.controller.design.kind == "tactics"
    return Level(
        level=index + 1,
        name=NAMES[index],
        score=trial.score,
        win_rate=trial.win_rate,
        firing_rate=firing_rate,
        rules=count_rules(subject) if has_tactics else None,
        groups_moved=count_moved(subject, expert) if has_tactics else None,
        controller=out / _FILES[index],
        **dict(trial.controller.handicap),
    )
