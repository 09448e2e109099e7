"""The bundled scenarios as starting points."""

from pathlib import Path

from opfor.bridge.overwriting import write_new
from opfor.errors import OpforError
from opfor.scenarios.catalogue import SCENARIOS
from opfor.scenarios.load import load_scenario
from opfor.scenarios.terrain.sources import Paths, names_of

_TEMPLATE = Path(__file__).with_name("template.toml")


def list_scenarios() -> dict[str, str]:
    """Each bundled scenario's name and description."""
    folder = SCENARIOS.folder
    return {
        name: load_scenario(folder / f"{name}.toml").settings.description
        for name in SCENARIOS.names()
    }


def new_scenario(
    path: str | Path,
    like: str | None = None,
    *,
    terrain: Paths = (),
    at: str | None = None,
    land_cover: Paths = (),
    crs: str | None = None,
    elevation_unit: str | None = None,
) -> Path:
    """Write a commented scenario to edit, or a copy of the bundled one that `like` names.

    With `terrain`, which is one or more rasters or folders of elevation, it is on that ground:
    round the place `at`, or else where the going is good. The other arguments are keys of its
    `[terrain]` table.
    """
    text = (SCENARIOS.find(like) if like else _TEMPLATE).read_bytes()
    if terrain and like:
        raise OpforError("Choose one of --like and --terrain.")
    if terrain:
        from opfor.scenarios.on_terrain import on_terrain

        table = {"elevation": names_of(terrain), "land_cover": names_of(land_cover)}
        others = {"crs": crs, "elevation_unit": elevation_unit}
        text = on_terrain(text.decode(), table | others, at, Path(path).parent).encode()
    elif at or land_cover or crs or elevation_unit:
        raise OpforError("Name the ground with --terrain, which the other options describe.")
    try:
        write_new(Path(path), text)
    except FileExistsError:
        raise OpforError(f"{path}: this file exists. Choose another name.") from None
    return Path(path)
