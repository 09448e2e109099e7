import itertools
import json
import math
import re
import shutil
import tomllib
from dataclasses import replace

import numpy as np
import pytest

import opfor
from opfor.cgf.arena import Battles, open_arena
from opfor.cgf.controller import Handicap
from opfor.cgf.skirmish.adapters.first_shot import fires_in
from opfor.evolve.evaluation.battle_numbers import FIRST_FRESH_BATTLE
from opfor.evolve.ladder import rebalance
from opfor.evolve.ladder.rebalance import find_reinforcement
from opfor.evolve.ladder.trials import Trials
from opfor.evolve.ladder.verdict import require_lead
from opfor.evolve.progress import ignore
from tests.evolve.missions import write_defence
from tests.skirmishes import DUEL_RULES, group, write_scenario
from tests.support import browser_page, opfor_json, run_opfor


def fight(folder, ours=2, theirs=5, name="fight", **tables):
    groups = [
        group("opposing", "vulture", 400, count=ours),
        group("friendly", "zealot", count=theirs),
    ]
    usual = {"preset": "code", "controller": "kite-8v50", "rules": DUEL_RULES}
    return write_scenario(folder, name, **usual | {"groups": groups} | tables)


def test_a_run_gives_five_even_levels_that_keep_their_order(tmp_path):
    scenario = fight(tmp_path, name="<b>fight")
    opfor.evolve_controller(scenario, tmp_path / "run", optimiser="ga", generations=3)
    result = opfor_json("ladder", tmp_path / "run", "--battles", 300)

    files = [tmp_path / "run" / "ladder" / f"{number}.toml" for number in range(1, 6)]
    assert [level["controller"] for level in result["levels"]] == list(map(str, files))
    scores = [opfor.evaluate(scenario, file, battles=300, seed=9).score for file in files]
    assert scores == pytest.approx([each["score"]["value"] for each in result["levels"]], abs=0.05)
    steps = np.diff(scores)
    assert steps / steps.mean() == pytest.approx(1, abs=0.45)
    assert scores[-1] > opfor.evaluate(scenario, "chase", battles=300, seed=9).score

    novice, expert = (open_arena(scenario).controller(file).handicap for file in files[::4])
    assert expert == Handicap()
    assert novice.reaction_s > 0 and novice.aim < 1 and novice.rashness > 0
    assert opfor.explain(files[0]).scenarios == ["<b>fight"]

    with browser_page() as page:
        page.goto((tmp_path / "run" / "ladder" / "report.html").as_uri())
        assert page.inner_text("h1") == "Five levels for <b>fight"
        assert f"{100 * result['levels'][0]['score']['value']:.1f} %" in page.inner_text("#levels")
        assert page.locator("svg").is_visible()


def test_lower_levels_of_tactics_have_fewer_rules_and_worse_ground_and_still_fight(tmp_path):
    arena = open_arena(scenario := write_defence(tmp_path))
    ladder = opfor.make_ladder(tmp_path, scenario, "doctrine", allow_weak_expert=True)
    assert next(iter(ladder.baselines)) == ladder.baseline != "chase" and len(ladder.baselines) == 3
    steps = np.diff([level.score.value for level in ladder.levels])
    assert steps / steps.mean() == pytest.approx(1, abs=0.6)

    fresh = Battles.each(0, FIRST_FRESH_BATTLE + np.arange(ladder.battles))
    files = [tomllib.loads(level.controller.read_text()) for level in ladder.levels]
    for level, file in zip(ladder.levels[:-1], files, strict=False):
        sets = file["parameters"], *file["unit_types"].values()
        assert sum(len(each["rules"]) for each in sets) == level.rules < ladder.levels[-1].rules
        assert len(file.get("plan", [])) == level.groups_moved
        for entry in file.get("plan", []):
            assert math.dist(entry["place_m"], (-700, 0)) <= 1200
        outcomes = arena.play(arena.controller(level.controller), fresh)
        assert outcomes["score"].mean() == pytest.approx(level.score.value)
        assert level.firing_rate > 0.6 and level.rashness == 0
    assert [each.rules for each in ladder.levels] == sorted(each.rules for each in ladder.levels)
    assert ladder.levels[0].groups_moved > 0
    unhandicapped = replace(arena.controller(ladder.levels[0].controller), handicap=Handicap())
    assert arena.play(unhandicapped, fresh)["score"].mean() < ladder.levels[-1].score.value
    assert ladder.report.read_text().count('class="plan"') == 2


def test_a_run_finds_its_scenario_after_a_move_and_notices_a_change(tmp_path):
    (first := tmp_path / "first").mkdir()
    opfor.evolve_controller(fight(first), first / "run", optimiser="ga", generations=1)
    run = first.rename(tmp_path / "second") / "run"
    assert opfor.explain(run / "best.toml").scenarios == ["fight"]

    moved = shutil.move(run.parent / "fight.toml", tmp_path / "moved.toml")
    with pytest.raises(opfor.OpforError, match=r"fight\.toml: no such.*--scenario"):
        opfor.make_ladder(run)
    opfor.evolve_controller(moved, run, optimiser="ga", generations=1)  # resumes all the same
    assert json.loads((run / "run.json").read_text())["scenario_files"] == ["../../moved.toml"]

    fight(tmp_path, theirs=6, name="moved")
    with pytest.raises(opfor.OpforError, match=r"moved\.toml has changed.*--scenario"):
        opfor.make_ladder(run)
    assert "has changed" in opfor.explain(run / "best.toml").notes[0]
    assert opfor.make_ladder(run, moved, battles=100, allow_weak_expert=True).scenarios == ["moved"]


