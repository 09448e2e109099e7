"""A plan on the ground: positions, fields of fire, routes, and where the enemy fell."""

import base64
import io
import itertools
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from opfor.cgf.skirmish.ground.terrain import EYE_M, Terrain
from opfor.cgf.skirmish.plans.chooser import FLYING_MARK_M, MARK_M, UNMASKS_M
from opfor.evolve.briefing.brief import Plan
from opfor.evolve.briefing.posts import Position, Post
from opfor.evolve.genomes.plan_edits import OPENS, PLACE, WATCH
from opfor.evolve.reports.pages import new_figure
from opfor.evolve.vocabulary.conduct import Flags, Readings
from opfor.scenarios.formations import pointing
from opfor.scenarios.picture import draw_ground, draw_objective
from opfor.scenarios.picture_labels import Label, place_labels
from opfor.scenarios.terrain.relief import View

MOST_MAPS = 6
_COLOURS = ("#d1352b", "#8e2fb0", "#d97a00", "#0b7d4f", "#c2187a", "#6b4a1e", "#4d4d4d", "#8a8a00")
_ENEMY = "#1f6fc4"
_ARC_DEG = 35  # to either side of what a position watches
_VIEW_PX = 260


def plans_figure(plans: Sequence[Plan]) -> Figure:
    figure = new_figure(10, 7.4 * len(plans[:MOST_MAPS]))
    panels = figure.subplots(len(plans[:MOST_MAPS]), squeeze=False)[:, 0]
    labels = [draw_plan(axes, plan) for axes, plan in zip(panels, plans, strict=False)]
    figure.draw_without_rendering()  # names are placed on the finished layout
    for axes, names in zip(panels, labels, strict=True):
        place_labels(axes, names, [name.place_m for name in names] or [(0, 0)])
    return figure


def plan_image(plan: Plan) -> str:
    """As the source of an image in a page."""
    plans_figure([plan]).savefig(file := io.BytesIO(), format="png", dpi=120)
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def draw_plan(axes: Axes, plan: Plan) -> list[Label]:
    """Returns the names that are still to be placed."""
    field, conduct = plan.arena.field, plan.conduct
    terrain, labels = Terrain(field.ground, field.land), draw_objective(axes, field.settings)
    enemy = next(f for f in (field.settings.force, field.settings.enemy_force) if f != plan.force)
    traces_m = conduct.traces_m[:, :, conduct.units_of(enemy)]
    _draw_tracks(axes, traces_m, _ENEMY, 0.3)
    shown = [conduct.traces_m.reshape(-1, 2), *(np.array([each.place_m]) for each in labels)]
    if len(starts_m := _known(traces_m[0, :1].reshape(-1, 2))):
        axes.plot(*starts_m.T, "s", color=_ENEMY, ms=4)
        labels.append(Label(f"{enemy} force", tuple(starts_m[0]), _ENEMY))
    for post, colour in zip(plan.posts, itertools.cycle(_COLOURS)):
        units = field.layout.group == post.group
        _draw_tracks(axes, conduct.traces_m[:, :1, units], colour, 0.8)
        axes.plot(*conduct.last_place_m[conduct.killed_by(units)].T, "x", c=colour, ms=4, mew=0.8)
        group = field.settings.groups[post.group]
        places_m = [tuple(each.choice[PLACE]) for each in post.positions]
        if not (post.positions and post.positions[0].freedom.is_prepared):
            axes.plot(group.east_m, group.north_m, "s", color=colour, ms=5, mfc="white", zorder=4)
        if not places_m:
            labels.append(Label(post.name, (group.east_m, group.north_m), colour))
        for number, (position, place_m) in enumerate(zip(post.positions, places_m, strict=True), 1):
            _draw_position(axes, terrain, post, position, colour)
            labels.append(Label(post.name + f" {number}" * (len(places_m) > 1), place_m, colour))
        if post.approach:
            places_m[:0] = (group.east_m, group.north_m), tuple(post.approach.choice[PLACE])
        for start_m, end_m in itertools.pairwise(places_m):
            arrow = {"arrowstyle": "-|>", "color": colour, "lw": 1.6, "ls": "--", "shrinkB": 6}
            axes.annotate("", end_m, start_m, arrowprops=arrow, zorder=4)
        shown.append(np.array([*places_m, (group.east_m, group.north_m)]))
    _draw_key(axes, plan.posts)
    draw_ground(axes, plan.arena.scenario)
    _frame(axes, plan, _known(np.concatenate(shown)))
    return labels


