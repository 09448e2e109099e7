"""The search for rules and positions."""

import json
import os
import signal
import sys
import tomllib

import numpy as np
import pytest

from opfor.cgf.arena import Battles, open_arena
from opfor.cgf.skirmish.tactics.sentences import rule_of, sentence_of
from opfor.cgf.skirmish.tactics.terms import MOST_RULES
from opfor.evolve.evaluation.harness import Harness
from opfor.evolve.genomes.rule_edits import RuleEditor, packed
from opfor.evolve.genomes.tactics_edits import IMITATIONS
from opfor.evolve.optimisers.pruning import pruned
from opfor.evolve.optimisers.racing import play_rounds
from opfor.evolve.optimisers.tactics import TacticsSearch
from opfor.evolve.runs.run import evolve_controller
from opfor.evolve.runs.search import search
from tests.cgf.skirmish.tactics.drills import write_tactics
from tests.cgf.skirmish.tactics.missions import write_mission
from tests.clusters import Dask
from tests.evolve.runs.test_survival import contents, exit_code_of

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
BRIEFLY = {"generations": 3, "jobs": 1}


@pytest.fixture(scope="module")
def mission(tmp_path_factory):
    return write_mission(tmp_path_factory.mktemp("mission"))


@pytest.fixture(scope="module")
def brief_run(mission):
    evolve_controller(mission, mission.parent / "brief", **BRIEFLY)
    return mission.parent / "brief"


def searched(mission, start=None, **limits):
    harness = Harness(mission, 1)
    space, arena = harness.search_space(None), harness.arenas[0]
    searcher = TacticsSearch(space, 0)
    searcher.survey(harness.arenas)
    if start:
        searcher.start_from(arena.fitted(arena.controller(start), space.design, space.unit_types))
    return search(harness, searcher, 0, **limits).controller


def rules_in(text):
    document = tomllib.loads(text)
    return [t["rules"] for t in (document["parameters"], *document.get("unit_types", {}).values())]


def test_the_winner_beats_its_start_and_its_file_plays_the_same_bits(mission, tmp_path):
    winner, arena = searched(mission, budget=1500), open_arena(mission)
    (tmp_path / "best.toml").write_text(winner.to_toml())
    won, read, start = (
        arena.play(each, Battles.each(9, range(100)))
        for each in (winner, *map(arena.controller, (tmp_path / "best.toml", "doctrine")))
    )
    assert read.tolist() == won.tolist()
    leads = won["score"] - start["score"]
    assert leads.mean() > 3 * leads.std() / np.sqrt(len(leads))


@pytest.mark.parametrize("gain", [0, 0.1])
def test_a_tie_goes_to_the_hand_written_start_unless_the_search_has_gained(mission, gain):
    harness = Harness(mission, 1)
    searcher = TacticsSearch(harness.search_space(None), 0)
    searcher.survey(harness.arenas)
    for generation in range(5):
        proposal = searcher.ask()
        if not generation:
            doctrine = proposal.candidates.values[0].copy()
        shape = len(proposal.candidates), 1, len(proposal.battles)
        searcher.tell(np.full(shape, 0.5 + gain * generation))
    assert np.array_equal(searcher.finalists()[0].values[0], doctrine) == (not gain)


def test_no_edit_makes_more_than_eight_rules_or_one_that_the_type_cannot_use():
    editor, rules, counts = RuleEditor(np.random.default_rng(0), ["land"]), packed([]), set()
    for _ in range(500):
        rules = editor.retuned(editor.restructured(rules))
        counts.add(rules.any(axis=1).sum())
        assert np.array_equal(editor.usable(rules), rules)
    assert max(counts) == MOST_RULES == 8


def test_a_rule_that_never_acts_is_pruned(mission, tmp_path):
    idle = "when 3600 s have passed then back off 1000 m"
    winner = searched(mission, write_tactics(tmp_path, [idle]), budget=2000)
    assert not any(idle in rules for rules in rules_in(winner.to_toml()))