def test_only_unedited_levels_are_replaced_and_threads_change_nothing(tmp_path):
    scenario = fight(tmp_path)
    first = opfor.make_ladder(tmp_path, scenario, battles=100, jobs=1)
    assert opfor.make_ladder(tmp_path, scenario, battles=100, jobs=3) == first
    assert all(a.score.high < b.score.value for a, b in itertools.pairwise(first.levels))
    first.levels[2].controller.write_text("# mine")
    with pytest.raises(opfor.OpforError, match=r"3\.toml has been edited"):
        opfor.make_ladder(tmp_path, scenario, battles=100)
    assert first.levels[2].controller.read_text() == "# mine"
    assert opfor.make_ladder(tmp_path, scenario, battles=100, overwrite=True) == first


@pytest.mark.parametrize(
    ("ours", "theirs", "cause", "force"),
    [(30, 1, "too-easy", "friendly"), (1, 60, "too-hard", "opposing")],
)
def test_a_one_sided_scenario_gets_a_remedy_that_works(tmp_path, ours, theirs, cause, force):
    with pytest.raises(opfor.NoLadderError, match="too one-sided") as refusal:
        opfor.make_ladder(tmp_path, fight(tmp_path, ours, theirs), battles=50)
    assert refusal.value.cause == cause
    assert not (tmp_path / "ladder").exists()
    factor = int(re.search(f'count of each "{force}" group by (\\d+)', str(refusal.value))[1])
    assert (refusal.value.remedy.forces, refusal.value.remedy.factor) == ((force,), factor)
    counts = (ours, theirs * factor) if force == "friendly" else (ours * factor, theirs)
    mended = opfor.make_ladder(
        tmp_path, fight(tmp_path, *counts), battles=50, allow_weak_expert=True
    )
    assert mended.levels[-1].score.value - mended.levels[0].score.value > 0.15


def test_a_recorded_group_is_never_multiplied(tmp_path):
    recorded = group("friendly", "zealot", members=[{"name": "Z", "east_m": 0, "north_m": 0}])
    scenario = fight(tmp_path, groups=[group("opposing", "vulture", 400, count=30), recorded])
    with pytest.raises(opfor.NoLadderError, match=r'worst\. Raise the "friendly" unit') as refusal:
        opfor.make_ladder(tmp_path, scenario, battles=50)
    assert refusal.value.remedy is None


def test_a_remedy_is_found_where_the_expert_needed_no_tactics(tmp_path, monkeypatch):
    """This expert is chase, so only a controller evolved for the larger fight can lead."""
    monkeypatch.setattr(rebalance, "_BUDGET", 600)
    harness = opfor.Harness(fight(tmp_path, 2, 2))
    expert = Trials(harness, harness.arenas[0].controller("chase"), 0, 1, 50).of(Handicap())
    remedy = find_reinforcement(expert, True, True, ignore)
    assert remedy.best_score > remedy.baseline_score + 0.02


def test_an_expert_must_beat_chase_unless_that_is_waived(tmp_path):
    scenario = fight(tmp_path, 4, 5)
    with pytest.raises(opfor.NoLadderError, match="does not clearly beat chase"):
        opfor.make_ladder(tmp_path, scenario, "chase", battles=100)
    assert opfor.make_ladder(tmp_path, scenario, "chase", battles=100, allow_weak_expert=True)


def test_a_close_lead_is_settled_by_new_battles(tmp_path):
    harness = opfor.Harness(fight(tmp_path, 2, 8))
    chase, kite = (harness.arenas[0].controller(name) for name in ("chase", "kite-8v50"))
    baseline = Trials(harness, chase, 0, 1, 10).of(Handicap())
    lucky = baseline.outcomes.copy()
    lucky["score"][0, 0] += 0.1
    require_lead(replace(baseline, controller=kite, outcomes=lucky), baseline, "chase", ignore)
    with pytest.raises(opfor.NoLadderError, match="does not clearly beat chase"):
        require_lead(replace(baseline, outcomes=lucky), baseline, "chase", ignore)


def test_a_miss_counts_as_firing_and_forces_that_never_meet_do_not(tmp_path):
    misses = {"vulture": {"weapon": {"hit_probability": 0}}}
    arena, battles = open_arena(fight(tmp_path, unit_types=misses)), Battles.each(0, range(20))
    assert not arena.play(arena.controller(), battles)["damage_dealt"].any()
    assert fires_in(arena, arena.controller(), battles).all()

    blind = {name: {"detection_range_m": 50} for name in ("vulture", "zealot")}
    with pytest.raises(opfor.NoLadderError, match=r"fires in only 0\.0 %.*route_m"):
        opfor.make_ladder(tmp_path, fight(tmp_path, unit_types=blind), battles=50)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ([], "not the folder of a run"),
        (["--scenario", "asteroids"], "Only a skirmish has a ladder"),
        (["--scenario", "line", "--battles", 3], "from 50 to"),
    ],
)
def test_what_cannot_be_a_ladder_is_refused_in_one_line(tmp_path, more, message):
    finished = run_opfor("ladder", tmp_path / "none", *more)
    assert (finished.returncode, finished.stderr.count("\n")) == (1, 1)
    assert message in finished.stderr
    assert not (tmp_path / "none").exists()
