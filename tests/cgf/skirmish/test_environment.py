import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

from opfor.cgf.skirmish.environment import SkirmishEnv
from opfor.errors import OpforError
from opfor.evolve.evaluation.evaluate import evaluate
from tests.cgf.skirmish.exercises import order
from tests.cgf.skirmish.fights import RIDGE, blue, red, write_fight
from tests.skirmishes import group, write_scenario

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # how PettingZoo reports some faults

HOLD = [0, 0, 0]


def shooting_range(folder, *targets_m, shooter="land", duration_s=60, sensing="dis"):
    """One agent at the origin, and unarmed trucks that two hits destroy. A cell is 100 m."""
    scenario = write_scenario(
        folder,
        rules={"duration_s": duration_s, "influence_cell_m": 100, "sensing": sensing},
        unit_types={
            "truck": {"domain": "land"},
            "land": {"detection_range_m": 2800, "weapon": {"hit_probability": 1, "reload_s": 1}},
        },
        groups=[group("opposing", shooter), *(group("friendly", "truck", *p) for p in targets_m)],
    )
    return SkirmishEnv(scenario, ticks_per_step=10, neighbours=4)


def test_pettingzoos_own_tests_pass():
    parallel_api_test(SkirmishEnv("kite-15v15", ticks_per_step=30), num_cycles=200)
    parallel_seed_test(lambda: SkirmishEnv("helicopter-raid"), num_cycles=10)


def test_the_manuals_example_beats_chase(capsys, tmp_path):
    page = (Path(__file__).parents[3] / "docs/how-to/own-agents.md").read_text()
    (tmp_path / "example.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    runpy.run_path(str(tmp_path / "example.py"))
    assert float(capsys.readouterr().out) > evaluate("kite-15v15", "chase", battles=5).score + 0.1


def test_an_agent_sees_the_nearest_within_its_detection_range(tmp_path):
    env = shooting_range(tmp_path, (0, -2500), (2900, 0), (300, 400), sensing="full")
    seen = env.reset(seed=0)[0]["land_1"]
    assert seen in env.observation_space("land_1")
    assert seen[:10] == pytest.approx([1, 0, 1, 20, 0.15, 0, 0, 1, 0.5, 0.5])
    assert seen[12:23] == pytest.approx([1, 1, 1, 5, 3, 4, 0, 0, 0, 0, 0])
    assert seen[23:34] == pytest.approx([1, 0, 1, 25, 0, -25, 0, 0, 0, 0, 0])
    assert not seen[34:].any()


def behind_a_ridge(folder, *groups):
    """An agent, a lorry that the ridge hides from it, and whoever else."""
    groups, orders = (red("t72"), blue("lorry", 1500), *groups), [order("hold", "friendly")]
    env = SkirmishEnv(write_fight(folder, *groups, relief=RIDGE, orders=orders), ticks_per_step=10)
    env.reset(seed=0)
    return env


def test_an_agent_observes_only_what_it_sees_or_is_told(tmp_path):
    alone = behind_a_ridge(tmp_path)
    assert not any(alone.step({})[0]["t72_1"][12:67].any() for _ in range(60))
    helped = behind_a_ridge(tmp_path, red("t72", 800))
    steps = [helped.step({})[0] for _ in range(60)]
    told_s, seen_s = (np.argmax([each[agent][12] for each in steps]) for agent in helped.agents)
    assert told_s - seen_s == 5


def test_an_agent_cannot_shoot_through_a_hill_at_what_a_friend_sees(tmp_path):
    env = behind_a_ridge(tmp_path, red("t72", 800))
    assert not any(env.step({"t72_1": [0, 1, 0]})[1]["t72_1"] for _ in range(60))
    assert any(env.step({"t72_3": [0, 1, 0]})[1]["t72_3"] for _ in range(60))


def test_an_agent_shoots_whom_it_is_told_and_earns_the_score(tmp_path):
    env = shooting_range(tmp_path, (0, 500), (0, 900))
    start = env.reset(seed=0)[1]["land_1"]["score"]
    assert env.step({})[1] == env.step({"land_1": [0, 4, 0]})[1] == {"land_1": 0}
    seen, rewards, *_ = env.step({"land_1": [0, 2, 0]})
    assert seen["land_1"][[14, 25]].tolist() == [1, 0.25]  # DIS shows half health as moderate
    total = rewards["land_1"]
    while env.agents:
        _, rewards, terminations, truncations, infos = env.step({"land_1": [0, 1, 0]})
        total += rewards["land_1"]
    assert (terminations, truncations) == ({"land_1": True}, {"land_1": False})
    assert infos["land_1"] == {"score": 1, "won": True}
    assert total == pytest.approx(1 - start)


def test_an_agent_flies_where_it_is_told_until_time_is_up(tmp_path):
    env = shooting_range(tmp_path, (0, 500), shooter="air", duration_s=9.5)
    before = env.reset(seed=0)[0]["air_1"]
    for _ in range(10):
        seen, _, terminations, truncations, _ = env.step({"air_1": [3, 0, 1]})
    assert seen["air_1"][[6, 7, 11]] == pytest.approx([1, 0, 0], abs=1e-6)
    assert seen["air_1"][18] - before[18] == pytest.approx(-0.95)
    assert (terminations, truncations, env.agents) == ({"air_1": False}, {"air_1": True}, [])


def test_resets_run_through_a_seeds_battles():
    env = SkirmishEnv("kite-15v15")

    def starts(seed):
        return [env.reset(seed=each)[0]["vulture_1"].tolist() for each in (seed, None, None)]

    first = starts(4)
    assert first == starts(4)
    assert first[0] != first[1] != first[2] != starts(5)[2]


def test_the_opponent_is_the_one_named():
    def ending(opponent):
        env = SkirmishEnv("kite-15v15", opponent, ticks_per_step=300)
        env.reset(seed=0)
        return np.array(list(env.step({})[0].values()))

    assert np.array_equal(ending(None), ending("chase"))
    assert not np.array_equal(ending("fsm"), ending("chase"))


def test_mistakes_are_named(tmp_path):
    env = shooting_range(tmp_path, (0, 500))
    with pytest.raises(OpforError, match="reset"):
        env.step({})
    env.reset()
    for action in ([9, 0, 0], [0, -1, 0], [0.5, 0, 0], 3):
        with pytest.raises(OpforError, match=r"land_1: .* is not in MultiDiscrete"):
            env.step({"land_1": action})
    with pytest.raises(OpforError, match="possible_agents"):
        env.step({"truck_2": HOLD})
    with pytest.raises(OpforError, match="not a skirmish"):
        SkirmishEnv("asteroids")
    with pytest.raises(OpforError, match="must hold an enemy"):
        shooting_range(tmp_path)


def test_a_missing_extra_says_what_to_install():
    code = "import sys; sys.modules['pettingzoo'] = None; import opfor.cgf.skirmish.environment"
    failed = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=False
    )
    assert "pip install '.[pettingzoo]'" in failed.stderr.splitlines()[-1]
