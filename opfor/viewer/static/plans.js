// Standing orders, the order being drafted and the selected unit's target, on the canvas.

import { colours, font, remPx } from "./theme.js";

const METRES_PER_DEGREE = 111_195;

function trace(context, points, closed = false) {
  context.beginPath();
  for (const point of points) context.lineTo(...point);
  if (closed) context.closePath();
  context.stroke();
}

function drawPlan(context, view, plan, starts, colour) {
  context.strokeStyle = context.fillStyle = colour;
  const route = plan.route_deg.map((place) => view.pixel(place));
  const centre = plan.area_deg && view.pixel(plan.area_deg);
  context.setLineDash([2, 6]);
  for (const start of route.length || centre ? starts : []) {
    trace(context, [view.pixel(start), centre ?? route[0]]);
  }
  context.setLineDash([9, 5]);
  trace(context, route, plan.order === "patrol" && route.length > 2);
  for (const [x, y] of centre ? [centre] : route) context.fillRect(x - 3.5, y - 3.5, 7, 7);
  if (!centre) return;
  const [lat, lon] = plan.area_deg;
  const radiusPx = centre[1] - view.pixel([lat + plan.radius_m / METRES_PER_DEGREE, lon])[1];
  context.beginPath();
  context.arc(...centre, radiusPx, 0, 2 * Math.PI);
  context.stroke();
  context.save();
  context.globalAlpha *= 0.08;
  context.fill();
  context.restore();
}

/** The edges of a scenario's map, and the area that its objective names. */
export function drawOutline(context, view, { corners_deg: cornersDeg, objective }) {
  context.save();
  context.strokeStyle = colours.muted;
  context.globalAlpha = 0.5;
  trace(context, cornersDeg.map((place) => view.pixel(place)), true);
  if (objective) {
    Object.assign(context, { globalAlpha: 1, lineWidth: 2, font: font(remPx(), 600), textAlign: "center" });
    drawPlan(context, view, { ...objective, route_deg: [] }, [], colours.good);
    const [lat, lon] = objective.area_deg;
    const [x, y] = view.pixel([lat - objective.radius_m / METRES_PER_DEGREE, lon]);
    context.fillText("Objective", x, y + 1.2 * remPx());
  }
  context.restore();
}

/** Units that are circles of their real size, as in Asteroids. The ship has a nose. */
export function drawBodies(context, { frame, view, rows, xs, ys }) {
  const pixelsAMetre = view.scale / (360 * METRES_PER_DEGREE * Math.cos((view.bounds.getCenter().lat * Math.PI) / 180));
  context.lineWidth = 2;
  for (const row of rows) {
    const { radius_m: radiusM, side } = frame.look(row);
    if (!radiusM) continue;
    const [radiusPx, heading] = [Math.max(1, radiusM * pixelsAMetre), frame.headingRad(row)];
    context.strokeStyle = colours[side];
    context.beginPath();
    context.arc(xs[row], ys[row], radiusPx, 0, 2 * Math.PI);
    if (side === "opposing") {
      context.moveTo(xs[row], ys[row]);
      context.lineTo(xs[row] + Math.sin(heading) * (radiusPx + 10), ys[row] - Math.cos(heading) * (radiusPx + 10));
    }
    context.stroke();
  }
}

/** Beneath the symbols. */
export function drawPlans(context, scene, { situation, chosen, draft, isChosen }) {
  const { view, frame, rows, xs, ys, symbolPx } = scene;
  context.save();
  context.lineWidth = 1;
  context.strokeStyle = colours.muted;
  context.globalAlpha = draft ? 0.9 : 0.35;
  trace(context, situation.corners_deg.map((place) => view.pixel(place)), true);

  context.lineWidth = 2;
  for (const group of situation.groups.filter(({ alive }) => alive)) {
    context.globalAlpha = draft || (chosen.length && !chosen.includes(group)) ? 0.35 : 0.85;
    drawPlan(context, view, group, [group.centre_deg], colours[group.force]);
  }
  context.globalAlpha = 1;
  const starts = chosen.filter(({ alive }) => alive).map((group) => group.centre_deg);
  if (draft) drawPlan(context, view, draft.plan(), starts, colours.text);

  context.globalAlpha = 0.22;
  context.fillStyle = colours.text;
  context.beginPath();
  for (const row of chosen.length ? rows : []) {
    if (frame.look(row).destroyed || !isChosen(frame.keys[row])) continue;
    context.moveTo(xs[row], ys[row]);
    context.arc(xs[row], ys[row], 0.56 * symbolPx, 0, 2 * Math.PI);
  }
  context.fill();
  context.restore();
}

/** A line from the unit to its target, and sights round the target. */
export function drawTarget(context, { xs, ys, symbolPx }, row, targetRow) {
  const [x, y, radius] = [xs[targetRow], ys[targetRow], Math.max(10, 0.5 * symbolPx)];
  const bearing = Math.atan2(y - ys[row], x - xs[row]);
  const from = (centreX, centreY, angle, reach) => [centreX + Math.cos(angle) * reach, centreY + Math.sin(angle) * reach];
  context.save();
  context.strokeStyle = colours.warning;
  context.lineWidth = 2;
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.stroke();
  for (const quarter of [0.5, 1.5, 2.5, 3.5]) {
    trace(context, [radius, radius + 7].map((reach) => from(x, y, (quarter * Math.PI) / 2, reach)));
  }
  context.setLineDash([4, 4]);
  trace(context, [from(xs[row], ys[row], bearing, radius), from(x, y, bearing, -radius)]);
  context.restore();
}
