"""Tactics and plans give one battle for one seed, however it is played."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from opfor.cgf.arena import Battles, open_arena
from opfor.cgf.drivers.live.inject import inject
from opfor.cgf.skirmish.tactics.sentences import sentence_of
from opfor.evolve.evaluation.evaluate import evaluate
from opfor.evolve.genomes.rule_edits import RuleEditor, packed
from opfor.jit.lanes import LANES
from tests.cgf.skirmish.fights import write_combined_arms
from tests.cgf.skirmish.tactics.drills import write_tactics
from tests.cgf.skirmish.tactics.missions import write_mission
from tests.cgf.skirmish.test_same_bits import STATE, combined_arms, stepped
from tests.federates import built_in
from tests.support import free_port

EVERYTHING = "land", "any aircraft", "smoke", "artillery in the force"


def random_tactics(folder, seed):
    editor, rules = RuleEditor(np.random.default_rng(seed), EVERYTHING), packed([])
    for _ in range(30):
        rules = editor.restructured(rules)
    return write_tactics(folder, [sentence_of(each) for each in rules if each.any()])


def write_melee(folder, sensing="dis"):
    rules = {"step_s": 0.25, "duration_s": 90, "sensing": sensing}
    return write_combined_arms(folder, 1, 3, True, opponent="doctrine", rules=rules)


@pytest.mark.parametrize("sensing", ["dis", "full"])
def test_packed_in_a_batch_and_stepped(tmp_path, sensing):
    arena, battles = open_arena(write_melee(tmp_path, sensing)), Battles.each(2, range(2))
    for seed in range(8):
        tactics = arena.controller(random_tactics(tmp_path, seed))
        packed = arena.play(tactics, battles)
        assert packed["damage_taken"].min() > 0.1
        assert stepped(arena, tactics, battles)[STATE].tolist() == packed[STATE].tolist()
        assert arena.play(tactics, battles[1:]).tolist() == packed[1:].tolist()


@pytest.mark.parametrize("sensing", ["dis", "full"])
def test_live_and_in_lockstep(tmp_path, sensing):
    path = write_mission(tmp_path, sensing=sensing)
    live = {"dis": f"udp://127.0.0.1:{free_port()}", "until_decided": True, "speed": 1000}
    played = inject(path, controller="doctrine", force="all", **live)
    assert played.digest == evaluate(path, "doctrine", battles=1).digest
    alone = evaluate(path, "doctrine", battles=2)
    assert alone.score > 0
    with built_in(path) as served:
        assert evaluate(path, "doctrine", battles=2, federates=served.url) == alone


IN_LANES = """
import json, sys
from opfor.jit import lanes
lanes.LANES, lanes.HAS_AVX512 = int(sys.argv[1]), False
from opfor.evolve.evaluation.evaluate import evaluate
print(*(evaluate(*case, battles=8, jobs=1).digest for case in json.loads(sys.argv[2])))
"""


def test_the_plainest_processor_and_the_other_width_of_vector_give_the_same_bits(tmp_path):
    """One process does it all, because it must compile everything afresh."""
    tactics, cases = random_tactics(tmp_path, 0), [("kite-8v50", None), ("line", None)]
    cases += [(write_mission(tmp_path), tactics), (write_melee(tmp_path), tactics)]
    (tmp_path / "kiting").mkdir()
    cases += [(combined_arms(tmp_path / "kiting", 0).scenario.file.path, None)]
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "XDG_CACHE_HOME": str(tmp_path)}
    command = [sys.executable, "-c", IN_LANES, str(24 - LANES), json.dumps(cases, default=str)]
    digests = subprocess.check_output(command, env=os.environ | plain, text=True).split()
    assert digests == [evaluate(*case, battles=8).digest for case in cases]
