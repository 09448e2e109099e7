"""What a command owes to the results that a run's folder already holds."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from opfor.errors import OpforError
from opfor.evolve.runs.journal import StaleScoresError, longer_run_error
from opfor.evolve.runs.run_folder import BEST, RunFolder
from opfor.evolve.runs.search import Found, most_validation_battles
from opfor.scenarios.toml_file import TomlFile

_TACTICS = ("controller", "parameters", "unit_types", "plan")  # the tables that play


def require_as_long(folder: RunFolder, generations: int | None, battles: int | None) -> None:
    """A shorter search never replaces a longer one's results, even with the journal gone."""
    match folder.stored.get("searched"):
        case {"generations": int(its_generations), "battles": int(its_battles)}:
            is_shorter = (generations is not None and generations < its_generations) or (
                battles is not None and battles < its_battles
            )
            if is_shorter and (folder.path / BEST).exists():
                raise longer_run_error(folder.path, its_battles)


def require_no_worse(folder: RunFolder, found: Found, held_out_score: float) -> None:
    """The same for a run of 0.1.0, whose length only its controller tells, and only roughly."""
    if "searched" in folder.stored:
        return
    match _tables(folder.path / BEST).get("made"):
        case {"battles": int(its_battles), "held_out_score": float(its_score)}:
            most = found.training_battles + most_validation_battles(found.training_battles)
            is_no_better = round(held_out_score, 4) <= its_score
            if most < its_battles or (found.battles < its_battles and is_no_better):
                raise longer_run_error(folder.path, its_battles)


@contextmanager
def offering_a_new_start(folder: RunFolder) -> Iterator[None]:
    """Says what can still be done with a run whose scores no longer hold."""
    try:
        yield
    except StaleScoresError as error:
        cause = "It was begun with other libraries, or on another kind of processor."
        if folder.is_of_another_version:
            since = f", and {folder.change}" if folder.change else ""
            cause = f"It was begun by opfor {folder.stored.get('opfor')}{since}."
        advice = "Resume it where it was begun, or choose another --out."
        if (best := folder.path / BEST).exists():
            advice = (
                "Its results are untouched, and can still be used. To go on from its best "
                f"controller, choose another --out and add: --start-from {shlex.quote(str(best))}"
            )
        raise OpforError(f"{error} {cause} {advice}") from None


def stale_ladder_notes(run: Path) -> list[str]:
    """A note if the run has a ladder whose tactics are not those of its best controller."""
    best, expert = _tables(run / BEST), _tables(run / "ladder" / "5.toml")
    if not (best and expert) or all(best.get(key) == expert.get(key) for key in _TACTICS):
        return []
    stale = f"{run / 'ladder'} was made from another controller than the present {BEST}."
    return [f"{stale} To make it again: opfor ladder {shlex.quote(str(run))}"]


def _tables(controller: Path) -> dict[str, Any]:
    try:
        return dict(TomlFile.read(controller).data)
    except (OpforError, OSError):
        return {}
