// A sentence over the map, for a few seconds.
import { byId, setText } from "./dom.js";

const ANSWER_MS = 8000;

let timer = null;

export function say(text, refused = false) {
  setText("answer", text);
  byId("answer").className = refused ? "refused" : "";
  clearTimeout(timer);
  timer = setTimeout(() => setText("answer", ""), ANSWER_MS);
}
