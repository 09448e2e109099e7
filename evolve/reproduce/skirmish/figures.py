"""The paper's plots remade, and pictures of play."""

from collections.abc import Mapping, Sequence

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from opfor.evolve.evaluation.intervals import mean_of
from opfor.evolve.reports.pages import as_svg, new_figure
from opfor.evolve.reproduce.skirmish import published
from opfor.evolve.reproduce.skirmish.corner_claims import SWEPT_NAMES
from opfor.evolve.reproduce.skirmish.plan import CORNERS, SWEEPS, SWEPT_VALUES, TABLE1, Experiment
from opfor.evolve.reproduce.skirmish.searches import Searches
from opfor.evolve.reproduce.skirmish.watch import Trace
from opfor.evolve.vocabulary.conduct import Readings
from opfor.scenarios.picture import COLOURS

_WIDTH_IN = 10
_TRAIL_FRAMES = 10
_RELATIVE = dict.fromkeys(["P2", "P3"], published.CORNERS["P4"] * (1 - published.RELATIVE_LOSS))


def physics(searches: Searches) -> Markup:
    """Figure 4, under both presets."""
    figure = new_figure(_WIDTH_IN)
    panels = figure.subplots(1, 2, sharey=True)
    for axes, preset, experiments in zip(
        panels, ("code", "table1"), (CORNERS, TABLE1), strict=True
    ):
        _runs(axes, list(experiments), [searches.fitness(each) for each in experiments.values()])
        paper = _RELATIVE | published.CORNERS
        places = [list(experiments).index(name) for name in paper]
        axes.plot(
            places, list(paper.values()), "_", markersize=30, color="black", label="the paper"
        )
        axes.set_title(f"preset {preset}")
    panels[0].set_ylabel("best fitness")
    panels[0].legend(frameon=False, loc="lower right", markerscale=0.6)
    return as_svg(figure)


def sweeps(searches: Searches) -> Markup:
    figure = new_figure(_WIDTH_IN)
    panels = figure.subplots(1, len(SWEEPS), sharey=True)
    for axes, (name, experiments) in zip(panels, SWEEPS.items(), strict=True):
        _runs(axes, list(map(str, SWEPT_VALUES[name])), list(map(searches.fitness, experiments)))
        axes.set_xlabel(SWEPT_NAMES[name])
    panels[0].set_ylabel("best fitness")
    return as_svg(figure)


def _runs(axes: Axes, labels: Sequence[str], fitnesses: Sequence[Readings]) -> None:
    """A dot for each run, and their mean with its interval."""
    for place, fitness in enumerate(fitnesses):
        mean, is_first = mean_of(fitness), place == 0
        spread = place + np.linspace(-0.2, 0.2, len(fitness))
        axes.plot(spread, fitness, ".", color="C0", alpha=0.4, label="a run" * is_first)
        axes.errorbar(place, mean.value, mean.margin, fmt="oC1", capsize=4, label="mean" * is_first)
    axes.set_xticks(range(len(labels)), labels)
    axes.set(xlim=(-0.5, len(labels) - 0.5), ylim=(0, 1.05))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def curves(
    searches: Searches, experiments: Mapping[str, Experiment], paper: Mapping[str, float]
) -> Markup:
    """Figures 7 to 9: fitness by generation, averaged over the runs."""
    figure, length = new_figure(_WIDTH_IN, 2.8), searches.size.generations + 1
    panels = figure.subplots(1, len(experiments), sharey=True)
    for axes, (name, experiment) in zip(panels, experiments.items(), strict=True):
        runs = [result["curves"] for result in searches.results(experiment)]
        # A run stops at the maximum. Its best is then known for good, but not its mean.
        best = np.array(
            [np.pad(run["best"], (0, length - len(run["best"])), "edge") for run in runs]
        )
        points = [mean_of(generation) for generation in best.T]
        axes.plot([point.value for point in points], label="best")
        lows, highs = [point.low for point in points], [point.high for point in points]
        axes.fill_between(range(length), lows, highs, alpha=0.2)
        shortest = min(len(run["mean"]) for run in runs)
        axes.plot(np.mean([run["mean"][:shortest] for run in runs], axis=0), label="mean")
        axes.axhline(paper.get(name, np.nan), color="black", linestyle=":", label="the paper")
        axes.set(title=name, xlabel="generation", ylim=(0, 1.05))
        axes.xaxis.set_major_locator(MaxNLocator(3, integer=True))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    panels[0].set_ylabel("fitness")
    panels[-1].legend(frameon=False, loc="lower right")
    return as_svg(figure)


def histogram(scores: Readings) -> Markup:
    figure = new_figure(_WIDTH_IN, 2.4)
    axes = figure.subplots()
    axes.hist(scores, np.linspace(0, 1, 51).tolist())
    axes.axvline(scores.mean(), color="C1", label="our mean")
    axes.axvline(published.OPPONENT, color="black", linestyle=":", label="the paper's mean")
    axes.set(xlabel="the staged opponent's score", ylabel="random genomes")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False)
    return as_svg(figure)


def starts(traces: Mapping[str, Trace]) -> Markup:
    """Figures 5 and 6."""
    figure = new_figure(_WIDTH_IN, 2.7)
    for axes, (name, trace) in zip(
        figure.subplots(1, len(traces), sharey=True), traces.items(), strict=True
    ):
        _draw(axes, trace, 0, upward=1)
        axes.set(title=name, xlim=(0, 2048), ylim=(0, 2048))
    return as_svg(figure)


def play(trace: Trace, from_the_side: bool = False) -> Markup:
    """Four moments of the fight, each with the last few seconds' tracks."""
    figure, fight = new_figure(_WIDTH_IN, 2.9), trace.fight()
    upward = 2 if from_the_side else 1
    frames = np.interp([0, 0.15, 0.4, 0.8], [0, 1], [fight.start, fight.stop - 1]).astype(int)
    for axes, frame in zip(figure.subplots(1, 4, sharex=True, sharey=True), frames, strict=True):
        _draw(axes, trace, frame, upward)
        ours, theirs = (
            (trace.health[frame, side] > 0).sum() for side in (trace.is_ours, ~trace.is_ours)
        )
        axes.set(
            title=f"{trace.time_s[frame]:.0f} s: {ours} against {theirs}", xlabel="metres east"
        )
    figure.axes[0].set_ylabel("metres up" if from_the_side else "metres north")
    return as_svg(figure)


def _draw(axes: Axes, trace: Trace, frame: int, upward: int) -> None:
    trail_m = trace.place_m[max(frame - _TRAIL_FRAMES, 0) : frame + 1]
    for force, side in (("friendly", ~trace.is_ours), ("opposing", trace.is_ours)):
        for marker, kind in (("o", ~trace.is_vulture), ("^", trace.is_vulture)):
            tracks_m = trail_m[:, side & kind & (trace.health[frame] > 0)]
            east_m, other_m, colour = tracks_m[..., 0], tracks_m[..., upward], COLOURS[force]
            axes.plot(east_m, other_m, color=colour, linewidth=0.6, alpha=0.4)
            axes.plot(east_m[-1], other_m[-1], marker, color=colour, markersize=3.5)
    axes.set_aspect("equal")
