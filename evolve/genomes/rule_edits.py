"""Random changes to a list of rules: to which there are, to their order, and to their numbers."""

from collections.abc import Collection

import numpy as np

from opfor.cgf.controller import Values
from opfor.cgf.skirmish.tactics.conditions import CONDITIONS
from opfor.cgf.skirmish.tactics.halt import CARRY_ON, HALT
from opfor.cgf.skirmish.tactics.sentences import rule_of
from opfor.cgf.skirmish.tactics.terms import (
    AIMING,
    BEHAVIOUR,
    CONDITION,
    MOST_RULES,
    OPENING,
    OTHER_CONDITION,
    RULE_WIDTH,
    Term,
)
from opfor.cgf.skirmish.tactics.vocabulary import BEHAVIOURS

# Rules that make sense, since few random ones do. Their numbers are drawn afresh.
_DRILLS = (
    "when a target is within 100 % of its range then halt",
    "when an enemy is known within 100 % of its range then halt",
    "when under fire in the last 10 s then take cover within 200 m for 20 s",
    "when under fire in the last 10 s then lay smoke",
    "when reloading takes over 3 s more then take cover within 100 m for 5 s",
    "when reloading takes over 3 s more then back off 200 m",
    "when it has fired 2 times from here then shift position by 150 m",
    "when it has fired 2 times from here then take cover within 200 m for 20 s",
    "when in range of a threat that it cannot hit back then take cover within 300 m for 30 s",
    "when in range of a threat that it cannot hit back then close to 80 % of its range",
    "when within 100 % of a threat's range then fall back by bounds of 400 m",
    "when within 100 % of a threat's range then back off 300 m",
    "when a target is within 90 % of its range then back off 300 m",
    "when outnumbered 2 to 1 then fall back by bounds of 400 m",
    "when health is below 50 % then take cover within 300 m for 60 s",
    "when it has nothing left to fire then back off 500 m",
    "when a target is within 100 % of its range then go hull down within 100 m",
    "when no target is within 100 % of its range then flank by dead ground to 70 % of its range",
    "when no target is within 100 % of its range then close to 80 % of its range",
    "when 300 s have passed then close to 80 % of its range",
    "always kite 500 m outside the target's range",
    "always rise up to 150 m to fire, then hide for 15 s",
    "always rise up to 250 m to fire, then hide for 5 s",
    "when no target is within 50 % of its range then carry on as ordered",
    "always close to 40 % of its range",
    "always hold fire until 50 % of its range",
    "always share out targets",
    "always concentrate fire within 500 m of the nearest target",
    "always pick the most valuable target",
    "always call for fire",
)
_SURE, _SURE_OF = (HALT, CARRY_ON), (AIMING, OPENING)  # these can always be carried out
_WILD = 0.15  # of new rules, which are wholly random
_NUDGE = 0.2  # of a number's span


class RuleEditor:
    """Lists are arrays of MOST_RULES rules, with the empty ones last."""

    def __init__(self, random: np.random.Generator, has: Collection[str]) -> None:
        """`has` is what the unit type can offer a behaviour that `needs` something."""
        self._random = random
        self._codes = [
            code for code, term in enumerate(BEHAVIOURS) if code and term.needs in ("", *has)
        ]
        self._drills = [rule for rule in map(rule_of, _DRILLS) if rule[BEHAVIOUR] in self._codes]

    def usable(self, rules: Values) -> Values:
        """Without those that the type cannot use, and those that an earlier one leaves no say."""
        kept, asked, settled = [], set(), set()
        for rule in rules:
            term = BEHAVIOURS[int(rule[BEHAVIOUR])]
            question = tuple(rule[: BEHAVIOUR + 1])
            if (
                rule[BEHAVIOUR] in self._codes
                and question not in asked
                and term.decides not in settled
            ):
                kept.append(rule)
                asked.add(question)
                if not rule[:BEHAVIOUR].any() and (term in _SURE or term.decides in _SURE_OF):
                    settled.add(term.decides)
        return packed(kept)

    def restructured(self, rules: Values) -> Values:
        random, kept = self._random, [rule.copy() for rule in rules if rule[BEHAVIOUR]]
        edit = random.choice(6, p=(0.5, 0.12, 0.1, 0.1, 0.12, 0.06)) if kept else 0
        index = int(random.integers(max(len(kept), 1)))
        if edit == 1 or edit == 2 or (edit == 0 and len(kept) == MOST_RULES):
            del kept[index]
        if edit <= 1:  # an early rule has most say
            kept.insert(
                int(random.integers(len(kept) + 1) * random.random() ** 0.5), self.new_rule()
            )
        elif edit == 3:
            moved = kept.pop(index)
            kept.insert(int(random.integers(len(kept) + 1)), moved)
        elif edit == 4:
            start = (CONDITION, OTHER_CONDITION)[random.integers(2)]
            kept[index][start : start + 2] = random.integers(len(CONDITIONS)), random.random()
        elif edit == 5:
            kept[index][BEHAVIOUR:] = random.choice(self._codes), *random.random(2)
        return self.usable(packed(kept))

    def retuned(self, rules: Values) -> Values:
        changes = self._random.normal(0, _NUDGE, rules.shape) * (
            self._random.random(rules.shape) < 0.3
        )
        changes[:, (CONDITION, OTHER_CONDITION, BEHAVIOUR)] = 0
        return self.usable(packed(list(rules + changes)))

    def new_rule(self) -> Values:
        random = self._random
        if random.random() >= _WILD:
            rule: Values = self._drills[random.integers(len(self._drills))].copy()
            for place in (CONDITION + 1, BEHAVIOUR + 1, BEHAVIOUR + 2):
                rule[place] += random.normal(0, _NUDGE)
            return rule
        rule = random.random(RULE_WIDTH)
        rule[CONDITION], rule[BEHAVIOUR] = (
            random.integers(len(CONDITIONS)),
            random.choice(self._codes),
        )
        rule[OTHER_CONDITION] = random.integers(len(CONDITIONS)) * (random.random() < 0.3)
        return rule


def packed(rules: list[Values]) -> Values:
    """As a file would give them back: with round numbers, and nothing in the unused places."""
    tidy = np.zeros((MOST_RULES, RULE_WIDTH))
    for row, rule in zip(tidy, (each for each in rules if each[BEHAVIOUR]), strict=False):
        starts = [start for start in (CONDITION, OTHER_CONDITION) if rule[start]]
        for place, start in zip((CONDITION, OTHER_CONDITION), starts, strict=False):
            _copy_term(CONDITIONS[int(rule[start])], rule[start:], row[place:])
        _copy_term(BEHAVIOURS[int(rule[BEHAVIOUR])], rule[BEHAVIOUR:], row[BEHAVIOUR:])
    return tidy


def _copy_term(term: Term, source: Values, target: Values) -> None:
    target[0] = source[0]
    for place, span in enumerate(term.numbers, 1):
        width = span.most - span.least
        target[place] = round(min(max(source[place], 0), 1) * width / span.step) * span.step / width
