"""What a ladder is, and its figures as a table."""

from dataclasses import dataclass, field
from pathlib import Path

from opfor.evolve.evaluation.intervals import Estimate, show_score

NAMES = ("novice", "beginner", "competent", "proficient", "expert")


@dataclass(frozen=True)
class Level:
    level: int
    name: str
    score: Estimate
    win_rate: float
    firing_rate: float  # the share of battles in which it fires
    reaction_s: float
    aim: float
    rashness: float
    rules: int | None  # of all its unit types, if it is `tactics`
    groups_moved: int | None  # and how many are off the expert's ground
    controller: Path


@dataclass(frozen=True)
class Ladder:
    """All its figures come from battles that played no part in placing the levels."""

    levels: list[Level]  # from the novice up
    scenarios: list[str]
    baseline: str  # the best of the hand-written controllers
    baseline_score: Estimate
    baselines: dict[str, Estimate]  # the best first
    battles: int  # for each level, in each scenario
    report: Path
    notes: list[str] = field(default_factory=list)

    def table(self) -> list[list[str]]:
        """The figures as text, under a row of headings."""
        lapses = ["Rash"] if self.levels[0].rules is None else ["Rules", "Groups on worse ground"]
        rows = [["Level", "Score (95 % interval)", "Wins", "Fires", "Reacts in", "Aim", *lapses]]
        for each in self.levels:
            wins, fires, aim, rash = (
                f"{100 * share:.0f} %"
                for share in (each.win_rate, each.firing_rate, each.aim, each.rashness)
            )
            title, reaction = f"{each.level} {each.name}", f"{each.reaction_s:g} s"
            lapses = [rash] if each.rules is None else [str(each.rules), str(each.groups_moved)]
            score = each.score.in_words(show_score)
            rows.append([title, score, wins, fires, reaction, aim, *lapses])
        for name, theirs in self.baselines.items():
            rows.append([name, theirs.in_words(show_score), *[""] * (len(rows[0]) - 2)])
        return rows
