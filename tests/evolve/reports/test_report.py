import json

import pytest
from playwright.sync_api import expect

from opfor.cgf.arena import Battles, open_arena
from opfor.cgf.skirmish.scoring import OBJECTIVES
from opfor.cgf.skirmish.terms import terms_of
from opfor.evolve.evaluation.intervals import Estimate, show_gain
from opfor.evolve.explain.explanation import explain
from opfor.evolve.runs.run import evolve_controller
from opfor.scenarios.schema.orders import Objective
from opfor.viewer.playback import HIT
from tests.evolve.missions import write_defence
from tests.support import browser_page, run_opfor

expect.set_options(timeout=60_000)


def test_the_report_stands_alone_explains_itself_and_plays_a_battle(tmp_path, duel):
    result = evolve_controller(duel, tmp_path / "run", generations=2)
    with browser_page() as page:
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(result.report.as_uri())
        assert page.inner_text("h1").endswith(duel.stem)
        assert f"{100 * result.held_out_score:.1f} %" in page.inner_text("#scores")
        gain = 100 * (result.held_out_score - result.baseline_score)
        assert f"The difference is {gain:+.1f} points" in page.inner_text("body")
        assert {"Score", "Win", "chase"} <= {*page.locator("#terms dt").all_inner_texts()}
        assert "chase the closest enemy" in page.inner_text("#terms")
        sentences = [each for its in explain(result.controller).sentences.values() for each in its]
        assert page.locator("#tactics li").all_text_contents() == sentences
        assert page.locator("svg").count() == 1

        viewer = page.frame_locator(".battle")
        viewer.locator("#play").scroll_into_view_if_needed()
        expect(viewer.locator("#forces .opposing")).to_contain_text("opposing (evolved)")
        expect(viewer.locator("#facts")).to_contain_text("The opposing force is to destroy")
        first_frame = viewer.locator("canvas").screenshot()
        viewer.locator("#speed").select_option("100")
        viewer.locator("#play").click()
        length = viewer.locator("#elapsed").inner_text().partition(" / ")[2]
        expect(viewer.locator("#elapsed")).to_have_text(f"{length} / {length}")
        expect(viewer.locator("#facts")).to_contain_text(f"At {length} ")
        assert viewer.locator("canvas").screenshot() != first_frame
    fetched = [url for url in requests if not url.startswith("data:")]
    assert (fetched, errors) == ([result.report.as_uri()], [])
    assert json.loads((tmp_path / "run" / "run.json").read_text())["format"] == 1


def test_the_best_hand_written_controller_is_named_and_each_approach_is_scored(tmp_path):
    approaches = [write_defence(tmp_path, name, at) for name, at in (("east", 0), ("north", 900))]
    printed = run_opfor("evolve", *approaches, "--out", tmp_path / "run", "--generations", 0).stdout
    result = evolve_controller(approaches, tmp_path / "run", generations=0)
    assert list(result.baselines) == ["doctrine", "standoff", "chase"]
    assert result.baseline_score == max(result.baselines.values()) > result.baselines["chase"]
    with browser_page() as page:
        page.goto(result.report.as_uri())
        assert f"hand-written controllers is {result.baseline}." in page.inner_text("body")
        rows = page.locator("#scores tr").all_inner_texts()[2:]
        for row, (name, score) in zip(rows, result.baselines.items(), strict=True):
            assert row.split()[:2] == [name, f"{100 * score:.1f}"]
        assert page.locator(".plan").count() == 2
        meanings = page.locator("#terms dd", has_text="hand-written").all_inner_texts()
        assert len({*meanings}) == 3
        rows = page.locator("#scenarios tr").all_inner_texts()[1:]
        for row, each in zip(rows, result.by_scenario, strict=True):
            scores = [f"{100 * s:.1f} %" for s in (each.held_out_score, *each.baselines.values())]
            assert row.split("\t")[:5] == [each.scenario, *scores]
            assert f"In {each.scenario} it scores {scores[0]}, and " in printed


def test_a_playback_is_the_battle_that_was_scored():
    arena = open_arena("armoured-ambush")
    (outcome,) = arena.play(arena.controller(), Battles.each(3, [5]))
    playback = arena.playback(arena.controller(), 3, 5)
    assert playback.duration_s == pytest.approx(outcome["ticks"] * 0.25)
    assert ("a win" in playback.facts["Ending"]) == outcome["won"]
    lost = [playback.units[kill.victim].side for kill in playback.kills]
    assert len(lost) > 5
    counts = f"{lost.count('opposing')} of 10 opposing and {lost.count('friendly')} of 16 friendly"
    assert counts in playback.facts["Ending"]
    for time_s, victim, shot in playback.kills:
        assert playback.shots[["target", "result"]][shot].tolist() == (victim, HIT)
        assert 0 < time_s - playback.shots["landed_s"][shot] < 1


@pytest.mark.parametrize("kind", OBJECTIVES)
def test_every_objective_has_its_terms(kind):
    assert all(terms_of(Objective.model_construct(kind=kind, protects=["trucks"])))


def test_a_difference_is_in_points():
    assert show_gain(Estimate(0.04, -0.015, 0.095)) == "+4.0 points (-1.5 to +9.5)"
    assert show_gain(Estimate(-1200, -1200, -1200), is_share=False) == "-1,200 points"
