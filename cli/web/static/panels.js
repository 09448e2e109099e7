// The text around the map.

import { byId, count, element, setChildren, setText } from "./dom.js";
import { forceItem } from "./forces.js";
import { formatDegrees } from "./graticule.js";
import { symbolUrl } from "./sprites.js";

export const timeOfDay = (timeS) => new Date((timeS % 86400) * 1000).toISOString().slice(11, 19);

function shotItem({ time_s: timeS, shooter, target, outcome }) {
  const party = ({ side, name }) => element("span", side, name);
  return element(
    "li",
    "",
    element("small", "", timeOfDay(timeS)),
    element("p", "", party(shooter), ...(target ? [element("small", "", "→"), party(target)] : [])),
    element("small", ["hit", "kill"].includes(outcome) ? outcome : "", outcome),
  );
}

function findingItem({ severity, who, problem, advice, count: cases, first_s: firstS, last_s: lastS }, nowS, live) {
  const minutesAgo = Math.floor((nowS - lastS) / 60);
  const span = [...new Set([firstS, lastS].map(timeOfDay))].join(" to ");
  const when = element("button", "", span, cases > 1 ? `, ${count(cases)} times` : "");
  when.title = live ? "Select the entity" : "Go there";
  Object.assign(when.dataset, { timeS: firstS, entity: problem.match(/\d+:\d+:\d+/)?.[0] ?? "" });
  const age = minutesAgo > 0 ? ` ${count(minutesAgo)} min ago` : nowS < firstS - 0.01 ? " later" : "";
  const parts = [when, element("em", "", age), element("b", "", `From ${who}`), problem, element("small", "", advice)];
  return element("li", age ? `${severity} not-now` : severity, ...parts);
}

function showFacts(id, facts) {
  setChildren(id, Object.entries(facts).flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)]));
}

/** Of one of an inject's own units. `marking` is its target's. */
export function showConduct(conduct, marking) {
  if (!conduct) return showFacts("conduct", {});
  const { group, order, rule, target, target_range_m: rangeM } = conduct;
  const range = rangeM < 1000 ? `${rangeM} m` : `${(rangeM / 1000).toFixed(1)} km`;
  showFacts("conduct", {
    Group: group,
    Order: order,
    Now: rule,
    Target: target ? `${marking || target}, ${range} away` : "none",
  });
}

function showSelection(entity) {
  byId("selection").hidden = !entity;
  if (!entity) return;
  const symbol = byId("selection-symbol");
  if (!symbol.src.endsWith(entity.symbol) || (symbol.complete && !symbol.naturalWidth)) symbol.src = symbolUrl(entity.symbol);
  byId("selection").className = entity.side;
  setText("selection-marking", entity.marking || entity.id);
  setText("selection-type", entity.type_name);
  showFacts("selection-facts", {
    Force: entity.force,
    Damage: entity.damage,
    Position: `${formatDegrees(entity.lat, 5, "NS")} ${formatDegrees(entity.lon, 5, "EW")}`,
    Height: `${count(Math.round(entity.alt) + 0)} m`,
    Speed: `${count(Math.round(entity.speed_mps * 3.6))} km/h`,
    Heading: `${String(Math.round(entity.heading_deg) % 360).padStart(3, "0")}°`,
    Entity: `${entity.id}, exercise ${entity.exercise}`,
    Type: entity.type,
    "Last heard": `${entity.age_s.toFixed(0)} s ago`,
  });
}

function notices(frame, status, { strays, tilesFailed }) {
  const some = (number, one, many) => number && (number === 1 ? `1 entity ${one}` : `${count(number)} entities ${many}`);
  const whyEmpty = status.live || !(status.examined || status.growing) ? status.why_empty : "No entities at this time";
  return [
    some(frame.unplaced, "has no valid location, and is not shown", "have no valid location, and are not shown"),
    some(strays, "is far from the rest: zoom out to see it", "are far from the rest: zoom out to see them"),
    !frame.count && !frame.unplaced && whyEmpty,
    tilesFailed && `No tiles come from ${status.tiles.host}`,
  ].filter(Boolean);
}

export function showFrame(frame, status, troubles) {
  setChildren("forces", frame.forces.map(forceItem));
  setChildren("shots", frame.log.map(shotItem));
  showSelection(frame.selected);
  setText("notice", notices(frame, status, troubles).join("\n"));
  byId("notice").hidden = !byId("notice").textContent;
}

export function showFindings({ findings, more_findings: more, examined, missed_until_s: missedS, live }, nowS) {
  const notes = [
    more && `${count(more)} more: run opfor doctor to see them all`,
    missedS && `This machine missed some traffic before ${timeOfDay(missedS)}, which was not examined.`,
  ].filter(Boolean);
  setChildren("findings", [...findings.map((each) => findingItem(each, nowS, live)), ...notes.map((note) => element("li", "", note))]);
  setText("finding-count", findings.length ? count(findings.length + more) : "");
  byId("findings").className = examined ? "examined" : "";
  byId("findings").dataset.empty = examined ? "Nothing wrong found" : "No DIS heard, so nothing examined";
}

export function showState(state) {
  byId("state").className = state.toLowerCase();
  setText("state", state);
}

export function showStatus({ title, live, growing }) {
  document.title = `${title} · opfor`;
  setText("source", title);
  showState(live ? "Live" : growing ? "Reading" : "Capture");
}
