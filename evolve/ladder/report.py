"""The page that shows a ladder."""

from collections.abc import Sequence

from matplotlib.ticker import PercentFormatter

from opfor.evolve.briefing.brief import brief
from opfor.evolve.briefing.plan_map import plan_image
from opfor.evolve.evaluation.intervals import show_gain
from opfor.evolve.ladder.result import NAMES, Ladder
from opfor.evolve.ladder.trials import Trial
from opfor.evolve.reports.battles import Glossary, battle_page, middle_battle
from opfor.evolve.reports.pages import as_svg, new_figure, render

_WATCHED_BATTLES = 10


def render_report(ladder: Ladder, trials: Sequence[Trial], baseline: Trial) -> str:
    """`trials` are those of its levels."""
    figure = new_figure()
    axes, scores = figure.subplots(), [each.score for each in ladder.levels]
    bars = [f"{each.level} {each.name}" for each in ladder.levels], [s.value for s in scores]
    margins = [score.margin for score in scores]
    axes.bar(*bars, 0.6, yerr=margins, capsize=5, color="#6f9fd0", zorder=2)
    for (name, score), style in zip(ladder.baselines.items(), ("-", "--", ":"), strict=False):
        axes.axhline(score.value, color="#d9730d", linestyle=style, label=name, zorder=3)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylabel("mean score")
    axes.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1), ncols=3)
    novice, expert = (
        brief(each.subject, each.harness, each.seed, _WATCHED_BATTLES, with_costs=False)
        for each in (trials[0], trials[-1])
    )
    return render(
        "ladder.html",
        title=", ".join(ladder.scenarios),
        ladder=ladder,
        plot=as_svg(figure),
        glossary=Glossary.of(trials[0].harness.arenas, ladder.baselines),
        lead=show_gain(trials[-1].lead_over(trials[0])),
        lead_over_baseline=show_gain(trials[-1].lead_over(baseline)),
        briefings={NAMES[0]: novice, NAMES[-1]: expert},
        plan_image=plan_image,
        battles={NAMES[end]: _typical_battle(trials[end], NAMES[end]) for end in (0, -1)},
    )


def _typical_battle(trial: Trial, name: str) -> str:
    number = trial.first_battle + middle_battle(trial.outcomes)
    return battle_page(trial.harness.arenas[0], trial.controller, trial.seed, number, name)
