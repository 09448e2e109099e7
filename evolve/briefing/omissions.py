"""A `tactics` controller with one thing left out, to find what that thing is worth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from opfor.cgf.arena import Indices
from opfor.cgf.controller import Candidates, Controller
from opfor.cgf.skirmish.controllers.tactics import TacticsDesign
from opfor.evolve.briefing.posts import Post, posts_in
from opfor.evolve.evaluation.harness import Harness
from opfor.evolve.evaluation.intervals import Estimate, mean_of
from opfor.evolve.genomes.plan_edits import IS_MADE, OPENS, PLACE, WATCH
from opfor.evolve.progress import Watcher, counter
from opfor.evolve.vocabulary.subject import Subject
from opfor.evolve.vocabulary.tactics import rule_sentences

POSITION, OPENING = "position", "opening range"
_MOST_TYPES = 12


@dataclass(frozen=True)
class Omission:
    owner: str  # a unit type or a group
    part: str
    meaning: str
    instead: str
    controller: Controller


def rule_name(place: int) -> str:
    return f"rule {place + 1}"


def omissions_of(subject: Subject) -> list[Omission]:
    whole = subject.spelled_out()
    if not isinstance(design := whole.design, TacticsDesign):
        return []
    found = []
    for name in subject.unit_types()[:_MOST_TYPES]:
        for place, sentence in rule_sentences(design, subject.values(name)).items():
            values = whole.values.copy()
            design.rules(values)[0, whole.set_for(name), place] = 0
            without = replace(whole, values=values)
            found.append(Omission(name, rule_name(place), sentence, "removed", without))
    posts: dict[str, Post] = {}
    for arena in subject.skirmishes:
        posts |= {post.name: post for post in posts_in(subject, arena) if post.name not in posts}
    return found + [each for post in posts.values() for each in _of_plan(whole, design, post)]


def _of_plan(whole: Controller, design: TacticsDesign, post: Post) -> Iterator[Omission]:
    planned = [each for each in post.positions if each.freedom.key in design.keys]
    rows = [design.keys.index(each.freedom.key) for each in planned]
    if not all(each.is_usual for each in planned):
        moved = replace(whole, values=whole.values.copy())
        for row, each in zip(rows, planned, strict=True):
            for part in (IS_MADE, PLACE, WATCH):
                design.plans(moved)[0, row, part] = each.usual[part]
        if post.approach:
            design.plans(moved)[0, design.keys.index(post.approach.freedom.key), IS_MADE] = 0
        has_usual = any(each.usual[IS_MADE] for each in planned)
        instead = "taking the quick chooser's ground" if has_usual else "taking no position"
        yield Omission(post.name, POSITION, "", instead, moved)
    if any(each.choice[OPENS] < 1 for each in planned):
        hasty = replace(whole, values=whole.values.copy())
        design.plans(hasty)[0, rows, OPENS] = 1
        yield Omission(post.name, OPENING, "", "opening at full range", hasty)


def gains_of(
    subject: Subject,
    omissions: Sequence[Omission],
    harness: Harness,
    seed: int,
    battles: Indices,
    watcher: Watcher,
) -> list[Estimate]:
    """What each does to the score, over the same battles."""
    if not omissions:
        return []
    whole = subject.spelled_out()
    values = np.concatenate([whole.values, *(each.controller.values for each in omissions)])
    players = Candidates(whole.design, whole.unit_types, values, handicap=whole.handicap)
    total = len(values) * len(battles) * len(harness.arenas)
    count = counter(watcher, "Leaving out each rule and position", total)
    before, *after = subject.play(harness, players, seed, battles, count)
    return [mean_of(scores - before) for scores in after]
