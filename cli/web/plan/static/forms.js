// The form of the selected table, made from the fields that fields.py finds in the schema.

import { say } from "./answer.js";
import { byId, element } from "./dom.js";
import { samePlace } from "./session.js";
import { BLANKS, groupName, labelOf, listed, MEANINGS, scaleOf, unitOf } from "./words.js";

// Behind "More", unless they are set or at fault.
const SELDOM = {
  groups: ["up_m", "up_spread_m", "speed_mps", "radius_m", "facing", "leaves_s", "track", "arrives_s", "rides"],
  rules: ["step_s", "influence_cell_m", "influence_refresh_s", "physics", "sensing", "delay_s"],
};
const FORCES = ["opposing", "friendly"];
const DRAWN = ["route", "area", "point"];

function button(text, onclick, ariaLabel = null) {
  return Object.assign(element("button", "", text), { onclick, ariaLabel });
}

const tidy = (name) => String(name).trim().toLowerCase();

export class Form {
  showsAll = false;

  /** `draw` is given a field and its place, for the user to click on the map. */
  constructor(session, { fields, controllers }, draw) {
    Object.assign(this, { session, fields, controllers, draw });
  }

  /** A row is replaced only if it differs, so that typing goes on while an earlier change is answered. */
  show(items, faults, afresh) {
    this.hasHidden = false;
    const rows = items.flatMap((item) => this.#rows(item, this.fields[item.part], item.place, item.values, faults));
    if (this.hasHidden || (this.showsAll && items.some(({ part }) => SELDOM[part]))) rows.push(this.#more(items, faults));
    if (!items.length) rows.push(element("p", "", "Click a group, the objective or an order to change it. Drag a group to move it, and its yellow knob to turn it."));
    const parent = byId("form");
    const old = new Map(afresh ? [] : Array.from(parent.children, (row) => [row.signature, row]));
    const focused = parent.contains(document.activeElement) && document.activeElement.ariaLabel;
    const wanted = rows.map((row) => old.get(row.signature) ?? row);
    for (const row of [...parent.children]) if (!wanted.includes(row)) row.remove();
    wanted.forEach((row, index) => parent.children[index] === row || parent.insertBefore(row, parent.children[index] ?? null));
    if (focused && !parent.contains(document.activeElement)) {
      [...parent.querySelectorAll("[aria-label]")].find(({ ariaLabel }) => ariaLabel === focused)?.focus();
    }
  }

  /** The first thing that the table lacks and that is drawn, if an order or objective cannot do without it. */
  lacking({ part, values, unwanted }) {
    const isNeeded = ({ key, kind }) => kind === "area" && !unwanted.includes(key) && !values[key];
    return this.fields[part].find(isNeeded);
  }

  #more(items, faults) {
    const toggle = button(this.showsAll ? "Fewer" : "More…", () => {
      this.showsAll = !this.showsAll;
      this.show(items, faults);
    });
    return Object.assign(toggle, { id: "more", signature: Symbol() });
  }

  #rows(item, fields, parent, values, faults) {
    return fields.flatMap((field) => {
      const { key } = field;
      const [place, value] = [[...parent, key], values?.[key]];
      const isTop = parent === item.place;
      if (key === "north_m" || (isTop && item.unwanted.includes(key) && value === undefined)) return [];
      const isSeldom = isTop && SELDOM[item.part]?.includes(key) && value === undefined && !faults.includes(key);
      if (isSeldom && !this.showsAll) return (this.hasHidden = true), [];
      const label = key === "east_m" ? "Place" : labelOf(item.part, key);
      const shape = item.shapes.find((each) => samePlace(each.place, key === "east_m" ? parent : place));
      const row = this.#row(item, field, place, value, label, shape);
      const choices = field.kind.startsWith("name") ? this.#names() : key === "type" && this.session.sketch.unit_types;
      return Object.assign(row, { signature: JSON.stringify([place, value, shape, choices]) });
    });
  }

