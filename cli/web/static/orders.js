// The instructor's panel: choose groups, then an order, then its places on the map.

import { say } from "./answer.js";
import { Checkpoints } from "./checkpoints.js";
import { duration } from "./clock.js";
import { getSituation, redeemTicket, Refusal, sendOrder } from "./desk.js";
import { byId, element, setChildren, setText } from "./dom.js";
import { Draft, needsPlaces } from "./draft.js";

const LOG_SHOWN = 200;

const keyOf = (exercise, id) => id.split(":").reduce((key, part) => (key << 16n) | BigInt(part), BigInt(exercise));
const once = (action) => (event) => void (event.detail < 2 && action()); // for a double click too
const holds = (group, number) => group.entities.some(([first, last]) => first <= number && number <= last);

function groupItem({ name, force, alive, waiting, units, order, holds_fire: holdsFire, controller }, isChosen) {
  const state = alive ? order : waiting ? `to arrive, then ${order}` : "gone";
  const button = element(
    "button",
    alive || waiting ? force : `${force} gone`,
    element("b", "", name),
    element("span", "", `${alive}/${units}`),
    element("small", "", state, ...(holdsFire ? [element("em", "", " · hold fire")] : [])),
    element("small", "", controller),
  );
  button.ariaPressed = String(isChosen);
  return button;
}

function logItem({ simulated_s: simulatedS, by, refused, text }) {
  return element("li", refused ? "refused" : "", element("small", "", `${duration(simulatedS)} · ${by}`), text);
}

export class Orders {
  situation = null;
  draft = null;
  #names = new Set(); // of the chosen groups; none is the whole force
  #unit = null; // the number of the unit that was picked on the map
  #checkpoints = new Checkpoints((order) => this.#give({ ...order, group: [] }));
  #logged = 0;
  #unanswered = new Set(); // orders, as JSON

