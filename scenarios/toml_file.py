"""Reads the TOML files that users type, and says where and why one is wrong."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import tomlkit
from pydantic import BaseModel, ValidationError

from opfor.errors import OpforError, suggest
from opfor.scenarios.schema.base import Place, Problem, tidy_word

MAX_FILE_BYTES = 32_000_000
MAX_NESTING = 16
MAX_ENTRIES = 60_000  # of one list or table
MAX_TEXT_LENGTH = 100_000  # of one value
MAX_KEY_LENGTH = 200

M = TypeVar("M", bound=BaseModel)

_HEADER = re.compile(r"\s*(\[\[?)([\w\s.\"'-]*[A-Za-z][\w\s.\"'-]*)\]\]?\s*(#.*)?$")
_KEY = re.compile(r"([\w\s.\"'-]+)=")
_LONGEST_HEADER = 500
# tomllib takes quadratic time over a key of very many parts.
_DEEP_KEY = re.compile(
    rf"""[\n{{,][ \t\[]*+(?:(?:[\w-]++|"(?:[^"\\\n]|\\.){{,200}}+"|'[^'\n]{{,200}}+')"""
    rf"""[ \t]*+\.[ \t]*+){{{4 * MAX_NESTING}}}"""
)
_BACKSLASH_ADVICE = 'In "double quotes" a backslash is an escape: write a path with / instead.'
_ADVICE = {
    "finite_number": "is not a finite number. Give one, or remove the key.",
    "float_type": "should be a number, without quotes or a unit.",
    "int_type": "should be a whole number, without quotes.",
    "string_type": "should be text in quotes.",
    "bool_type": "should be true or false, without quotes.",
    "list_type": "should be a list in [brackets], or tables headed in [[double brackets]].",
    "model_type": "should be a table.",
    "dict_type": "should be a table.",
    "missing": "is missing. Add it.",
}


@dataclass(frozen=True)
class TomlFile:
    path: Path
    text: str
    data: dict[str, Any]  # with keys in lower case

    @classmethod
    def read(cls, path: Path) -> "TomlFile":
        try:
            with path.open(encoding="utf-8-sig") as file:
                return cls.from_text(path, file.read(MAX_FILE_BYTES + 1))
        except OSError as error:
            raise OpforError(f"{path}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise OpforError(f"{path}: not UTF-8 text. Save it as TOML in UTF-8.") from None

    @classmethod
    def from_text(cls, path: Path, text: str) -> "TomlFile":
        try:
            if len(text) > MAX_FILE_BYTES:
                raise OpforError(f"{path}: larger than the limit of {MAX_FILE_BYTES:,} bytes.")
            if _DEEP_KEY.search("\n" + text):
                raise RecursionError
            return cls(path, text, _tidied(tomllib.loads(text), ()))
        except Problem as problem:
            raise cls(path, text, {}).error(problem.place, str(problem)) from None
        except RecursionError:
            raise OpforError(f"{path}: nested more than {MAX_NESTING} deep.") from None
        except ValueError as error:
            raise OpforError(f"{path}: not valid TOML: {error}.{_quote(text, error)}") from None

    def parse(self, model: type[M], *within: str) -> M:
        """The file, or the table at the keys `within`, as a model."""
        table = self.data
        for key in within:
            table = table.get(key, {})
        try:
            return model.model_validate(table)
        except ValidationError as invalid:
            first = invalid.errors()[0]
            problem = first.get("ctx", {}).get("error")
            deeper = problem.place if isinstance(problem, Problem) else ()
            raise self.error((*within, *first["loc"], *deeper), _cause(first)) from None

    def error(self, place: Place, cause: str) -> OpforError:
        """An error that reads "file, line N: place = value" and then the cause."""
        value = value_at(self.data, place)
        is_short = isinstance(value, str | int | float) and len(str(value)) < 60
        found = f" = {tomlkit.item(value).as_string()}" if is_short else ""
        name = "".join(f"[{s + 1}]" if isinstance(s, int) else f".{s}" for s in place)[1:]
        if isinstance(value, str) and not value.isprintable() and "\\" in found:
            cause += f" {_BACKSLASH_ADVICE}"
        line = self._line_of(place)
        return OpforError(f"{self.path}{f', line {line}' if line else ''}: {name}{found} {cause}")

    def _line_of(self, place: Place) -> int | None:
        """The line that defines the longest beginning of `place`; tomllib keeps no positions."""
        lines: dict[Place, int] = {}
        latest: dict[Place, int] = {}  # the index of the last element of each array of tables
        table: Place = ()
        for number, line in enumerate(self.text.split("\n"), 1):
            if header := _HEADER.match(line[:_LONGEST_HEADER]):
                table = ()
                *parents, last = _dotted(header[2])
                for key in parents:
                    table += (key,)
                    table += (latest[table],) if table in latest else ()
                table += (last,)
                if header[1] == "[[":
                    latest[table] = latest.get(table, -1) + 1
                    table += (latest[table],)
                lines.setdefault(table, number)
            elif assignment := _KEY.match(line):
                lines.setdefault(table + _dotted(assignment[1]), number)
        beginnings = (place[:length] for length in range(len(place), 0, -1))
        return next((lines[each] for each in beginnings if each in lines), None)


def value_at(table: Any, place: Place) -> Any:
    """None if nothing is there."""
    for step in place:
        try:
            table = table[step]
        except (KeyError, IndexError, TypeError):
            return None
    return table


def _quote(text: str, error: ValueError) -> str:
    """The line that tomllib complains of, with look-alikes such as curly quotes spelt out."""
    if not (found := re.search(r"at line (\d+)", str(error))):
        return ""
    line = text.split("\n", int(found[1]))[int(found[1]) - 1][:100]
    advice = f" {_BACKSLASH_ADVICE}" if "\\" in line else ""
    return f" It reads: {line!a}.{advice}"


def _dotted(keys: str) -> tuple[str, ...]:
    return tuple(tidy_word(key.strip("\"' \t")) for key in keys.split("."))


def _tidied(value: Any, place: Place) -> Any:
    """The value with its keys in lower case, if it is within the limits."""
    if len(place) > MAX_NESTING:
        raise RecursionError
    if isinstance(value, int) and value.bit_length() > 64:
        raise Problem(place, "is too large a number.")
    if isinstance(value, str) and len(value) > MAX_TEXT_LENGTH:
        raise Problem(place, f"is longer than the limit of {MAX_TEXT_LENGTH:,} characters.")
    if not isinstance(value, list | dict):
        return value
    if len(value) > MAX_ENTRIES:
        raise Problem(place, f"has {len(value):,} entries. The limit is {MAX_ENTRIES:,}.")
    if isinstance(value, list):
        return [_tidied(item, (*place, index)) for index, item in enumerate(value)]
    tidy = {}
    for key, item in value.items():
        if len(key) > MAX_KEY_LENGTH:
            cause = f"is longer than the limit of {MAX_KEY_LENGTH} characters."
            raise Problem((*place, f"{key[:20]}..."), cause)
        if (word := tidy_word(key)) in tidy:
            raise Problem((*place, word), "is given twice, in different letter case or spacing.")
        tidy[word] = _tidied(item, (*place, word))
    return tidy


def _cause(error: Any) -> str:
    context = error.get("ctx", {})
    if "error" in context:
        return str(context["error"])
    if error["type"] == "literal_error" and (words := re.findall("'(.+?)'", context["expected"])):
        return f"is not one of the choices. {suggest(str(error['input']), words)}"
    # pydantic's own wording is "Input should be greater than 0" and the like.
    said = error["msg"].split(" ", 1)[1].replace(" after validation", "")
    return _ADVICE.get(error["type"], f"{said}.")
