"""Taylor's controllers as forces, judged by plain Python that works in angles."""

import bisect
import math
import re
import tomllib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from opfor.cgf.arena import Battles, open_arena
from opfor.cgf.skirmish.adapters.stepper import Stepper
from opfor.cgf.skirmish.controllers import fsm
from opfor.cgf.skirmish.controllers.table import Shape, TableDesign
from opfor.cgf.skirmish.state.codes import DECIDE, FIRE, NOBODY, OURS, SETTLE
from opfor.errors import OpforError
from opfor.evolve.evaluation.evaluate import evaluate
from opfor.evolve.genomes.search_space import SearchSpace
from opfor.evolve.runs.run import evolve_controller
from opfor.scenarios.catalogue import CONTROLLERS
from tests.skirmishes import group, random_arena, write_scenario
from tests.support import free_port, opfor_json

SHAPES = [
    Shape(directions=4, range_edges=[0.5, 0.9, 1.3], closing_edges=[0.1]),
    Shape(directions=7, range_edges=[1.1], closing_edges=[-0.3, 0.05, 0.6]),
    Shape(directions=1, range_edges=[], closing_edges=[]),
]


def random_candidates(design, arena, seed, count=1):
    space = SearchSpace(design, tuple(arena.unit_types))
    return space.decode(np.random.default_rng(seed).random((count, space.bits)) < 0.5)


class Readings:
    def __init__(self, units, me):
        def difference(*columns):
            return np.array([float(each[units.nearest[me]]) - float(each[me]) for each in columns])

        offset = difference(units.east_m, units.north_m, units.up_m)
        self.range_m = math.hypot(*offset)
        velocity = difference(units.east_mps, units.north_mps, units.up_mps)
        self.closing_mps = -velocity @ offset / max(self.range_m, 0.001)
        self.line = math.atan2(offset[1], offset[0])
        self.heading = math.atan2(units.heading_north[me], units.heading_east[me])
        self.bearing = math.remainder(self.line - self.heading, math.tau)  # to the left
        self.weapon_m, self.top_mps = units.weapon_range_m[me], units.top_speed_mps[me]


def by_table(written, seen, _):
    directions, range_edges = written["directions"], written["range_edges"]
    ring = bisect.bisect(range_edges, seen.range_m / seen.weapon_m)
    closing = bisect.bisect(written["closing_edges"], seen.closing_mps / seen.top_mps)
    row = written["orders"][closing * (len(range_edges) + 1) + ring].split()
    move, shoot = row[round(seen.bearing / math.tau * directions) % directions]
    return move, shoot == "S"


def by_fsm(written, seen, last_move):
    was_evading = last_move == "A"
    safe_m = (written["safe_range"] + was_evading * written["evade_margin"]) * seen.weapon_m
    is_aimed = abs(math.degrees(seen.bearing)) <= written["fire_arc_deg"]
    is_near = seen.range_m < safe_m + written["warning_s"] * max(seen.closing_mps, 0)
    if is_near and (was_evading or seen.closing_mps > 0):
        return "A", is_aimed
    if seen.range_m < written["attack_range"] * seen.weapon_m:
        return ("-" if is_aimed else "turn"), is_aimed
    return "T", is_aimed


def follow(arena, controller, rule):
    """Checks each order against the controller's file. Returns how often each move was made."""
    file, field = tomllib.loads(controller.to_toml()), arena.field
    battle = Stepper(field, controller, arena.opponent, Battles.each(3, [1]))
    units, last_moves, made, wrong = battle.units, {}, Counter(), 0
    units.repulsion_radius_m[:] = 0  # so that a unit heads straight for its goal
    while not battle.decided()[0]:
        battle.run(DECIDE)
        for row in np.flatnonzero(field.sides == OURS):
            me, last_move = field.slots[row], last_moves.pop(row, None)
            if units.health[me] <= 0 or units.nearest[me] == NOBODY:
                continue
            written = file.get("unit_types", {}).get(field.type_names[row], file["parameters"])
            seen = Readings(units, me)
            move, shoots = rule(written, seen, last_move)
            fires = shoots and seen.range_m <= seen.weapon_m and units.reload_left_ticks[me] == 0
            off_line = {"A": math.pi, "C": -math.copysign(math.pi / 2, seen.bearing)}.get(move, 0)
            heading = seen.heading if move == "-" else seen.line + off_line
            pace = (move in "TAC") * (1 + math.cos(heading - seen.heading)) / 2
            ordered = math.atan2(units.order_north[me], units.order_east[me])
            agrees = (
                units.fire_at[me] == (units.nearest[me] if fires else NOBODY)
                and abs(math.remainder(ordered - heading, math.tau)) < 0.01
                and abs(units.order_speed_mps[me] / seen.top_mps - pace) < 0.01
            )
            # Dead ahead or astern, rounding decides which way a unit circles.
            wrong += not agrees and not (move == "C" and abs(math.sin(seen.bearing)) < 1e-4)
            last_moves[row] = move
            made.update([move] + ["fire"] * bool(fires))
        battle.run(FIRE + SETTLE)
    assert wrong <= 0.002 * made.total()  # float32 may put a reading on an edge's other side
    return made


