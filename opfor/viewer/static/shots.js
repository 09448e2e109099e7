// Lines of fire and the bursts of detonations, fading with age.

import { colours } from "./theme.js";

export const SHOT_LIFE_S = 2.5;

export function drawShots(context, { frame, view, symbolPx }, timeS, speed) {
  context.save();
  context.lineCap = "round";
  for (const shot of frame.shots) {
    const age = (timeS - shot.time_s) / (SHOT_LIFE_S * Math.max(1, speed));
    if (age < 0 || age > 1 || !shot.place) continue;
    const [x, y] = view.pixel(shot.place);
    context.globalAlpha = 1 - age;
    context.beginPath();
    if (shot.detonation) {
      context.strokeStyle = context.fillStyle = shot.hit ? colours.warning : colours.muted;
      context.lineWidth = 2;
      context.arc(x, y, symbolPx * (shot.hit ? 0.7 : 0.35) * (0.4 + Math.sqrt(age)), 0, 2 * Math.PI);
      context.stroke();
      context.globalAlpha = 0.3 * (1 - age) ** 2;
      context.fill();
    } else {
      context.strokeStyle = context.fillStyle = colours[shot.side];
      context.lineWidth = 1.5;
      context.moveTo(x, y);
      const [endX, endY] = view.pixel(shot.aim ?? shot.place);
      context.lineTo(endX, endY);
      context.stroke();
      // A bright round runs down the line, to show who fired at whom.
      const flown = Math.min(1, 3 * age);
      context.beginPath();
      context.arc(x + (endX - x) * flown, y + (endY - y) * flown, 3, 0, 2 * Math.PI);
      context.fill();
    }
  }
  context.restore();
}
