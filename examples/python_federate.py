"""A skirmish federate with physics of its own. It plays one battle at a time.

    python python_federate.py tcp://127.0.0.1:5555            # owns the whole world
    python python_federate.py tcp://127.0.0.1:5555 friendly   # owns one force

Units are wheeled: they steer at a fixed rate, slow down to turn, and keep their height. Damage
varies from shot to shot. It needs pyzmq, msgpack and numpy.
See docs/reference/lockstep-protocol.md.
"""

import math
import random
import sys

import msgpack
import numpy as np
import zmq

VERSION = 1
TURN_RAD_PER_S = math.radians(240)


class Battle:
    """`units` are our own, by their number in the scenario."""

    def __init__(self, join, seed, units):
        self.join, self.units, self.luck = join, units, random.Random(seed)

    def fire(self, orders, others):
        self.orders, everyone, shots = orders, self.units | others, []
        for number, unit in self.units.items():
            kind, target = self.join["units"][number], orders[number]["fire_at"]
            is_ready = unit["health"] > 0 and unit["rounds"] > 0 and not unit["reload_left_ticks"]
            enemy = everyone.get(target)
            if (
                is_ready
                and enemy
                and math.dist(place(unit), place(enemy)) <= kind["weapon_range_m"]
            ):
                hit = self.luck.random() < kind["hit_probability"]
                damage = kind["damage"] * self.luck.uniform(0.5, 1.5)
                shots.append(
                    {"place": 0, "shooter": number, "target": target, "hit": hit, "damage": damage}
                )
                unit["reload_left_ticks"], unit["rounds"] = kind["reload_ticks"], unit["rounds"] - 1
            unit["reload_left_ticks"] = max(unit["reload_left_ticks"] - 1, 0)
        return shots

    def assess(self, shots):
        for shot in shots:
            if shot["hit"] and (unit := self.units.get(shot["target"])):
                most = self.join["units"][int(shot["target"])]["hit_points"]
                unit["health"] = clip(unit["health"] - shot["damage"], 0, most)

    def move(self):
        step_s, area = self.join["step_s"], self.join["settings"]["map"]
        for number, unit in self.units.items():
            if unit["health"] == 0:
                continue
            order, top_mps = self.orders[number], self.join["units"][number]["top_speed_mps"]
            heading = math.atan2(unit["heading_east"], unit["heading_north"])
            wanted = math.atan2(order["order_east"], order["order_north"])
            off = math.remainder(wanted - heading, math.tau)
            heading += clip(off, -TURN_RAD_PER_S * step_s, TURN_RAD_PER_S * step_s)
            unit["speed_mps"] = min(order["order_speed_mps"], top_mps) * math.cos(off / 3)
            for axis, share in ("east", math.sin(heading)), ("north", math.cos(heading)):
                unit[f"heading_{axis}"], unit[f"{axis}_mps"] = share, share * unit["speed_mps"]
                moved_m = unit[f"{axis}_m"] + unit[f"{axis}_mps"] * step_s
                unit[f"{axis}_m"] = clip(moved_m, *area[f"{axis}_m"])


def place(unit):
    return unit["east_m"], unit["north_m"], unit["up_m"]


def clip(value, least, most):
    return min(max(value, least), most)


class Federate:
    """Talks to the client that joined last."""

    def __init__(self, force):
        self.force, self.client = force, None

    def answer(self, client, message):
        kind = message["type"]
        if kind == "describe":
            return {
                "type": "description",
                "version": VERSION,
                "name": "wheels 1",
                "world": "skirmish",
            }
        if kind == "join":
            if (message["version"], message["world"]) != (VERSION, "skirmish"):
                raise ValueError(f"only skirmishes in version {VERSION} are played here")
            self.client, self.join = client, message
            self.owns = [
                number
                for number, unit in enumerate(message["units"])
                if self.force in (None, unit["force"]) and not unit["scripted"]
            ]
            return {"type": "joined", "owns": self.owns, "batch": 1}
        if kind == "resign":
            return None
        if client != self.client:
            raise ValueError("another client has joined since")
        return self.play(kind, message)

    def play(self, kind, message):
        if kind == "reset":
            self.tick = message["tick"]
            self.battle = Battle(self.join, message["seeds"][0], self.read_own(message, "units"))
            return self.reply("state", units=self.battle.units.values())
        if message["tick"] != self.tick:
            raise ValueError(f"tick {message['tick']} was granted, not {self.tick}")
        self.battle.assess(self.read(message, "shots"))
        shots = []
        if "orders" in message["arrays"]:
            others = {other["unit"]: other for other in self.read(message, "others")}
            shots = self.battle.fire(self.read_own(message, "orders"), others)
        if kind == "fire":  # they come back with everyone else's, in the step
            return self.reply("fired", shots=shots)
        self.battle.assess(shots)
        self.battle.move()
        self.tick += 1
        return self.reply("state", units=self.battle.units.values(), shots=shots)

    def read(self, message, name):
        columns = self.join["arrays"][name]["columns"]
        rows = np.frombuffer(message["arrays"].get(name, b""), "<f4").reshape(-1, len(columns))
        return [dict(zip(columns, row, strict=True)) for row in rows.tolist()]

    def read_own(self, message, name):
        return dict(zip(self.owns, self.read(message, name), strict=True))

    def reply(self, kind, **tables):
        arrays = {}
        for name, rows in tables.items():
            columns = self.join["arrays"][name]["columns"]
            arrays[name] = np.array([[row[c] for c in columns] for row in rows], "<f4").tobytes()
        return {"type": kind, "tick": self.tick, "arrays": arrays}


def main(url="tcp://127.0.0.1:5555", force=None):
    socket, federate = zmq.Context().socket(zmq.ROUTER), Federate(force)
    socket.maxmsgsize = 64 << 20
    socket.bind(url)
    print("Serving at", socket.last_endpoint.decode(), file=sys.stderr)
    while True:
        client, *_, data = socket.recv_multipart()
        try:
            reply = federate.answer(client, msgpack.unpackb(data))
        except Exception as error:  # noqa: BLE001, as opfor shows it to the user
            reply = {"type": "error", "message": repr(error)}
        if reply:
            socket.send_multipart([client, msgpack.packb(reply)])


if __name__ == "__main__":
    main(*sys.argv[1:])
