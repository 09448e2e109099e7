import numpy as np
import pytest

from opfor.errors import OpforError
from opfor.scenarios.load import load_scenario
from opfor.scenarios.terrain.height_grid import read_height_grid
from opfor.scenarios.terrain.prepare import prepare_ground

CLEAN = "750.5,760,1770,765\n751,-2.5,771.75,766\n"


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "Höhen.csv").write_bytes(text.encode(encoding))
    return read_height_grid(tmp_path / "Höhen.csv").tolist()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").replace("\n", "\n  \n"),
        CLEAN.replace("\n", ",\n") + ",,,,\n,,,,\n",
        CLEAN.replace("760", '"7.6e2"'),
        '"750,5",760,1770,765\n751,"-2,5","771,75",766\n',
        CLEAN.replace("1770", '"1,770"'),
        "750,5;760;1.770;765\n751;-2,5;771,75;766\n",
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace(",", "  "),
        CLEAN.replace("-", "\u2212").replace("1770", "1\u00a0770"),
        "The valley; survey of 1998\n\nA,B,C,D\n" + CLEAN,
        ",0,1,2,3\n0,750.5,760,1770,765\n1,751,-2.5,771.75,766\n",
        '"","V1","V2","V3","V4"\n"1",750.5,760,1770,765\n"2",751,-2.5,771.75,766\n',
        ",750.5,760,1770,765\n,751,-2.5,771.75,766\n",
    ],
)
def test_a_grid_as_spreadsheets_save_it(tmp_path, text):
    assert read(tmp_path, text) == [[750.5, 760, 1770, 765], [751, -2.5, 771.75, 766]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "#N/A,1,2,3\n", "line 3 holds '#N/A' in column 1"),
        (CLEAN + "\n,1,2,3\n", "line 4 holds '' in column 1"),
        (CLEAN + "1,2,3,\n", "line 3 has 3 heights, but the first row has 4"),
        (CLEAN.replace("760", "-9999"), "line 1 holds '-9999' in column 2"),
        (CLEAN.replace(",", ";").replace("1770", "1.770,5"), "line 1 holds '1.770,5'"),
        ("NA,NA,NA,NA\n" + CLEAN, "line 1 holds 'NA'"),
        ("1.250;1.260\n1.270;980\n", "line 1 holds '1.250', which may mean 1250 or 1.25"),
        ("1.250\t1.260\n1.270\t1.280\n", "may mean 1250 or 1.25"),
        ('"1,250","1,260"\n"1,270","1,280"\n', "may mean 1250 or 1.25"),
        ("1,2,3,4\n" + CLEAN, "first row numbers the columns"),
        ("0,1\n750,760\n751,761\n", "first row numbers the columns"),
        ("1,750,760\n2,751,761\n", "first column numbers the rows"),
        ("0,5,3\n1,8,2\n2,4,4\n", "first column numbers the rows"),
        ("0,500,1000\n750,760,755\n751,762,750\n", "first row runs evenly from 0 to 1000"),
        ("35.32,750,760\n35.31,751,762\n35.30,755,761\n", "coordinates of the rows"),
        (",10,20\n30,750,760\n20,751,762\n10,755,761\n", "coordinates of the rows"),
        ("0,0,750\n900,0,760\n0,900,755\n900,900,770\n", "x and y are not degrees"),
        ("-116.62,35.32,\n-116.61,35.32,\n-116.62,35.31,\n-116.61,35.31,\n", "no heights"),
        ("lon,lat,height_ft\n-116.6,35.3,2460\n", "in feet"),
        ("0,1,2,3\n" + CLEAN, "first row numbers the columns"),
        ("1,2,3\n", "at least two rows"),
        ("1,2\n" * 5001, "limit of 5,000 rows"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_grid_is_refused_with_the_place(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)


def test_excels_unicode_text_is_named(tmp_path):
    with pytest.raises(ValueError, match="not UTF-8"):
        read(tmp_path, CLEAN, "utf-16")


@pytest.mark.parametrize(
    "rows",
    [
        [[0, 1, 2, 3], [0, 1, 2, 3]],
        [[0, 100, 200], [0, 100, 200], [0, 100, 200]],
        [[0, 0, 600], [0, 0, 600], [0, 0, 600], [0, 0, 600]],
        [[100, 200, 300], [110, 190, 320], [130, 170, 330]],
        [[1.25, 1.26], [1.27, 1.28]],
    ],
)
def test_ground_that_resembles_labels_is_ground(tmp_path, rows):
    assert read(tmp_path, "\n".join(",".join(f"{h:.3f}" for h in row) for row in rows)) == rows


SCENARIO = """format = 1
origin = {{ latitude_deg = 35.3, longitude_deg = {} }}
map = {{ east_m = [-1500, 1500], north_m = [-2000, 2000], height_grid = "spots.csv" }}
groups = [{{ name = "RED", force = "opposing", type = "land", east_m = 0, north_m = 0 }}]
"""
# The ground rises 10 m for each hundredth of a degree east, and 1 m for each north.
SPOTS = [
    (x / 100, 35.3 + y / 100, 720 + 10 * x + y) for y in range(2, -3, -1) for x in range(-2, 3)
]
EAST_M, NORTH_M = 909.5, 1109.5  # in a hundredth of a degree there


def ground(tmp_path, row, header="", spots=SPOTS, middle_deg=-116.6, origin_deg=None):
    lines = [
        row.format(n=n, lon=round((middle_deg + x + 180) % 360 - 180, 5), lat=round(y, 5), h=h)
        for n, (x, y, h) in enumerate(spots)
    ]
    (tmp_path / "spots.csv").write_text("\n".join([header, *lines]))
    (tmp_path / "s.toml").write_text(SCENARIO.format(origin_deg or middle_deg))
    return prepare_ground(load_scenario(tmp_path / "s.toml")).heights_m


def slope(shape):
    north_m, east_m = np.linspace(-2000, 2000, shape[0]), np.linspace(-1500, 1500, shape[1])
    return 720 + 10 * east_m / EAST_M + north_m[:, None] / NORTH_M


@pytest.mark.parametrize(
    "form",
    [
        {"row": "{lon},{lat},{h}"},
        {"row": "{lon} {lat} {h}", "header": "X Y Z"},
        {"row": "{lat};{lon};{h}", "spots": SPOTS[::-1]},
        {"row": "{lat},{lon},{h}", "middle_deg": 44.0},
        {"row": "{n},{lon},{lat},{h}"},
        {"row": "{h},{lat},{lon},P{n}", "header": "Elevation (m),Latitude,Longitude,Name"},
        {"row": "{lon},{lat},{h}", "middle_deg": 180.0},
    ],
)
def test_rows_of_longitude_latitude_and_height_lie_where_they_say(tmp_path, form):
    heights_m = ground(tmp_path, **form)
    assert np.abs(heights_m - slope(heights_m.shape)).max() < 0.02


def test_scattered_spot_heights(tmp_path):
    places = np.random.default_rng(1).uniform(-2, 2, (900, 2)).tolist()
    spots = [(x / 100, 35.3 + y / 100, 720 + 10 * x + y) for x, y in places]
    heights_m = ground(tmp_path, "{lon},{lat},{h}", spots=spots)
    assert np.abs(heights_m - slope(heights_m.shape)).max() < 2.5


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"origin_deg": -116.5}, r"do not cover the map.*east_m = \[-109\d\d, -72\d\d\]"),
        ({"spots": [*SPOTS, (0, 35.3, 900)]}, "two heights at 35.3, -116.6"),
        ({"spots": [*SPOTS[1:], (-0.02, 35.32, -32768)]}, "line 26 holds '-32768' in column 3"),
    ],
)
def test_spot_heights_that_do_not_fit_are_refused(tmp_path, form, message):
    with pytest.raises(OpforError, match=message):
        ground(tmp_path, "{lon},{lat},{h}", **form)
