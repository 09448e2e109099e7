import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opfor.cgf.arena import open_arena
from opfor.cgf.drawing import show_scenario
from opfor.cgf.inspection import check_scenario
from opfor.errors import OpforError
from opfor.scenarios.catalogue import CONTROLLERS, SCENARIOS
from opfor.scenarios.layout import lay_out
from opfor.scenarios.library import new_scenario
from opfor.scenarios.load import load_scenario
from tests.skirmishes import group, random_kiters, write_scenario


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    return new_scenario(tmp_path_factory.mktemp("template") / "new.toml").read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("top_speed_mps = 14", "top_sped_mps = 14", 'ifv.top_sped_mps = 14 .* "top_speed_mps"'),
        ("count = 10", 'count = "six"', r'groups\[2\].count = "six" should be a whole number'),
        ("count = 10", "count = 6.5", "should be a whole number"),
        ("count = 10", "count = 0", "greater than or equal to 1"),
        ("range_m = 2300", "range_m = nan", "ifv.weapon.range_m = nan is not a finite number"),
        ("hit_probability = 0.5", "hit_probability = 50", "less than or equal to 1"),
        ('type = "ifv"', 'type = "ivf"', 'is not defined. Did you mean "ifv"'),
        ('force = "friendly"', 'force = "freindly"', 'Did you mean "friendly"'),
        ("east_m = -2500", "east_m = -25000", "is off the map"),
        ("hit_points = 80", "least_speed_mps = 20", "is above top_speed_mps"),
        ('"1.1.225.2.1.1.0"', '"M2A2"', "is not a DIS entity type"),
        ("north_m = [-8000, 8000]", "north_m = [8000, -8000]", r"should be \[least, most\]"),
        ("format = 1", "format = 2", "newer than this opfor"),
        ('opponent = "doctrine"', 'opponent = "chaise"', 'Did you mean "chase"'),
        ('opponent = "doctrine"', 'preset = "cod"', 'Did you mean "code"'),
        ("ground_m = 750", 'height_grid = "none.csv"', "No such file"),
        ("hit_points = 80", 'like = "ifv"', "is not another type to copy"),
        ("count = 10", "count = 0x" + "f" * 20, "count is too large a number"),
        ('opponent = "doctrine"', r'opponent = "runs\best.toml"', "write a path with / instead"),
    ],
)
def test_a_fault_is_named_with_its_file_line_and_cure(tmp_path, template, old, new, message):
    path = tmp_path / "faulty.toml"
    path.write_text(template.replace(old, new))
    line = template[: template.index(old)].count("\n") + 1
    with pytest.raises(OpforError, match=f"^{re.escape(str(path))}, line {line}: .*{message}"):
        check_scenario(path)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.upper().replace("OPFOR", "é"),
        lambda text: text.replace("\n", "  \n\n").replace('"land"', '" Land "'),
        lambda text: text.replace("count = 4", "count = 4.0").replace("= 2500", "= 2.5e3"),
    ],
)
def test_a_file_as_people_save_it_means_the_same(tmp_path, template, resave):
    (tmp_path / "clean.toml").write_text(template)
    (tmp_path / "Übung 1.toml").write_bytes(resave(template).encode())
    clean, resaved = (open_arena(tmp_path / name) for name in ("clean.toml", "Übung 1.toml"))
    assert resaved.fingerprint() == clean.fingerprint()


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "format is missing"),
        ("format = 1".encode("utf-16"), "not UTF-8"),
        (b"format = 1\nformat = 1\n", "not valid TOML.*line 2"),
        (b"format = 1\nFormat = 1", "given twice"),
        (rb'controller = "C:\Users\best.toml"', "write a path with / instead"),
    ],
    ids=["empty", "utf-16", "syntax", "twice", "backslash"],
)
def test_an_unreadable_file_is_refused(tmp_path, contents, message):
    (tmp_path / "bad.toml").write_bytes(contents)
    with pytest.raises(OpforError, match=f"bad.toml.*{message}"):
        load_scenario(tmp_path / "bad.toml")


@pytest.mark.linux
def test_a_file_whose_name_is_not_utf8(tmp_path):
    path = new_scenario(tmp_path / os.fsdecode("Übung.toml".encode("latin-1")))
    assert load_scenario(path).short_name == "\ufffdbung.toml"
    assert show_scenario(path, tmp_path / "out.svg").stat().st_size


def test_an_accent_means_the_same_however_it_is_stored(tmp_path, template):
    text = template.replace("unit_types.ifv", 'unit_types."v\u00e9hicule"')
    (tmp_path / "accents.toml").write_text(text.replace('"ifv"', '"ve\u0301hicule"'), "utf-8")
    assert check_scenario(tmp_path / "accents.toml").units["friendly"] == {"v\u00e9hicule": 10}


