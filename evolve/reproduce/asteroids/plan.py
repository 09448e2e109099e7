"""Which searches the reproduction makes, and how large they are."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from opfor.scenarios.catalogue import SCENARIOS
from opfor.scenarios.load import Scenario, load_scenario
from opfor.scenarios.schema.asteroids import Asteroids, GaSettings

SEED = 0  # of the three main searches, and of the games that test their winners
TABLES = {"Little": "asteroids", "Tiny": "asteroids-tiny", "Big": "asteroids-big"}
FSM = "FSM"
PLAYERS = ("Tiny", "Little", "Big", FSM)


@dataclass(frozen=True)
class Size:
    generations: int  # of the three main searches, counting the first
    test_games: int  # for their winners and the state machine
    short_runs: int  # of each short search
    short_generations: int
    short_test_games: int = 200
    watched_games: int = 30  # in which a table's habits are counted
    population: int = 100
    game_s: float = 1000


FULL = Size(generations=500, test_games=10_000, short_runs=4, short_generations=20)
QUICK = Size(generations=25, test_games=1000, short_runs=3, short_generations=4, watched_games=10)


@dataclass(frozen=True)
class Search:
    """The paper's search for one size of table, perhaps with a change."""

    name: str
    label: str
    table: str = "Little"
    changes: Mapping[str, Any] = field(default_factory=dict)  # to the scenario's [ga]
    longer: int = 1  # times as many generations

    def scenario(self, size: Size) -> Scenario[Asteroids]:
        bundled = load_scenario(SCENARIOS.folder / f"{TABLES[self.table]}.toml")
        ga = GaSettings(**{"population": size.population, **self.changes})
        settings = bundled.settings.model_copy(update={"ga": ga, "duration_s": float(size.game_s)})
        return replace(bundled, settings=settings)


AS_PUBLISHED = {table: Search(table.lower(), table, table) for table in TABLES}
SWEEPS = (
    Search("one-game", "Fitness from one game", changes={"games": 1}),
    Search(
        "one-game-longer",
        "One game, and ten times the generations",
        changes={"games": 1},
        longer=10,
    ),
    Search("mean", "The mean of ten games", changes={"fitness": "mean"}),
    Search("mutation", "Mutation of 0.05", changes={"mutation": 0.05}),
    Search("population", "A population of 10", changes={"population": 10}),
)
