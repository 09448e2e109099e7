// A skirmish federate with physics of its own. It owns the whole world, in a batch of battles.
//
//     npm install && node federate.js tcp://127.0.0.1:5555
//
// Units are hovercraft: they point where they are told at once, but slide, and they keep their
// height. A shot is less likely to hit at long range. See docs/reference/lockstep-protocol.md.

import { decode, encode } from "@msgpack/msgpack";
import { Router } from "zeromq";

const VERSION = 1;
const BATCH = 64;
const SLIDE_S = 0.4; // how long a change of velocity takes

class Battle {
  constructor(join, seed, units) {
    Object.assign(this, { join, units, luck: seed });
  }

  random() {
    this.luck = (Math.imul(this.luck, 1664525) + 1013904223) >>> 0;
    return this.luck / 2 ** 32;
  }

  fire(orders, guests) {
    const shots = [];
    this.units.forEach((unit, shooter) => {
      const type = this.join.units[shooter];
      const target = orders[shooter].fire_at;
      const enemy = this.units[target] ?? guests.find((guest) => guest.unit === target);
      if (unit.health > 0 && unit.reload_left_ticks === 0 && unit.rounds > 0 && enemy?.health > 0) {
        const gap = ["east_m", "north_m", "up_m"].map((axis) => enemy[axis] - unit[axis]);
        const reach = Math.hypot(...gap) / type.weapon_range_m;
        if (reach <= 1) {
          const hit = this.random() < type.hit_probability * (1 - 0.2 * reach);
          shots.push({ shooter, target, hit, damage: type.damage });
          unit.reload_left_ticks = type.reload_ticks;
          unit.rounds -= 1;
        }
      }
      unit.reload_left_ticks = Math.max(unit.reload_left_ticks - 1, 0);
    });
    return shots;
  }

  assess(shots) {
    for (const { target, hit, damage } of shots) {
      const unit = this.units[target]; // a guest's owner assesses its damage
      if (unit && hit) unit.health = clip(unit.health - damage, [0, this.join.units[target].hit_points]);
    }
  }

  move(orders) {
    const { step_s, settings } = this.join;
    const grip = Math.min(step_s / SLIDE_S, 1);
    this.units.forEach((unit, index) => {
      if (unit.health === 0) return;
      const order = orders[index];
      const wanted_mps = Math.min(order.order_speed_mps, this.join.units[index].top_speed_mps);
      unit.heading_east = order.order_east;
      unit.heading_north = order.order_north;
      unit.east_mps += grip * (wanted_mps * order.order_east - unit.east_mps);
      unit.north_mps += grip * (wanted_mps * order.order_north - unit.north_mps);
      unit.east_m = clip(unit.east_m + unit.east_mps * step_s, settings.map.east_m);
      unit.north_m = clip(unit.north_m + unit.north_mps * step_s, settings.map.north_m);
      unit.speed_mps = Math.sqrt(unit.east_mps ** 2 + unit.north_mps ** 2);
    });
  }
}

const clip = (value, [least, most]) => Math.min(Math.max(value, least), most);

// The session with the client that joined last.
let client, join, tick, battles;

function readRows(message, name) {
  const { columns } = join.arrays[name];
  const values = new Float32Array(new Uint8Array(message.arrays[name] ?? []).buffer); // an aligned copy
  const rows = [];
  for (let at = 0; at < values.length; ) {
    const row = {};
    for (const column of columns) row[column] = values[at++];
    rows.push(row);
  }
  return rows;
}

function writeRows(name, rows) {
  const { columns } = join.arrays[name];
  const values = new Float32Array(rows.length * columns.length);
  let at = 0;
  for (const row of rows) for (const column of columns) values[at++] = row[column];
  return new Uint8Array(values.buffer);
}

const nthBattle = (rows, n) => rows.slice(n * join.units.length, (n + 1) * join.units.length);

function state(places, shots) {
  const units = places.flatMap((place) => battles[place].units);
  const arrays = { units: writeRows("units", units), shots: writeRows("shots", shots) };
  return { type: "state", tick, arrays };
}

function reset(message) {
  const units = readRows(message, "units");
  message.places.forEach((place, n) => {
    battles[place] = new Battle(join, message.seeds[n], nthBattle(units, n));
  });
  tick = message.tick;
  return state(message.places, []);
}

function step(message) {
  if (message.tick !== tick) throw new Error(`tick ${message.tick} was granted, not ${tick}`);
  const [orders, guests, hits] = ["orders", "others", "shots"].map((name) => readRows(message, name));
  const shots = message.places.flatMap((place, n) => {
    const battle = battles[place];
    const its = nthBattle(orders, n);
    const here = (row) => row.place === place;
    battle.assess(hits.filter(here));
    const fired = battle.fire(its, guests.filter(here));
    battle.assess(fired);
    battle.move(its);
    return fired.map((shot) => ({ place, ...shot }));
  });
  tick += 1;
  return state(message.places, shots);
}

function answer(sender, message) {
  if (message.type === "describe") {
    return { type: "description", version: VERSION, name: "hovercraft 1", world: "skirmish" };
  }
  if (message.type === "join") {
    if (message.version !== VERSION) throw new Error(`only version ${VERSION} is spoken here`);
    if (message.world !== "skirmish") throw new Error("only skirmishes are played here");
    if (message.units.some((unit) => unit.scripted)) throw new Error("scripted units are not played");
    [client, join, battles] = [sender, message, []];
    return { type: "joined", batch: BATCH };
  }
  if (message.type === "resign") return null;
  if (!client?.equals(sender)) throw new Error("another client has joined since");
  if (message.type === "reset") return reset(message);
  if (message.type === "step") return step(message);
  throw new Error(`"${message.type}" is unknown`);
}

const socket = new Router({ maxMessageSize: 64 * 2 ** 20 });
await socket.bind(process.argv[2] ?? "tcp://127.0.0.1:5555");
console.error(`Serving at ${socket.lastEndpoint}`);
for await (const [sender, bytes] of socket) {
  let reply;
  try {
    reply = answer(sender, decode(bytes));
  } catch (error) {
    reply = { type: "error", message: error.message };
  }
  if (reply) await socket.send([sender, encode(reply)]);
}
