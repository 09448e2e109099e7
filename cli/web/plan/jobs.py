"""`evolve` and `inject`, started from the page. Each is the command itself, in its own process."""

import itertools
import json
import re
import shlex
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from opfor.errors import OpforError

_STATUS = re.compile(r"\[[\d,]+ s\] ")
_LINK = re.compile(r"The map is at (http://\S+)")
_NOTES_KEPT = 4
_ENDING_S = 30

if sys.platform == "win32":  # where SIGTERM kills at once, and only a group can be sent Ctrl-Break
    _STOP, _CREATION_FLAGS = signal.CTRL_BREAK_EVENT, subprocess.CREATE_NEW_PROCESS_GROUP
else:
    _STOP, _CREATION_FLAGS = signal.SIGTERM, 0


class Job:
    def __init__(self, *arguments: str) -> None:
        self.command = shlex.join(["opfor", *arguments])
        self.result: dict[str, Any] | None = None
        self.is_running, self._was_stopped = True, False
        self._progress, self._link, self._notes = "Starting", "", deque[str](maxlen=_NOTES_KEPT)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "opfor", arguments[0], "--json", *arguments[1:]],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            creationflags=_CREATION_FLAGS,
        )
        self._watcher = threading.Thread(target=self._watch)
        self._watcher.start()

    def state(self) -> dict[str, Any]:
        return {
            "running": self.is_running,
            "failed": not (self.is_running or self.result or self._was_stopped),
            "progress": self._progress,
            "notes": list(self._notes),
            "link": self._link,
        }

    def stop(self) -> None:
        self._was_stopped = True
        try:
            self._process.send_signal(_STOP)
        except (OSError, SystemError):  # Windows, with no console. Python 3.11 raises the second
            self._process.kill()

    def finish(self) -> None:
        self.stop()
        self._watcher.join(_ENDING_S)
        self._process.kill()

    def _watch(self) -> None:
        with self._process as process:
            assert process.stdout
            reader = threading.Thread(target=self._read_notes)
            reader.start()
            printed = process.stdout.read()
            reader.join()
        try:
            self.result = json.loads(printed)
        except ValueError:
            self.result = None
        self.is_running = False

    def _read_notes(self) -> None:
        for line in self._process.stderr or ():
            if link := _LINK.search(line):
                self._link = link[1]
            elif status := _STATUS.match(line):
                self._progress = line[status.end() :].strip()
            elif line.strip():
                self._notes.append(line.strip().removeprefix("opfor: "))


class Jobs:
    """At most one of each runs at a time."""

    def __init__(self) -> None:
        self.latest: dict[str, Job] = {}

    def start(self, *arguments: str) -> Job:
        if (job := self.latest.get(arguments[0])) and job.is_running:
            raise OpforError(f"{arguments[0]} is running already. Stop it first.")
        self.latest[arguments[0]] = Job(*arguments)
        return self.latest[arguments[0]]

    def stop(self, command: str) -> None:
        if job := self.latest.get(command):
            job.stop()

    def close(self) -> None:
        for job in self.latest.values():
            job.finish()


def run_folders(scenario: Path) -> list[Path]:
    """Those of its runs so far, oldest first, and then the one for the next."""
    return _numbered(lambda number: scenario.with_name(f"{scenario.stem}-run-{number}"))


def next_recording(scenario: Path) -> Path:
    return _numbered(lambda number: scenario.with_name(f"{scenario.stem}-fight-{number}.pcap"))[-1]


def _numbered(path_of: Callable[[int], Path]) -> list[Path]:
    paths = []
    for number in itertools.count(1):
        paths.append(path_of(number))
        if not any(path_of(number + n).exists() for n in range(20)):  # some may have been deleted
            break
    return paths