def field_of_fire(terrain: Terrain, post: Post, position: Position, view: View) -> Flags:
    """The pixels in its arc and opening range, and for direct fire in its sight."""
    place_m, (east_m, north_m) = position.choice[PLACE], view.places_m()
    offsets = east_m - place_m[0] + 1j * (north_m - place_m[1])
    facing = complex(*(position.choice[WATCH] - place_m))
    covered: Flags = abs(offsets) <= position.choice[OPENS] * post.range_m
    covered &= abs(np.angle(offsets * facing.conjugate(), deg=True)) <= _ARC_DEG
    unit, weapon = post.unit_type, post.unit_type.weapon
    if weapon and weapon.flight != "indirect":
        flies = unit.domain == "air"
        eye_m = unit.least_height_m + UNMASKS_M if flies else unit.height_m or EYE_M
        mark_m = FLYING_MARK_M if {*weapon.engages} == {"air"} else MARK_M
        eye = (*place_m, eye_m)
        covered[covered] = terrain.seen_from(eye, east_m[covered], north_m[covered], mark_m)
    return covered


def _draw_position(
    axes: Axes, terrain: Terrain, post: Post, position: Position, colour: str
) -> None:
    place_m, freedom = position.choice[PLACE], position.freedom
    axes.plot(*place_m, "D", color=colour, ms=8, mec="white", zorder=5)
    if freedom.key.order == "defend":
        centre_m = freedom.east_m, freedom.north_m
        axes.add_patch(Circle(centre_m, freedom.radius_m, fill=False, color="#222", lw=0.5))
    if not (reach_m := position.choice[OPENS] * post.range_m):
        return
    bearing = np.angle(complex(*(position.choice[WATCH] - place_m)))
    arc = complex(*place_m) + reach_m * pointing(
        bearing + np.radians(np.linspace(-1, 1) * _ARC_DEG)
    )
    edge = np.array([complex(*place_m), *arc, complex(*place_m)])
    axes.plot(edge.real, edge.imag, color=colour, lw=0.6, alpha=0.7, ls=(0, (6, 3)))
    if post.unit_type.weapon and post.unit_type.weapon.flight == "indirect":
        return  # it reaches all of its arc, and shading would hide the others'
    east_m, north_m = (edge.real.min(), edge.real.max()), (edge.imag.min(), edge.imag.max())
    covered = field_of_fire(terrain, post, position, View.of(east_m, north_m, _VIEW_PX))
    axes.imshow(
        covered[..., None] * np.array(to_rgba(colour)) * (1, 1, 1, 0.24),
        extent=(*east_m, *north_m),
        zorder=1,
    )


def _draw_tracks(axes: Axes, traces_m: Readings, colour: str, alpha: float) -> None:
    if traces_m.size:
        lines_m = traces_m.reshape(len(traces_m), -1, 2)
        axes.plot(lines_m[..., 0], lines_m[..., 1], color=colour, lw=0.8, alpha=alpha, zorder=2)


def _draw_key(axes: Axes, posts: Sequence[Post]) -> None:
    grey = "#555"
    axes.plot([], [], "D", color=grey, label="position")
    axes.plot([], [], "s", color=grey, mfc="white", label="start")
    axes.plot([], [], color=grey, lw=0.6, ls=(0, (6, 3)), label="arc, to opening range")
    axes.fill([], [], color=grey, alpha=0.3, lw=0, label="field of fire")
    if any(each.freedom.key.order == "defend" for post in posts for each in post.positions):
        axes.plot([], [], color="#222", lw=0.5, label="area that its order allows")
    if any(len(post.positions) > 1 or post.approach for post in posts):
        axes.plot([], [], "--", color=grey, lw=1.6, label="to its next position")
    axes.plot([], [], color=grey, lw=0.8, label="its tracks in one battle")
    axes.plot([], [], "x", color=grey, label="its kills in all battles")
    axes.plot([], [], color=_ENEMY, lw=0.8, alpha=0.6, label="the enemy's tracks")


def _frame(axes: Axes, plan: Plan, shown_m: Readings) -> None:
    """A square round the fight, cut to the map."""
    area, least_m, most_m = plan.arena.field.settings.map, shown_m.min(axis=0), shown_m.max(axis=0)
    half_m = max(0.58 * (most_m - least_m).max(), 500)
    east_m, north_m = (
        np.clip([middle_m - half_m, middle_m + half_m], edges_m[0], edges_m[1])
        for middle_m, edges_m in zip(
            (least_m + most_m) / 2, (area.east_m, area.north_m), strict=True
        )
    )
    axes.set(xlim=east_m, ylim=north_m, xlabel="metres east", ylabel="metres north", aspect=1)
    axes.set_title(
        f"The {plan.force} force's plan for {plan.arena.scenario.name}", parse_math=False
    )
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=9)


def _known(places_m: Readings) -> Readings:
    return np.asarray(places_m[~np.isnan(places_m[:, 0])])
