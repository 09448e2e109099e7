"""Rules and plans as an instructor writes them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opfor.cgf.controller import read_controller
from opfor.cgf.skirmish.controllers import DESIGNS
from opfor.cgf.skirmish.tactics.conditions import CONDITIONS
from opfor.cgf.skirmish.tactics.sentences import natural, rule_of, sentence_of
from opfor.cgf.skirmish.tactics.vocabulary import BEHAVIOURS
from opfor.errors import OpforError
from opfor.evolve.genomes.rule_edits import packed
from opfor.scenarios.load import load_scenario
from opfor.scenarios.misspellings import misspelt_in
from tests.cgf.skirmish.fights import blue, red, write_fight
from tests.cgf.skirmish.tactics.drills import write_tactics
from tests.manual import ROOT

CONDITION, SHARE = st.integers(0, len(CONDITIONS) - 1), st.floats(0, 1)
RULES = st.tuples(*(CONDITION, SHARE) * 2, st.integers(1, len(BEHAVIOURS) - 1), SHARE, SHARE)
POSITION = {"group": "RED", "order": "defend", "place_m": [0, 0]}


@given(st.lists(RULES, min_size=8, max_size=8))
def test_any_rule_that_evolution_makes_reads_back_from_its_sentence(rules):
    for rule in packed(list(np.array(rules))):
        assert natural(rule_of(sentence_of(rule))).tolist() == natural(rule).tolist()


@pytest.mark.parametrize(
    "typed",
    [
        "When within 80 % of a threat's range then back off 200 m.",
        "when within 80% of a threat\u2019s range, then back off 200m",
        "  WHEN within 80.0\u00a0% of a threat's range\tthen  back off 200 m ",
    ],
)
def test_a_rule_as_people_type_it(typed):
    assert sentence_of(rule_of(typed)) == "when within 80 % of a threat's range then back off 200 m"


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("halt", 'should read "when CONDITION then BEHAVIOUR"'),
        ("always bak off 200 m", 'no behaviour "bak off 200 m". Did you mean "back off N m"'),
        ("when helth is below 50 % then halt", 'Did you mean "health is below N %"'),
        ("always back off 5000 m", "which takes 50 to 1000"),
        ("always back off 1,000 m", "with a point, and no commas"),
        ("when always and always and always then halt", "more than two conditions"),
    ],
)
def test_a_bad_rule_is_named_with_its_place_and_cause(tmp_path, rule, cause):
    with pytest.raises(OpforError, match=r"tactics.toml, line \d+: parameters.rules") as raised:
        read_controller(write_tactics(tmp_path, ["always halt", rule]), DESIGNS)
    assert cause in str(raised.value)


def test_nine_rules_are_too_many(tmp_path):
    with pytest.raises(OpforError, match=r"parameters.rules.* 8"):
        read_controller(write_tactics(tmp_path, ["always halt"] * 9), DESIGNS)


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ([POSITION | {"order": "defnd"}], 'Did you mean "defend"'),
        ([{"group": "RED", "order": "defend"}], "place_m is missing"),
        ([POSITION | {"opens_fire_at": 50}], "opens_fire_at = 50"),
        ([POSITION | {"order": "attack"}], 'number is missing, and "attack" needs it'),
        ([{"order": "at_s", "group": "RED", "number": 5}], "does not go with a trigger's number"),
        ([POSITION, POSITION | {"group": "red"}], "is planned twice"),
    ],
)
def test_a_bad_plan_is_too(tmp_path, plan, cause):
    with pytest.raises(OpforError, match=r"tactics.toml, line \d+: plan") as raised:
        read_controller(write_tactics(tmp_path, plan=plan), DESIGNS)
    assert cause in str(raised.value)


def test_a_plan_for_a_misspelt_group_gets_a_note(tmp_path):
    path = write_fight(tmp_path, red("t72", name="RESERVE"), blue("m1a2"))
    plan = [POSITION | {"group": name} for name in ("RESRVE", "ELSEWHERE")]
    (note,) = misspelt_in(write_tactics(tmp_path, plan=plan), load_scenario(path).settings)
    assert 'so it is ignored. Did you mean "reserve"?' in note


def test_the_manual_has_every_term_with_its_limits():
    rows = (ROOT / "docs/reference/tactics.md").read_text().splitlines()
    for term in (*CONDITIONS[1:], *BEHAVIOURS):
        limits = "; ".join(f"{each.least:g} to {each.most:g}" for each in term.numbers)
        start = f"| `{term.words.replace('{}', 'N')}` | {limits}"
        assert any(row.startswith(start) for row in rows), start
