// What the page asks of the server. frames.py writes what is read here.

import { worldX, worldY } from "./view.js";

const DEGREES_PER_UNIT = 1e-7;
const PATIENCE_MS = 4000; // a suspended opfor accepts a request, and never answers
const NOWHERE = -(2 ** 31);
const MARKING_BYTES = 11;
const ARRAYS = {
  uint8: Uint8Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint64: BigUint64Array,
};
const utf8 = new TextDecoder();

async function get(path, fields = {}) {
  const given = Object.entries(fields).filter(([, value]) => value !== null);
  const response = await fetch(`${path}?${new URLSearchParams(given)}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!response.ok) throw new Error(`${path}: ${response.statusText}`);
  return response;
}

// A JSON header, then the columns that it lists, each on a multiple of eight bytes.
async function getColumns(path, fields) {
  const buffer = await (await get(path, fields)).arrayBuffer();
  const headerBytes = new DataView(buffer).getUint32(0, true);
  const header = JSON.parse(utf8.decode(new Uint8Array(buffer, 4, headerBytes)));
  const columns = {};
  let offset = 4 + headerBytes;
  for (const [name, type, length] of header.columns) {
    offset = Math.ceil(offset / 8) * 8;
    columns[name] = new ARRAYS[type](buffer, offset, length);
    offset += columns[name].byteLength;
  }
  return { ...header, columns };
}

// Pairs of latitude and longitude become pairs of x and y on the unit Mercator square.
function project(places) {
  const points = new Float64Array(places.length).fill(NaN);
  for (let i = 0; i < places.length; i += 2) {
    if (places[i] === NOWHERE) continue;
    points[i] = worldX(places[i + 1] * DEGREES_PER_UNIT);
    points[i + 1] = worldY(places[i] * DEGREES_PER_UNIT);
  }
  return points;
}

/** Every entity at one moment, and where each will be `ahead_s` later. */
export class Frame {
  constructor({ columns, ...header }) {
    Object.assign(this, header);
    this.count = columns.key.length;
    this.keys = columns.key;
    this.from = project(columns.place);
    this.to = project(columns.next_place);
    this.columns = columns;
  }

  look(row) {
    return this.looks[this.columns.look[row]];
  }

  headingRad(row) {
    return (this.columns.heading[row] * Math.PI) / 128;
  }

  identifier(row) {
    return [32n, 16n, 0n].map((shift) => (this.keys[row] >> shift) & 0xffffn).join(":");
  }

  marking(row) {
    const bytes = this.columns.marking.subarray(row * MARKING_BYTES, (row + 1) * MARKING_BYTES);
    return String.fromCharCode(...bytes).split("\0")[0].trim().replace(/[^ -~]/g, "\ufffd");
  }
}

export async function getStatus() {
  return (await get("status")).json();
}

export async function getFrame(timeS, aheadS, shotsS, selected) {
  const fields = { time_s: timeS, ahead_s: aheadS, shots_s: shotsS, selected };
  return new Frame(await getColumns("frame", fields));
}

/** Each entity's recent places, oldest first, by key. */
export async function getTracks(timeS, keys) {
  const { times_s: timesS, columns } = await getColumns("tracks", { time_s: timeS, keys });
  const points = project(columns.place);
  const size = 2 * timesS.length;
  const byKey = new Map(keys.map((key, i) => [key, points.subarray(i * size, (i + 1) * size)]));
  return { timesS, byKey };
}

/** Tries until it is answered. */
export async function insist(ask) {
  for (;;) {
    try {
      return await ask();
    } catch (error) {
      console.warn(error);
      await new Promise((resume) => setTimeout(resume, 1000));
    }
  }
}
