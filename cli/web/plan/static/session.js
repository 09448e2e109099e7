// The plan as the server has it, and the one queue by which it is changed. planner.py answers.

import { say } from "./answer.js";
import { post, Refusal } from "./desk.js";

const PATIENCE_MS = 60_000;

export const samePlace = (one, other) => String(one) === String(other);

export const sayWhyNot = (error) => say(error instanceof Refusal ? error.message : "opfor plan did not answer.", true);

export class Session {
  state = { revision: -1 };
  sketch = null;
  #last = Promise.resolve();

  constructor(onState) {
    this.onState = onState;
  }

  item(place) {
    return place && this.sketch.items.find((item) => samePlace(item.place, place));
  }

  itemsOf(part) {
    return this.sketch.items.filter((item) => item.part === part);
  }

  /** Each waits for the one before, so that quick edits keep their order. */
  ask(path, content = {}) {
    const turn = this.#last.then(async () => {
      const signal = AbortSignal.timeout(PATIENCE_MS);
      this.state = await post(path, { ...content, revision: this.state.revision }, { signal });
      this.sketch = this.state.sketch ?? this.sketch;
      this.onState(Boolean(this.state.sketch));
    });
    this.#last = turn.catch(() => {});
    return turn;
  }

  /** Resolves to whether it was done. If not, it says why, and the page goes back to the plan as it is. */
  async act(path, content) {
    try {
      await this.ask(path, content);
      return true;
    } catch (error) {
      sayWhyNot(error);
      this.onState(true, true);
      return false;
    }
  }

  change(...changes) {
    return this.act("change", { changes });
  }
}
