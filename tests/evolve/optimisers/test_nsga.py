import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opfor.cgf.skirmish.controllers import kite
from opfor.errors import OpforError
from opfor.evolve.evaluation.battle_numbers import FIRST_TEST_BATTLE
from opfor.evolve.evaluation.evaluate import evaluate
from opfor.evolve.evaluation.front import MOST_MEMBERS, spread_along_front
from opfor.evolve.evaluation.harness import Harness
from opfor.evolve.genomes.search_space import SearchSpace
from opfor.evolve.optimisers.nsga import Nsga2
from opfor.evolve.runs.run import evolve_controller
from tests.skirmishes import group, write_duel
from tests.support import browser_page, opfor_json

sorting = pytest.importorskip("pymoo.util.nds.non_dominated_sorting")

OUTNUMBERED = [group("opposing", "vulture", 400, count=3), group("friendly", "vulture", count=4)]


def test_it_spreads_along_a_known_front():
    """Boldness buys damage with losses, and waste only adds to the losses."""
    search = Nsga2(SearchSpace(kite.DESIGN, ("",)), seed=1)

    def boldness_and_waste(candidates):
        shares = candidates.values[:, 0] / [each.high for each in kite.PARAMETERS]
        return shares[:, 2], shares[:, 6:9].mean(axis=1)

    for _ in range(40):
        bold, waste = boldness_and_waste(search.ask().candidates)
        search.tell(np.stack([bold - waste, bold, bold**2 + waste], axis=-1)[:, None, None])
    bold, waste = boldness_and_waste(search.population())
    assert np.median(waste) < 0.03
    assert np.diff(np.sort([0, *bold, 1])).max() < 0.15


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 4)), min_size=1, max_size=60))
def test_the_members_kept_are_on_pymoos_front_and_span_it(points):
    dealt, extra = np.array(points, float).T
    costs = np.stack([-dealt, dealt + extra], axis=1)
    front = sorted({*map(tuple, costs[sorting.NonDominatedSorting().do(costs)[0]])}, reverse=True)
    kept = [*map(tuple, costs[spread_along_front(dealt, dealt + extra)])]
    assert kept == [each for each in front if each in kept]
    assert (kept[0], kept[-1]) == (front[0], front[-1])
    assert len(kept) <= MOST_MEMBERS
    assert kept == front or len(front) > MOST_MEMBERS


def test_the_front_is_written_reported_and_replaced_when_the_run_carries_on(tmp_path):
    scenario, out = write_duel(tmp_path, groups=OUTNUMBERED), tmp_path / "run"
    evolve_controller(scenario, out, optimiser="nsga2", generations=0)
    result = opfor_json("evolve", scenario, "--optimiser", "nsga2", "--budget", 1500, "--out", out)
    front, harness = result["front"], Harness(scenario, 1)
    assert [Path(each["controller"]) for each in front] == sorted((out / "front").iterdir())
    for measure in ("damage_dealt", "losses"):
        assert front[0][measure]["high"] < front[-1][measure]["low"]
    assert front[0]["damage_dealt"]["value"] > 0
    boldest = harness.arenas[0].controller(front[-1]["controller"])
    outcomes = harness.play(boldest, 0, FIRST_TEST_BATTLE + np.arange(200))
    assert outcomes["damage_taken"].mean() == pytest.approx(front[-1]["losses"]["value"])

    with browser_page() as page:
        page.goto((out / "report.html").as_uri())
        assert page.locator("svg").count() == 2
        rows = page.locator("#front tr").all_inner_texts()[1:]
    for row, member in zip(rows, front, strict=True):
        assert f"{100 * member['losses']['value']:.1f} %" in row.split("\t")[2]

    (out / "front/1.toml").write_text("# mine")
    with pytest.raises(OpforError, match=r"1\.toml has been edited"):
        evolve_controller(scenario, out, optimiser="nsga2", budget=2000)


def test_the_guides_outside_optimiser_finds_a_good_controller(tmp_path, monkeypatch):
    guide = (Path(__file__).parents[3] / "docs/how-to/own-agents.md").read_text()
    monkeypatch.chdir(tmp_path)
    section = guide.partition("## Use another optimiser")[2]
    Path("example.py").write_text(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1])
    runpy.run_path("example.py")
    mine, chase = (
        evaluate("kite-15v15", each, battles=20, seed=1) for each in ("found.toml", "chase")
    )
    assert mine.score_interval[0] > chase.score_interval[1]