def test_pruning_keeps_the_rule_that_the_score_needs_and_drops_those_round_it(mission, tmp_path):
    needed = "when a target is within 100 % of its range then halt"
    idle, ruinous = (
        "when 3600 s have passed then back off 50 m",
        "always hold fire until 0 % of its range",
    )
    start = open_arena(mission).controller(write_tactics(tmp_path, [idle, needed, ruinous]))

    def play(proposal):
        rules = rules_in(proposal.candidates.pick(0).to_toml())[0]
        luck = np.random.default_rng(len(rules)).normal(0, 0.1, (1, 1, len(proposal.battles)))
        return 0.3 * (needed in rules) - 0.2 * (ruinous in rules) + luck * (needed not in rules)

    assert rules_in(play_rounds(pruned(start, 0, 200), play).to_toml())[0] == [needed]


def test_a_rule_that_an_earlier_one_leaves_no_say_is_never_kept():
    sentences = [
        "always share out targets",
        "when health is below 50 % then pick the most valuable target",
        "always back off 100 m",
        "always back off 300 m",
        "always halt",
        "always close to 50 % of its range",
        "always call for fire",
    ]
    editor = RuleEditor(np.random.default_rng(0), ["land", "artillery in the force"])
    kept = editor.usable(packed([rule_of(each) for each in sentences]))
    assert [sentence_of(each) for each in kept if each.any()] == sentences[::2]


@pytest.mark.posix
def test_a_run_killed_in_mid_search_ends_as_the_unbroken_one(mission, brief_run, tmp_path):
    def die_with_some_scores(event, _):
        journal = tmp_path / "scores.jsonl"
        if event == "open" and journal.exists() and journal.stat().st_size > half:
            os.kill(os.getpid(), signal.SIGKILL)

    def run_until_killed():
        sys.addaudithook(die_with_some_scores)
        evolve_controller(mission, tmp_path, **BRIEFLY)

    half = (brief_run / "scores.jsonl").stat().st_size / 2
    assert exit_code_of(run_until_killed) == -signal.SIGKILL
    assert (tmp_path / "scores.jsonl").stat().st_size < 2 * half
    evolve_controller(mission, tmp_path, **BRIEFLY)
    assert contents(tmp_path)["best.toml"] == contents(brief_run)["best.toml"]
    assert contents(tmp_path)["scores.jsonl"] == contents(brief_run)["scores.jsonl"]


def test_a_worker_that_lacks_the_raster_gives_the_same_run(brief_run, tmp_path):
    mission, elsewhere = write_mission(tmp_path), tmp_path / "worker"
    elsewhere.mkdir()

    def take_the_raster_away(_):
        (tmp_path / "ridge.tif").unlink(missing_ok=True)

    with Dask(elsewhere) as cluster:
        cluster.add_worker()
        options = {"cluster": cluster.address, "watcher": take_the_raster_away}
        evolve_controller(mission, tmp_path / "run", **BRIEFLY, **options)
    assert not (tmp_path / "ridge.tif").exists()
    assert contents(tmp_path / "run")["scores.jsonl"] == contents(brief_run)["scores.jsonl"]


def test_a_search_starts_from_a_files_rules_and_plan(mission, tmp_path):
    plan = [{"group": "RED", "order": "defend", "place_m": [-777, 111], "watch_m": [0, 0]}]
    start = write_tactics(tmp_path, ["always back off 325 m"], plan)
    evolved = evolve_controller(mission, tmp_path / "run", start_from=start, generations=0)
    text = evolved.controller.read_text()
    assert rules_in(text) == [["always back off 325 m"]] * 2
    assert tomllib.loads(text)["plan"][0]["place_m"] == [-777, 111]


def test_a_stored_run_of_another_design_keeps_it(mission, tmp_path):
    evolve_controller(mission, tmp_path, like="kite", generations=0)
    assert evolve_controller(mission, tmp_path, generations=1).generations == 1
    assert tomllib.loads((tmp_path / "best.toml").read_text())["controller"] == "kite"
    assert json.loads((tmp_path / "run.json").read_text())["optimiser"] == "cma"


@pytest.mark.parametrize("name", IMITATIONS)
def test_an_imitation_scores_about_as_its_original_does(name, tmp_path):
    arena, battles = open_arena("convoy-attack"), Battles.each(1, range(8))
    original, imitation = (
        arena.play(arena.controller(each), battles)["score"].mean()
        for each in (name, write_tactics(tmp_path, IMITATIONS[name]))
    )
    assert imitation == pytest.approx(original, abs=0.15)