  constructor(map) {
    this.map = map;
    byId("orders").hidden = false;
    byId("groups").onclick = (event) => {
      const index = [...byId("groups").children].indexOf(event.target.closest("button"));
      if (index >= 0) this.#choose(this.situation.groups[index], event);
    };
    byId("only-one").onchange = () => this.#show();
    byId("whole-force").onclick = () => this.#choose(null);
    for (const button of byId("orders").querySelectorAll("[data-order]")) {
      const { order } = button.dataset;
      button.onclick = once(() => (needsPlaces(order) ? this.#draw(order) : this.#give({ order })));
    }
    for (const button of byId("difficulty").querySelectorAll("button")) {
      button.onclick = once(() => this.#give({ order: "difficulty", difficulty: Number(button.textContent) }));
    }
    byId("change").onsubmit = (event) => {
      event.preventDefault();
      this.#give({ order: "controller", controller: byId("controller").value.trim() });
    };
    byId("mark").onsubmit = (event) => {
      event.preventDefault();
      this.#give({ order: "bookmark", text: byId("bookmark").value, group: [] });
      byId("mark").reset();
    };
    byId("change").querySelector("button").onclick = ({ detail }) => detail < 2;
    byId("orders").onkeydown = (event) => {
      if (event.repeat && event.key === "Enter") event.preventDefault();
    };
    byId("draft-give").onclick = once(() => this.#giveDraft());
    byId("draft-undo").onclick = () => this.#undo();
    byId("draft-cancel").onclick = () => this.#begin(null);
    map.on("mousemove mouseout", ({ type, latlng }) => {
      if (!this.draft) return;
      this.draft.pointer = type === "mousemove" ? latlng : null;
      this.draft.show(this.#whom());
    });
  }

  /** `selected` is the key of the entity whose conduct is wanted. */
  async refresh(selected) {
    try {
      await redeemTicket();
      this.situation = await getSituation(this.#logged, this.#numberOf(selected));
      setText("no-orders", "");
    } catch (error) {
      // The log stays when the exercise ends, and a route that is being drawn outlives a lost request.
      byId("controls").inert = true;
      setText("no-orders", error instanceof Refusal ? error.message : "inject has ended, or does not answer.");
      if (!(error instanceof Refusal)) throw error;
      return this.#begin(null);
    }
    byId("controls").hidden = byId("record").hidden = byId("controls").inert = false;
    const { log, controllers } = this.situation;
    this.#logged += log.length;
    byId("log").prepend(...log.slice(-LOG_SHOWN).map(logItem).reverse());
    while (byId("log").children.length > LOG_SHOWN) byId("log").lastChild.remove();
    setChildren("controllers", controllers.map((name) => new Option(name)));
    this.#checkpoints.show(this.situation.checkpoints);
    this.#show();
  }

  /** What the picture draws. */
  get plans() {
    const [{ situation, draft }, chosen] = [this, this.#chosen()];
    const isChosen = (key) =>
      this.#single() ? this.#single() === this.#numberOf(key) : chosen.some((group) => holds(group, this.#numberOf(key)));
    return situation && { situation, chosen, draft, isChosen };
  }

  /** What the entity is doing and its target's key, if it is ours and that is known yet. */
  conductOf(key) {
    const conduct = this.situation?.conduct;
    if (!conduct || conduct.entity !== this.#numberOf(key)) return null;
    return { ...conduct, targetKey: conduct.target && keyOf(this.situation.exercise, conduct.target) };
  }

  /** Picking one of our units on the map chooses its group. */
  onSelect(key, event) {
    const group = this.situation?.groups.find((each) => holds(each, this.#numberOf(key)));
    if (group) this.#choose(group, event, this.#numberOf(key));
  }

  /** These two return whether the draft took the event. */
  onClick(latlng) {
    this.draft?.add(latlng);
    this.draft?.show(this.#whom());
    return Boolean(this.draft);
  }

  onKey(event) {
    const { key, target } = event;
    if (!this.draft || target.matches("#find, #controller, #bookmark")) return false;
    if (key === "Escape") this.#begin(null);
    else if (key === "Enter" && !target.matches(`button:not([data-order="${this.draft.verb}"])`)) this.#giveDraft();
    else if (key === "Backspace" && !target.matches("input")) this.#undo();
    else return false;
    event.preventDefault();
    return true;
  }

  #numberOf(key) {
    const { exercise, identifiers } = this.situation ?? {};
    return key && identifiers && key >> 16n === keyOf(exercise, identifiers) ? Number(key & 0xffffn) : null;
  }

  #chosen() {
    return this.situation?.groups.filter(({ name }) => this.#names.has(name)) ?? [];
  }

  #single() {
    return byId("only-one").checked ? this.#unit : null;
  }

  #whom() {
    if (this.#single()) return `Unit ${this.#single()} of ${[...this.#names]}`;
    return [...this.#names].join(", ") || `The ${this.situation.force} force`;
  }

  #choose(group, { shiftKey, ctrlKey, metaKey } = {}, unit = null) {
    if (!(shiftKey || ctrlKey || metaKey)) this.#names.clear();
    if (group && !this.#names.delete(group.name)) this.#names.add(group.name);
    this.#unit = this.#names.size === 1 && this.#names.has(group.name) ? unit : null;
    this.#show();
  }

  #show() {
    const { groups, unlisted_groups: unlisted, force } = this.situation;
    // The buttons stay while their contents change, or a click or the focus could be lost.
    groups.forEach((group, index) => {
      const [item, old] = [groupItem(group, this.#names.has(group.name)), byId("groups").children[index]];
      if (!old) return byId("groups").append(item);
      if (old.isEqualNode(item)) return;
      Object.assign(old, { className: item.className, ariaPressed: item.ariaPressed });
      old.replaceChildren(...item.childNodes);
    });
    setText("unlisted", unlisted ? `${unlisted} more: name them to opfor order` : "");
    setText("whole-force", `The whole ${force} force`);
    byId("whole-force").ariaPressed = String(!this.#names.size);
    setText("whom", this.#whom());
    const meant = this.#names.size ? this.#chosen() : groups.filter((group) => group.force === force);
    for (const button of byId("orders").querySelectorAll("[data-special]")) {
      button.hidden = !meant.some((group) => group.special_orders.includes(button.dataset.order));
    }
    byId("only").hidden = !this.#unit;
    byId("umpiring").hidden = !this.situation.checkpoints;
    byId("escort").hidden = this.situation.objective !== "escort";
    byId("reinforce").hidden = !meant.some(({ waiting }) => waiting);
    for (const button of byId("difficulty").querySelectorAll("button")) {
      button.ariaCurrent = String(meant.every(({ controller }) => controller === `difficulty ${button.textContent}`));
    }
    this.draft?.show(this.#whom());
  }

  /** Places that have been clicked go with the new order, if they can. */
  #draw(verb) {
    if (this.draft && !this.draft.suits(verb)) {
      return say(`Give or cancel the order to ${this.draft.verb} first.`, true);
    }
    this.#begin(Object.assign(this.draft ?? new Draft(verb), { verb }));
  }

  #begin(draft) {
    if (draft !== this.draft) byId("draft-speed").value = "";
    this.draft = draft;
    byId("draft").hidden = !draft;
    byId("map").classList.toggle("drafting", Boolean(draft));
    this.map.doubleClickZoom[draft ? "disable" : "enable"]();
    for (const button of byId("orders").querySelectorAll("[data-order]")) {
      button.ariaCurrent = String(button.dataset.order === draft?.verb);
    }
    draft?.show(this.#whom());
  }

  #undo() {
    this.draft.places.pop();
    this.draft.show(this.#whom());
  }

  #giveDraft() {
    if (this.draft.isComplete) this.#give(this.draft.request());
  }

  async #give(order) {
    const request = { group: this.#single() ? [String(this.#single())] : [...this.#names], ...order };
    const sent = JSON.stringify(request);
    if (this.#unanswered.has(sent)) return;
    this.#unanswered.add(sent);
    let answer;
    try {
      answer = await sendOrder(request);
    } catch (error) {
      answer = { refused: true, text: error instanceof Refusal ? error.message : "No answer came. See the log." };
    }
    this.#unanswered.delete(sent);
    // A refused route can be mended, and one that is half drawn outlives any other order.
    if (order.places_deg ? !answer.refused : !this.draft?.places.length) this.#begin(null);
    say(answer.text, answer.refused);
  }
}
