"""Files that an earlier opfor wrote, which every later one must open. `write.py` made them."""

import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

import opfor
from opfor.bridge.lockstep.security import Key
from opfor.cgf.arena import open_arena
from opfor.evolve.ladder.make import LadderFolder
from opfor.evolve.runs.budget import budget_of_minutes
from opfor.evolve.runs.run_folder import RunFolder
from opfor.evolve.runs.scenario_record import recorded_scenarios
from opfor.scenarios.load import load_scenario
from opfor.scenarios.tracks import read_tracks
from tests.samples.write import REPRODUCTIONS

SAMPLES = Path(__file__).with_name("format-1")


@pytest.mark.parametrize("name", ["recording.pcap", "export.pcap"])
def test_a_recording(name):
    summary = opfor.summarise(SAMPLES / name)
    assert (summary["pdus"], summary["malformed"], summary["span_s"]) == (10, 0, 15)
    assert [entity["marking"] for entity in summary["entities"]] == ["U1", "U2"]


@pytest.mark.parametrize("name", ["acmi", "csv", "geojson", "kml", "shots-csv"])
def test_an_export_keeps_its_form(tmp_path, name):
    opfor.export(SAMPLES / "recording.pcap", tmp_path / "out", format=name)
    assert (tmp_path / "out").read_bytes() == (SAMPLES / f"export.{name}").read_bytes()


def test_a_scenario_keeps_all_that_it_says():
    path = SAMPLES / "scenario.toml"
    stored = tomllib.loads(path.read_text("utf-8"))
    for unit_type in stored["unit_types"].values():
        del unit_type["like"]  # which loading resolves
    assert says_all_of(load_scenario(path).settings.model_dump(mode="json"), stored)
    assert opfor.check_scenario(path).units == {
        "friendly": {"friendly-t-72b-tank": 1},
        "opposing": {"t-72b-tank": 1},
    }


def test_tracks_keep_every_point():
    tracks = read_tracks(load_scenario(SAMPLES / "scenario.toml"))
    with np.load(next(SAMPLES.glob("*.tracks.npz"))) as stored:
        assert list(tracks) == stored["names"].tolist()
        assert list(map(len, tracks.values())) == stored["lengths"].tolist()
        assert np.concatenate(list(tracks.values())).tolist() == stored["points"].tolist()
    ends = [
        (each["east_m"][-1], each["north_m"][-1], each["fires"].sum()) for each in tracks.values()
    ]
    assert pytest.approx((150, 0, 1), abs=0.1) in ends


@pytest.mark.parametrize(
    "name",
    [
        "skirmish-kite",
        "skirmish-fsm",
        "skirmish-table",
        "asteroids-fsm",
        "asteroids-table",
        "run/best",
        "papers-run/best",
        *(f"ladder/{level}" for level in range(1, 6)),
    ],
)
def test_a_controller_keeps_all_that_it_says(name):
    path = SAMPLES / f"{name}.toml"
    controller = open_arena("asteroids" if "asteroids" in name else "line").controller(path)
    stored, again = tomllib.loads(path.read_text("utf-8")), tomllib.loads(controller.to_toml())
    assert says_all_of(again, stored)


def says_all_of(table, earlier):
    """A later version may add keys."""
    if isinstance(earlier, list):
        return len(table) == len(earlier) and all(map(says_all_of, table, earlier))
    if not isinstance(earlier, dict):
        return table == earlier
    return all(says_all_of(table[key], value) for key, value in earlier.items())


def test_a_run_folder():
    run = RunFolder(SAMPLES / "run")
    (arena,) = recorded_scenarios(run.path / "run.json")
    assert arena.scenario.name == "scenario"
    assert run.require_unedited() == {run.path / "best.toml"}
    lines = (run.path / "scores.jsonl").read_bytes().splitlines()
    battles = sum(np.prod(np.shape(json.loads(line)["scores"])[:3]) for line in lines)
    with pytest.raises(opfor.OpforError, match=f"of {battles:,} battles so far"):
        run.journal().require_all_recalled()


@pytest.mark.parametrize("left_behind", ["", ".written"])
def test_a_run_carries_on_and_keeps_what_may_have_been_edited(tmp_path, left_behind):
    copy = shutil.copytree(SAMPLES, tmp_path / "copy", ignore=shutil.ignore_patterns(left_behind))
    before, run = SAMPLES / "papers-run", copy / "papers-run"
    (run / "report.html").write_text("with my notes")
    evolved = opfor.evolve_controller("kite-15v15", run, generations=2)
    assert (run / "scores.jsonl").read_bytes().startswith((before / "scores.jsonl").read_bytes())
    expected = {"with my notes"} | {(before / "best.toml").read_text() for _ in left_behind}
    assert {path.read_text() for path in (run / "kept").iterdir()} == expected
    assert (evolved.generations, len(evolved.notes)) == (2, len(expected))


def test_a_run_whose_scores_have_changed_is_kept_and_can_be_started_from(tmp_path):
    """Its units saw each other at once, and now they have to spot each other."""
    copy = shutil.copytree(SAMPLES, tmp_path / "copy")
    scenario, run = copy / "scenario.toml", copy / "run"
    with pytest.raises(opfor.OpforError, match=r"--start-from \S*best.toml"):
        opfor.evolve_controller(scenario, run, generations=2)
    assert all((run / f.name).read_bytes() == f.read_bytes() for f in (SAMPLES / "run").iterdir())
    options = {"start_from": run / "best.toml", "generations": 1}
    assert opfor.evolve_controller(scenario, copy / "next", **options).generations == 1


def test_a_budget_of_minutes_is_not_timed_again():
    stored = json.loads((SAMPLES / "run/budget.json").read_bytes())
    budget = budget_of_minutes(None, 2 * stored["minutes"], RunFolder(SAMPLES / "run"), None)
    assert budget == round(2 * stored["battles"])


@pytest.mark.parametrize("paper", REPRODUCTIONS)
def test_a_reproduction_gives_its_report_from_the_stored_results(tmp_path, paper):
    reproduce, size = REPRODUCTIONS[paper]
    folder = tmp_path / "results"
    shutil.unpack_archive(SAMPLES / f"reproduce-{paper}.zip", folder)
    stored = {file: file.stat().st_mtime_ns for file in folder.glob("results/*/*")}
    assert len(reproduce(folder, size=size).claims) > 10
    assert {file: file.stat().st_mtime_ns for file in folder.glob("results/*/*")} == stored


def test_a_ladder():
    levels = [f"{number}.toml" for number in range(1, 6)]
    assert len(LadderFolder(SAMPLES / "ladder").require_unedited()) == 5
    assert recorded_scenarios(SAMPLES / "ladder/ladder.json")[0].scenario.name == "kite-15v15"
    arena = open_arena("kite-15v15")
    novice, *_, expert = (arena.controller(SAMPLES / "ladder" / name) for name in levels)
    assert novice.handicap.aim < expert.handicap.aim == 1
    assert novice.values.tolist() == expert.values.tolist()


def test_a_key():
    path = SAMPLES / "not-secret.key"
    assert Key.read(path).admits(json.loads(path.read_bytes())["public"].encode())