ODD_VALUES = ["0", "-1", "1e308", "inf", '""', '"x"', "[]", "[[1]]", "{}", "true", "1979-05-27"]


@given(line=st.integers(0, 10**6), value=st.sampled_from(ODD_VALUES))
def test_no_value_gives_a_traceback(tmp_path_factory, template, line, value):
    assignments = list(re.finditer(r"(?m)^(\w+ = ).*$", template))
    chosen = assignments[line % len(assignments)]
    path = tmp_path_factory.mktemp("odd") / "odd.toml"
    path.write_text(template[: chosen.end(1)] + value + template[chosen.end() :])
    try:
        assert check_scenario(path).world == "skirmish"
    except OpforError as error:
        assert str(error).startswith(str(path))


@pytest.mark.parametrize("name", SCENARIOS.names())
def test_each_bundled_scenario_is_sound_and_has_an_evolved_controller(name):
    assert check_scenario(name).warnings == []
    assert open_arena(name).controller().made["command"].startswith("opfor ")


def test_the_corners_layout_is_the_papers():
    layout = lay_out(load_scenario("kite-8v100"))
    # The second zealot sits at radius 60 and angle pi/4 - 1000, anticlockwise from east.
    assert (layout.east_m[9], layout.north_m[9]) == pytest.approx((458.94, 388.78), abs=0.01)
    assert layout.markings[:2] + layout.markings[-1:] == ["VULTURE-1", "VULTURE-2", "ZEALOT-100"]


def test_types_inherit_and_an_unknown_entity_gets_its_domains_default(tmp_path):
    unit_types = {
        "t72": {"domain": "land", "matches": ["1.1.222.1"], "weapon": {"range_m": 3000}},
        "t90": {"like": "t72", "hit_points": 150},
        "truck": {"like": "t72", "weapon": False},
    }
    path = write_scenario(tmp_path, unit_types=unit_types, groups=[group("opposing", "t90")])
    settings = load_scenario(path).settings
    assert settings.unit_types["t90"].weapon.range_m == 3000
    assert settings.unit_types["t90"].weapon.warhead == 5000
    assert settings.unit_types["truck"].weapon is None
    found = {
        (1, 1, 222, 1, 9, 9, 9): "t72",
        (1, 1, 13, 7, 1, 0, 0): "land",
        (1, 2, 13, 1, 1, 0, 0): "air",
        (1, 3, 13, 1, 1, 0, 0): "sea",
        (3, 1, 13, 1, 1, 0, 0): "infantry",
    }
    assert {entity: settings.unit_type_for(entity) for entity in found} == found


def test_a_unit_may_not_start_inside_a_keep_out_polygon(tmp_path):
    lake = {"corners_m": [[-5, -5], [5, -5], [0, 9]]}
    area = {"east_m": [-50, 50], "north_m": [-50, 50], "keep_out": [lake]}
    with pytest.raises(OpforError, match=r"groups\[1\] starts LAND inside map.keep_out\[1\]"):
        check_scenario(write_scenario(tmp_path, map=area, groups=[group("opposing")]))


@given(seed=st.integers(0, 1000))
def test_a_written_controller_reads_back_as_the_same_float32(tmp_path_factory, seed):
    written = random_kiters(seed, 1, ["a", "b c"]).pick(0, command="x")
    path = tmp_path_factory.mktemp("controller") / "best.toml"
    path.write_text(written.to_toml())
    read = open_arena("kite-15v15").controller(path)
    assert read.values.astype("f4").tolist() == written.values.astype("f4").tolist()
    assert (read.set_for("b c"), read.set_for("a"), read.made) == (1, 0, {"command": "x"})


def test_a_large_table_cannot_be_inherited_without_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("opfor.cgf.controller.MAX_VALUES", 1000)
    arena, path = open_arena("kite-15v15"), tmp_path / "many.toml"
    types = "".join(f"[unit_types.t{number}]\n" for number in range(500))
    path.write_text(arena.controller("table").to_toml() + types)
    with pytest.raises(OpforError, match=r"unit_types hold .* values. The limit is 1,000"):
        arena.controller(path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("repulsion_exponent = 1.5", "repulsion_exponent = 15", "less than or equal to 4.8"),
        ("repulsion_exponent", "repulsion_exponnet", 'Did you mean "repulsion_exponent"'),
        ("repulsion_exponent = 1.5", "", "repulsion_exponent is missing"),
        ('"chase"', '"kyte"', 'Did you mean "kite"'),
    ],
)
def test_a_faulty_controller_is_refused(tmp_path, old, new, message):
    path = tmp_path / "mine.toml"
    path.write_text(CONTROLLERS.find("chase").read_text().replace(old, new))
    with pytest.raises(OpforError, match=rf"mine.toml, line \d+: .*{message}"):
        open_arena("kite-15v15").controller(path)