@pytest.mark.parametrize(
    ("designs", "rule", "moves"),
    [
        ([TableDesign.of(shape) for shape in SHAPES], by_table, {"-", "T", "A", "C", "fire"}),
        ([fsm.DESIGN], by_fsm, {"-", "T", "A", "turn", "fire"}),
    ],
    ids=["table", "fsm"],
)
def test_orders_follow_the_file(tmp_path, designs, rule, moves):
    made = Counter()
    for seed in range(9):
        arena = random_arena(tmp_path, seed, is_bare=True)
        controller = random_candidates(designs[seed % len(designs)], arena, seed).pick(0)
        made += follow(arena, controller, rule)
    assert {move for move, count in made.items() if count > 20} == moves


@pytest.mark.parametrize("design", [TableDesign.of(SHAPES[1]), fsm.DESIGN], ids=["table", "fsm"])
def test_a_candidate_plays_the_same_in_a_batch_as_from_its_file(tmp_path, design):
    arena = random_arena(tmp_path, 2, most_in_a_group=12)
    candidates = random_candidates(design, arena, 1, count=3)
    together = arena.play(candidates, Battles.each(1, [4], 3))["digest"]
    assert len(set(together)) == 3
    (tmp_path / "last.toml").write_text(candidates.pick(2).to_toml())
    alone = arena.play(arena.controller(tmp_path / "last.toml"), Battles.each(1, [4]))
    assert alone["digest"][0] == together[2]


@pytest.mark.parametrize("name", ["table", "fsm"])
def test_they_inject_as_they_evaluate(name):
    battle = ["kite-15v15", "--controller", name, "--seed", 3]
    live = ["--force", "all", "--until-decided", "--speed", 1000]
    played = opfor_json("inject", *battle, *live, "--dis", f"udp://127.0.0.1:{free_port()}")
    scored = opfor_json("evaluate", *battle, "--battles", 1)
    assert played["digest"] == scored["digest"]
    assert scored["score"] > 0.8


def test_a_table_evolves(tmp_path):
    evolved = evolve_controller("kite-15v15", tmp_path, like="table", generations=3, jobs=1)
    assert evolved.held_out_score > evolved.baseline_score + 0.1
    assert open_arena("kite-15v15").controller(evolved.controller).design.kind == "table"


def test_each_world_has_its_own_fsm():
    assert open_arena("kite-15v15").controller("FSM").design is fsm.DESIGN
    assert open_arena("asteroids").controller("fsm").design.parameters[0].name == "attack_range_m"


def edited_table(folder, old, new):
    text = CONTROLLERS.of_world("skirmish").find("table").read_text()
    (folder / "mine.toml").write_text(text.replace(old, new))
    return open_arena("kite-15v15").controller(folder / "mine.toml")


def test_a_unit_type_inherits_what_it_leaves_out(tmp_path):
    more = "\n]\n[unit_types.vulture]\nattraction_strength = 2000\n"
    usual, own = edited_table(tmp_path, "\n]\n", more).values[0]
    assert (own[0], own[1:].tolist()) == (2000, usual[1:].tolist())


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("CS AS", "SC AS", r"orders\[7\].* holds 'SC'. A word is T, A, C or -, then S or -"),
        ("directions = 4", "directions = 5", "4 words, but there are 5 directions"),
        ("directions = 4", "directions = 500", "directions = 500 .* 72"),
        ("[0.0]", "[]", "has 8 rows.* make 4"),
        ("0.5, 0.9,", "0.9, 0.5,", "range_edges should run from least to most"),
        ("attraction_strength", "atraction_strength", 'Did you mean "attraction_strength"'),
        ("directions", "direktions", 'Did you mean "directions"'),
        ("46000", "5", "attraction_strength = 5"),
        ("\n]\n", "\n]\n[unit_types.vulture]\ndirections = 2\n", "All share one shape"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, old, new, cause):
    with pytest.raises(OpforError, match=rf"mine.toml, line \d+: .*{cause}"):
        edited_table(tmp_path, old, new)


def test_the_manuals_files_load(tmp_path):
    page = (Path(__file__).parents[3] / "docs/reference/controllers.md").read_text()
    kinds = []
    for text in re.findall(r"```toml\n(.*?)```", page, re.DOTALL):
        (tmp_path / "shown.toml").write_text(text)
        kinds.append(open_arena("kite-15v15").controller(tmp_path / "shown.toml").design.kind)
    assert kinds == ["chase", "table"]


def test_groups_side_by_side_can_play_tables_of_different_shapes(tmp_path):
    fields = (
        'format = 1\ncontroller = "table"\n[parameters]\nclosing_edges = []\n'
        "attraction_strength = 46000\nrepulsion_strength = 10000\n"
        "repulsion_exponent = 4.5\nattraction_exponent = 0.3\n"
    )
    wide = fields + "directions = 4\nrange_edges = [1.0]\n"
    (tmp_path / "usual.toml").write_text(wide + 'orders = ["-S -S -S -S", "T- T- T- T-"]')
    groups = [
        group("opposing", "vulture", 400, name="A", count=2),
        group("opposing", "vulture", 400, 200, name="B", count=2),
        group("friendly", "zealot", count=5),
    ]
    order = {"order": "controller", "group": "B", "controller": "charge.toml"}
    scenario = write_scenario(
        tmp_path, controller="usual.toml", preset="code", groups=groups, orders=[order]
    )
    digests = set()
    for charge in (
        wide + 'orders = ["TS TS TS TS", "TS TS TS TS"]',
        fields + 'directions = 1\nrange_edges = []\norders = ["TS"]',
    ):
        (tmp_path / "charge.toml").write_text(charge)
        digests.add(evaluate(scenario, battles=2).digest)
    assert len(digests) == 1