  #row(item, field, place, value, label, shape) {
    const set = (next) => this.session.change({ place, value: next });
    if (field.kind === "table") return this.#fieldset(item, field, place, value, label);
    if (field.kind === "tables") {
      const tables = listed(value).map((each, index) => this.#fieldset(item, field, [...place, index], each, `${label} ${index + 1}`));
      return element("div", "", ...tables, button(`Add to ${label.toLowerCase()}`, () => this.session.change({ place: [...place, tables.length], value: {} })));
    }
    if (field.kind === "routes") {
      const routes = [...listed(value), undefined].map((each, index) => {
        const its = item.shapes.find((other) => samePlace(other.place, [...place, index]));
        return this.#row(item, { ...field, kind: "route" }, [...place, index], each, `${label} ${index + 1}`, its);
      });
      return element("div", "", ...routes);
    }
    const [control, ...notes] =
      field.key === "east_m" ? [this.#place(place.slice(0, -1), shape)]
      : DRAWN.includes(field.kind) ? [this.#drawn(field, place, value, label, shape)]
      : field.kind === "names" ? this.#severalNames(field, value, set)
      : this.#plain(field, value, set);
    control.ariaLabel = label;
    const unit = field.kind === "number" && field.key !== "east_m" && unitOf(field.key);
    return element("div", "field", element("span", "", unit ? `${label}, ${unit}` : label), control, ...notes);
  }

  #fieldset(item, field, place, value, label) {
    const remove = value ? [button("Remove", () => this.session.change({ place }), `Remove ${label}`)] : [];
    return element("fieldset", "", element("legend", "", label), ...this.#rows(item, field.parts, place, value, []), ...remove);
  }

  #plain({ key, kind, required, choices, default: usual }, value, set) {
    if (key === "type") [kind, choices] = ["choice", this.session.sketch.unit_types];
    if (kind === "name") [kind, choices] = ["choice", this.#names().filter((name) => !FORCES.includes(name))];
    if (kind === "switch") [kind, choices] = ["choice", [false, true]];
    if (kind === "choice") {
      const shown = value ?? usual;
      const options = [...new Set([...(required || usual !== null ? [] : [null]), ...choices, shown])];
      const text = (each) => (each === null ? (BLANKS[key] ?? "") : ({ true: "yes", false: "no" }[each] ?? each));
      const select = element("select", "", ...options.map((each) => new Option(text(each), each ?? "", false, each === shown)));
      select.onchange = () => set(options[select.selectedIndex]);
      const meaning = MEANINGS[`${key}.${shown}`] ?? MEANINGS[shown];
      return [select, ...(meaning ? [element("small", "", meaning)] : [])];
    }
    const input = element("input", "");
    const shown = (each) => (typeof each === "number" ? Number((each * scaleOf(key)).toFixed(scaleOf(key) === 1 ? 6 : 2)) : each);
    Object.assign(input, { value: listed(value).map(shown).join(" to "), placeholder: shown(usual) ?? BLANKS[key] ?? "" });
    input.onchange = () => {
      const text = input.value.trim();
      if (!text || kind !== "number") return set(text || null);
      // Some numbers may be a range, within which evolution chooses.
      const numbers = text.split(/\s+to\s+/i).map((each) => Number((Number(each) / scaleOf(key)).toFixed(6)));
      if (numbers.every(Number.isFinite)) return set(numbers.length > 1 ? numbers : numbers[0]);
      say(`"${text}" is not a number. Leave out the unit and any commas.`, true);
      input.value = listed(value).map(shown).join(" to ");
    };
    if (!["controller", "opponent"].includes(key)) return [input];
    input.setAttribute("list", `${key}-names`);
    return [input, Object.assign(element("datalist", "", ...this.controllers.map((name) => new Option(name))), { id: `${key}-names` })];
  }

  #place(place, shape) {
    const [lat, lon] = shape?.deg[0] ?? [];
    const degrees = (angle, letters) => `${Math.abs(angle).toFixed(5)}${letters[Number(angle < 0)]}`;
    const value = shape ? `${degrees(lat, "NS")},${degrees(L.Util.wrapNum(lon, [-180, 180]), "EW")}` : "";
    const input = Object.assign(element("input", ""), { value, title: "Degrees, MGRS, or metres east and north" });
    input.onchange = () => this.session.change({ place, at: input.value });
    return input;
  }

  #drawn(field, place, value, label, shape) {
    const count = shape?.deg.length;
    const text = !shape ? "none" : field.kind === "area" ? `radius ${Math.round(shape.radius_m).toLocaleString("en")} m` : `${count} place${count > 1 ? "s" : ""}`;
    const name = label.toLowerCase();
    const clear = value === undefined ? [] : [button("×", () => this.session.change({ place }), `Clear the ${name}`)];
    return element("div", "row", element("span", "", text), button("Draw…", () => this.draw(field, place), `Draw the ${name}`), ...clear);
  }

  /** As an order names it. */
  nameOf(group) {
    const isNamesake = (other) => [groupName(other), other.values.type].map(tidy).includes(tidy(groupName(group)));
    const isShared = this.session.itemsOf("groups").some((other) => other.values.force !== group.values.force && isNamesake(other));
    return isShared ? `${group.values.force} ${groupName(group)}` : groupName(group);
  }

  #names() {
    const groups = this.session.itemsOf("groups").filter(({ values }) => FORCES.includes(values.force));
    return [...groups.map((group) => this.nameOf(group)), ...FORCES];
  }

  #severalNames({ key, choices }, value, set) {
    const chosen = listed(value);
    const offered = choices.length ? choices : this.#names();
    const names = new Map([...offered, ...chosen].map((name) => [tidy(name), name]));
    const buttons = Array.from(names, ([word, name]) => {
      const others = chosen.filter((each) => tidy(each) !== word);
      const next = others.length < chosen.length ? others : [...chosen, name];
      const toggle = button(name, () => set(next.length > 1 ? next : (next[0] ?? null)), name);
      return Object.assign(toggle, { ariaPressed: String(others.length < chosen.length) });
    });
    const usual = key === "group" && `the whole ${this.session.sketch.force} force`;
    return [Object.assign(element("div", "names", ...buttons), { role: "group" }), ...(usual && !chosen.length ? [element("small", "", `With none chosen, it is ${usual}.`)] : [])];
  }
}
