"""`scenario show`: a picture of how a scenario of any world starts."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from opfor.bridge.overwriting import written_whole
from opfor.errors import OpforError
from opfor.scenarios.load import load_scenario
from opfor.scenarios.picture import picture_format
from opfor.worlds import WORLDS, load_part

_MADE_BY = "opfor scenario show"  # in a picture's metadata, which lets a new one replace it
_METADATA_KEY = {"png": "Software", "svg": "Creator", "pdf": "Creator"}


def show_scenario(scenario: str | Path, out: str | Path | None = None) -> Path:
    """Draw how a scenario starts, as PNG, SVG or PDF; by default to NAME.png."""
    loaded = load_scenario(scenario)
    path = Path(out or f"{loaded.name}.png")
    with drawing(path, loaded.name) as axes:
        load_part(WORLDS[loaded.world].picture)(axes, loaded)
    return path


@contextmanager
def drawing(path: Path, title: str) -> Iterator[Axes]:
    """Axes for a map, which is then saved. It replaces no file but another such picture."""
    form = picture_format(path)
    if path.is_file() and _MADE_BY.encode() not in path.read_bytes():
        raise OpforError(f"{path}: this file exists, and opfor did not draw it. Use --out.")
    with matplotlib.rc_context({"text.parse_math": False}):  # users' text stays text
        figure = Figure(figsize=(9, 7), dpi=120)
        yield figure.add_subplot(aspect="equal", title=title)
        with written_whole(path, overwrite=True) as file:
            metadata = {_METADATA_KEY[form]: _MADE_BY}
            figure.savefig(file, format=form, metadata=metadata, bbox_inches="tight")
