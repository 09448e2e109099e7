// What is done with a plan: a trial battle, evolve, inject and review.

import { say } from "./answer.js";
import { post } from "./desk.js";
import { byId, element, setChildren, setText } from "./dom.js";
import { marker } from "./handles.js";
import { sayWhyNot } from "./session.js";
import { colours } from "./theme.js";

const points = (share) => (100 * share).toFixed(0);

function view(url) {
  byId("viewer").querySelector("iframe").src = url;
  byId("viewer").showModal();
}

function jobLines({ running, failed, progress, notes }) {
  const lines = running ? [progress, ...notes.slice(-1)] : failed ? notes.slice(-1) : ["Stopped."];
  return lines.map((line, index) => element(index ? "small" : "span", failed ? "failed" : "", line));
}

export class Running {
  #trial = null;
  #lastEvolved;

  constructor(map, session) {
    Object.assign(this, { session, tracks: L.layerGroup().addTo(map) });
    map.createPane("tracks").style.zIndex = 620; // over the handles
    map.getPane("tracks").style.pointerEvents = "none";
    const starts = {
      evolve: () => ({ minutes: Number(byId("minutes").value) }),
      inject: () => ({ run: byId("run").value, address: byId("address").value, both_forces: byId("both-forces").checked }),
    };
    for (const [job, options] of Object.entries(starts)) {
      byId(job).querySelector("button").onclick = ({ detail }) => detail < 2; // a double click would stop it again
      byId(job).onsubmit = (event) => {
        event.preventDefault();
        if (!session.state.jobs[job]?.running) session.act(job, options());
        else if (!document.activeElement.matches("input")) session.act("stop", { job });
      };
    }
    byId("trial").onclick = () => this.#play(0, true);
    byId("another").onclick = () => this.#play(this.#trial.battle + 1, false);
    byId("watch").onclick = () => view(this.#trial.url);
    byId("hide-outcome").onclick = () => this.#showTrial(null);
    byId("viewer").onclose = () => byId("viewer").querySelector("iframe").removeAttribute("src");
    byId("evolve-state").onclick = ({ target }) => target.matches("button") && post("report", { run: session.state.evolved.run }).then(view, sayWhyNot);
    byId("inject-state").onclick = ({ target }) => {
      if (target.matches("button")) post("review", {}).then(view, sayWhyNot);
    };
  }

  show() {
    const { jobs, runs, evolved, revision } = this.session.state;
    const own = this.session.item([]).values.controller ?? "the usual";
    const chosen = byId("run").value;
    setChildren("run", [new Option(`As written: ${own}`, ""), ...runs.map((run) => new Option(`Evolved: ${run.match(/run-\d+$/)}`, run))]);
    const isNew = evolved && evolved.run !== this.#lastEvolved;
    byId("run").value = isNew ? evolved.run : runs.includes(chosen) ? chosen : "";
    if (isNew) this.#play(0, false);
    this.#lastEvolved = evolved?.run;
    if (this.#trial && this.#trial.revision !== revision) this.#showTrial(null);

    for (const [job, name] of [["evolve", "Evolve"], ["inject", "Inject"]]) {
      const [button, text] = [byId(job).querySelector("button"), jobs[job]?.running ? `Stop ${job}` : name];
      if (button.textContent !== text) button.textContent = text;
    }
    setChildren("evolve-state", evolved ? this.#resultLines(evolved) : jobs.evolve ? jobLines(jobs.evolve) : []);
    const { running, failed, link } = jobs.inject ?? {};
    const command = running && link ? [Object.assign(element("a", "", "Open the map, and command it"), { href: link, target: "_blank" })] : [];
    const review = running || failed ? [] : [element("button", "link", "Review the fight")];
    setChildren("inject-state", jobs.inject ? [...command, ...jobLines(jobs.inject), ...review] : []);
  }

  #resultLines({ held_out_score: score, baseline, baseline_score: baselineScore, is_stale: isStale }) {
    return [
      element("span", "", `It scores ${points(score)} of 100 on new battles, and the hand-written ${baseline} scores ${points(baselineScore)}.`),
      ...(isStale ? [element("span", "failed", "The plan has changed since.")] : []),
      element("button", "link", "Read the report"),
    ];
  }

  async #play(battle, watch) {
    byId("trial").disabled = byId("another").disabled = true;
    setText("trial", "Fighting…");
    const slow = setTimeout(() => say("The first battle takes a minute or so, while opfor compiles."), 4000);
    try {
      await this.session.ask("state"); // after any change that is on its way
      const { revision } = this.session.state;
      const who = byId("run").value ? "The evolved force" : "The force as written";
      this.#showTrial({ ...(await post("trial", { run: byId("run").value, battle })), battle, revision, who });
      say("");
      if (watch) view(this.#trial.url);
    } catch (error) {
      sayWhyNot(error);
    }
    clearTimeout(slow);
    byId("trial").disabled = byId("another").disabled = false;
    setText("trial", "Trial battle");
  }

  #showTrial(trial) {
    this.#trial = trial;
    this.tracks.clearLayers();
    byId("outcome").hidden = !trial;
    byId("map").classList.toggle("with-tracks", Boolean(trial));
    if (!trial) return;
    setText("outcome-title", `${trial.who}, battle ${trial.battle + 1}`);
    setText("ending", trial.outcome);
    const style = { color: colours[this.session.sketch.force], interactive: false, pane: "tracks" };
    for (const { track_deg: track, destroyed } of trial.units) {
      L.polyline(track, { ...style, weight: 2, opacity: 0.8 }).addTo(this.tracks);
      const end = marker(track.at(-1), "ended", 16, { interactive: false, pane: "tracks" }).addTo(this.tracks);
      end.getElement().textContent = destroyed ? "✕" : "◯";
    }
    for (const place of trial.fired_deg) L.circleMarker(place, { ...style, color: colours.warning, radius: 3, stroke: false, fillOpacity: 1 }).addTo(this.tracks);
  }
}
