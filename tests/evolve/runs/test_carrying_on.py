"""A finished run meets a later command, a copy, or another version of opfor."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from opfor import Harness, OpforError, evolve_controller, explain, make_ladder
from opfor.evolve.optimisers import OPTIMISERS
from opfor.evolve.runs.carrying_on import stale_ladder_notes
from tests.skirmishes import write_duel
from tests.support import run_opfor


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    evolve_controller(write_duel(folder), folder / "run", generations=3)
    return folder


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy") / "run"


def evolve(run, **options):
    return evolve_controller(run.parent / "duel.toml", run, **options)


def contents(run):
    return {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}


def refuse(run, message, **options):
    before = contents(run)
    with pytest.raises(OpforError, match=message):
        evolve(run, **options)
    assert contents(run) == before


def as_of_another_version(run, change=lambda record: None):
    record = json.loads((run / "run.json").read_text()) | {"opfor": "0.0.1"}
    change(record)
    (run / "run.json").write_text(json.dumps(record))


def test_a_ladder_that_is_left_behind_is_named(run):
    make_ladder(run, battles=100, allow_weak_expert=True)
    assert evolve(run, generations=3).notes == explain(run / "ladder/2.toml").notes == []
    said = run_opfor("evolve", "duel.toml", "--out", "run", "--generations", 9, cwd=run.parent)
    assert "To make it again: opfor ladder run" in said.stderr
    assert "made from another controller" in explain(run / "ladder/2.toml").notes[0]


def test_a_ladder_is_left_behind_by_a_change_of_position_alone(tmp_path):
    tactics = 'controller = "tactics"\n[[plan]]\ngroup = "red"\norder = "defend"\nplace_m = [{}, 0]'
    (tmp_path / "ladder").mkdir()
    for name in ("best.toml", "ladder/5.toml"):
        (tmp_path / name).write_text(tactics.format(100))
    assert not stale_ladder_notes(tmp_path)
    (tmp_path / "best.toml").write_text(tactics.format(900))
    assert "made from another controller" in stale_ladder_notes(tmp_path)[0]


@pytest.mark.parametrize("shorter", [{"generations": 0}, {"budget": 150}])
def test_a_shorter_search_replaces_nothing_though_the_journal_is_gone(run, shorter):
    whole = contents(run)
    (run / "scores.jsonl").unlink()
    refuse(run, "holds a longer run", **shorter)
    evolve(run, generations=3)
    assert contents(run) == whole


def test_nor_does_it_in_a_run_whose_record_has_no_length(run):
    as_of_another_version(run, lambda record: record.pop("searched"))
    (run / "scores.jsonl").unlink()
    best = (run / "best.toml").read_text()
    for _ in range(2):
        with pytest.raises(OpforError, match="holds a longer run"):
            evolve(run, generations=0)
    assert (run / "best.toml").read_text() == best


def test_a_refusal_writes_nothing(run):
    before, moved = contents(run), shutil.copy(run.parent / "duel.toml", run.parent / "moved.toml")
    with pytest.raises(OpforError, match="holds a longer run"):
        evolve_controller(moved, run, generations=1)
    assert contents(run) == before
    refuse(run, "longer run|before the first generation", minutes=1e-5)
    with pytest.raises(OpforError, match="before the first generation"):
        evolve(new := run.with_name("new"), budget=1)
    assert evolve(new, generations=0, seed=1).generations == 0


def test_an_edited_report_is_refused(run):
    (run / "report.html").write_text("with my notes")
    refuse(run, r"report\.html has been edited", generations=4)


def test_a_copy_without_hidden_files_carries_on(run):
    make_ladder(run, battles=100, allow_weak_expert=True)
    copy = shutil.copytree(run, run.with_name("other"), ignore=shutil.ignore_patterns(".*"))
    make_ladder(copy, battles=100, allow_weak_expert=True, seed=1)
    assert evolve(copy, generations=4).generations == 4
    assert not list(copy.rglob("kept"))


def without_a_key(record):
    """As a version would have described it whose unit types had one key fewer."""
    del record["scenario 1"]["unit_types"]["zealot"]["mass_kg"]
    record["scenario 1"]["opponent"] = "a file with digest 0"
    record["scenarios"] = ["0"]


@pytest.mark.parametrize("change", [lambda record: None, without_a_key])
def test_another_versions_run_resumes_if_its_battles_give_their_scores(run, change):
    as_of_another_version(run, change)
    explained = explain(run / "best.toml")
    assert (explained.scenarios, explained.notes) == (["duel"], [])
    unbroken = evolve(run.with_name("unbroken"), generations=4)
    assert evolve(run, generations=4).controller.read_text() == unbroken.controller.read_text()


def test_under_another_model_it_is_kept_and_a_new_run_starts_from_its_best(run, monkeypatch):
    as_of_another_version(run)
    arena = type(Harness(run.parent / "duel.toml").arenas[0])
    play = arena.play
    monkeypatch.setattr(arena, "play", lambda it, who, each: play(it, who, replace(each, seed=7)))
    message = r"no longer give.*opfor 0\.0\.1.*--start-from .*run[/\\]best\.toml"
    refuse(run, message, generations=4)
    assert explain(run / "best.toml").scenarios == ["duel"]
    started = evolve(run.with_name("started"), generations=0, start_from=run / "best.toml")
    assert "--start-from best.toml" in started.controller.read_text()


def test_an_edited_scenario_is_still_noticed_after_an_upgrade(run):
    as_of_another_version(run)
    duel = run.parent / "duel.toml"
    duel.write_text(duel.read_text().replace("count = 5", "count = 6"))
    refuse(run, r"groups\[2\].count was 5 and is now 6", generations=4)
    assert "has changed" in explain(run / "best.toml").notes[0]
    (run / "scores.jsonl").unlink()
    refuse(run, r"groups\[2\].count was 5 and is now 6", generations=4)


@pytest.mark.parametrize(
    ("world", "name"),
    [(world, name) for world, names in OPTIMISERS.items() for name in names if name != "tactics"],
)
def test_every_search_for_numbers_begins_near_the_controller_that_it_starts_from(world, name):
    given = {"skirmish": "kite-8v50", "asteroids": "asteroids"}[world]  # and its controller
    harness = Harness(given)
    arena, space = harness.arenas[0], harness.search_space(given)
    start = arena.controller(given)
    spans = np.array([each.high - each.low for each in space.design.parameters])

    def distance(starts):
        optimiser = OPTIMISERS[world][name].for_scenario(arena.scenario, space, 0)
        if starts:
            optimiser.start_from(start)
        values = optimiser.ask().candidates.values
        if values.shape[2] != len(spans):  # a coarser table
            return 0.4
        return (abs(values - space.values_of(start)) / spans).mean(axis=(1, 2)).min()

    assert distance(starts=True) < 0.6 * distance(starts=False)
