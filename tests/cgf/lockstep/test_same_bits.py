"""The built-in simulator, served by another process, gives what it gives in ours."""

import json
import sys
import textwrap
from contextlib import ExitStack

import numpy as np
import pytest

from opfor.bridge.lockstep.peer import Federates
from opfor.cgf.drivers.live.inject import inject
from opfor.cgf.drivers.lockstep.check import check_federate
from opfor.cgf.drivers.lockstep.pool import open_pool
from opfor.errors import OpforError
from opfor.evolve.evaluation.evaluate import evaluate
from opfor.evolve.evaluation.harness import Harness
from opfor.evolve.runs.run import evolve_controller
from opfor.scenarios.catalogue import SCENARIOS
from tests.federates import ANY_PORT, COMBINED_ARMS, EXAMPLES, built_in, serving
from tests.support import free_port, opfor_json

TANKS = SCENARIOS.folder.parent / "template.toml"  # limited rounds, misses, DIS's sensing
EVERY = ["kite-15v15", TANKS, COMBINED_ARMS]


@pytest.fixture(scope="module")
def urls():
    roles = {
        "all": ["--batch", 3],
        "replica": ["--batch", 1],
        "friendly": ["--force", "friendly", "--batch", 4],
        "opposing": ["--force", "opposing"],
    }
    with ExitStack() as stack:
        yield {r: stack.enter_context(built_in(*EVERY, *flags)).url for r, flags in roles.items()}


@pytest.mark.parametrize("roles", ["all", "all replica", "friendly", "friendly opposing"])
def test_scores_and_final_states(roles, urls):
    federates = Federates([urls[role] for role in roles.split()])
    alone = evaluate(EVERY, "kite", battles=5, seed=4)
    assert evaluate(EVERY, "kite", battles=5, seed=4, federates=federates) == alone
    assert 0 < alone.score < 1


def test_the_commands(urls):
    evaluating = ["evaluate", "kite-15v15", "--battles", 2]
    assert opfor_json(*evaluating, "--federate", urls["all"]) == opfor_json(*evaluating)
    assert opfor_json("federate", "check", urls["friendly"])["passed"]


def test_asteroids(tmp_path):
    scenario = tmp_path / "short.toml"
    scenario.write_text('format = 1\nworld = "asteroids"\ncontroller = "fsm"\nduration_s = 20\n')
    with built_in(scenario, "--batch", 2) as served:
        for pilot in "fsm", "little", "asteroids":
            alone = evaluate(scenario, pilot, battles=3)
            assert evaluate(scenario, pilot, battles=3, federates=served.url) == alone
            assert alone.score > 0
        harness = Harness(scenario)
        for design in "fsm", "little":  # a batch holds different controllers
            space = harness.search_space(design)
            rivals = space.at(np.random.default_rng(0).random((5, space.dimensions)))
            harness.federates, alone = None, Harness(scenario).play(rivals, 0, [1])
            with open_pool(served.url) as harness.federates:
                assert (harness.play(rivals, 0, [1]) == alone).all()
            assert len(set(alone["digest"].flat)) > 2
        live = {"dis": f"udp://127.0.0.1:{free_port()}", "until_decided": True, "speed": 1000}
        played = inject(scenario, **live, federates=served.url)
        assert played.digest == evaluate(scenario, battles=1).digest


def test_a_run_is_the_same_but_is_recorded_as_a_federates(tmp_path):
    scenario = tmp_path / "brief.toml"
    text = SCENARIOS.find("kite-15v15").read_text()
    scenario.write_text(text.replace("[rules]", "[rules]\nduration_s = 25"))
    options = {"optimiser": "ga", "generations": 1}
    alone = evolve_controller(scenario, tmp_path / "alone", **options)
    with built_in(scenario) as served:
        run = evolve_controller(scenario, tmp_path / "run", **options, federates=served.url)
        with pytest.raises(OpforError, match="simulator was built-in and is now opfor"):
            evolve_controller(scenario, tmp_path / "alone", **options, federates=served.url)
    assert (run.best_score, run.held_out_score) == (alone.best_score, alone.held_out_score)
    assert json.loads((tmp_path / "run/run.json").read_text())["simulator"] == "opfor (30 units)"
    assert 'class="battle"' in alone.report.read_text()
    assert 'class="battle"' not in run.report.read_text()


@pytest.mark.parametrize("role", ["all", "friendly"])
@pytest.mark.parametrize("scenario", ["kite-15v15", COMBINED_ARMS], ids=["plain", "weapons"])
def test_the_bridge_plays_the_offline_battle(scenario, role, urls):
    live = {"dis": f"udp://127.0.0.1:{free_port()}", "until_decided": True, "speed": 1000}
    played = inject(scenario, force="all", **live, federates=urls[role])
    scored = evaluate(scenario, battles=1)
    assert (played.score, played.digest) == (scored.score, scored.digest)


def test_federations_that_make_no_sense_are_refused(urls):
    for roles, cause in ("all friendly", "both offer unit"), ("all all", "named twice"):
        with pytest.raises(OpforError, match=cause):
            evaluate("kite-15v15", federates=Federates([urls[role] for role in roles.split()]))
    with pytest.raises(OpforError, match=r"serves kite-15v15, template, .*the client's kite-8v50"):
        evaluate("kite-8v50", federates=urls["all"])


def test_the_helper_needs_only_the_two_methods_in_the_manual(tmp_path):
    manual = (EXAMPLES.parent / "docs/how-to/lockstep.md").read_text()
    code = manual.partition("## Write a federate")[2].split("```python")[1].partition("```")[0]
    announce = "on_ready=lambda url: print('Serving at', url, file=__import__('sys').stderr)"
    script = textwrap.dedent(code).replace('"tcp://127.0.0.1:5555"', f"{ANY_PORT!r}, {announce}")
    with serving(sys.executable, "-c", script) as served:
        assert all(finding.passed for finding in check_federate(served.url))


def test_units_with_a_timetable_stay_ours(tmp_path):
    scenario = tmp_path / "late.toml"
    late = (
        'force = "friendly"\ntype = "ifv"\neast_m = 900\nnorth_m = 0\narrives_s = 5\nleaves_s = 60'
    )
    scenario.write_text(f"{TANKS.read_text()}\n[[groups]]\n{late}\n")
    with built_in(scenario) as served:
        assert evaluate(scenario, battles=2, federates=served.url) == evaluate(scenario, battles=2)
