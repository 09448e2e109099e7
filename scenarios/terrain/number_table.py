"""Reads a table of numbers, as spreadsheets and map tools save it."""

import csv
import itertools
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import numpy.typing as npt

MAX_BYTES = 200_000_000
MAX_LINES = 2_000_000
MAX_COLUMNS = 5_001  # one may number the rows

_LARGEST = 1e30  # beyond it are marks for voids, whose sums would overflow
_FILLED_LINE = re.compile(r'[^\s,;"].*')  # from its first value; spreadsheets save empty rows too
_NUMBER = re.compile(r"(?:^|\t)\W*\d")
# Heights are below 10,000 m, so only one digit can stand before a mark of thousands.
_THOUSANDS = r"(?<=[1-9])(?<![\d.,][1-9]){0}(?=\d{{3}}(?![\deE]|{0}))"


@dataclass(frozen=True)
class NumberTable:
    names: list[str]  # of the columns, or empty
    numbers: npt.NDArray[np.float64]  # NaN where a cell holds anything else
    lines: list[str]  # each row as written, with tabs between its cells
    line_numbers: list[int]

    def cell_text(self, row: int, column: int) -> str:
        cell = self.lines[row].split("\t")[column].strip()
        return f"its line {self.line_numbers[row]} holds {cell[:20]!r} in column {column + 1}"


def read_number_table(path: Path) -> NumberTable:
    """The rows below any title and header. A `ValueError` says what is wrong, and where."""
    line_numbers, lines = _filled_lines(path)
    separator = next((each for each in ";\t," if lines and each in lines[-1]), " ")
    lines = [_tabbed(line, separator) for line in lines]
    first = next((row for row, line in enumerate(lines) if not _is_heading(line)), len(lines))
    names = [name.strip() for name in lines[first - 1].split("\t")] if first else []
    line_numbers, lines = line_numbers[first:], lines[first:]
    if not lines:
        raise ValueError("it holds no rows of numbers")
    width = lines[0].count("\t") + 1
    for number, line in zip(line_numbers, lines, strict=True):
        if (cells := line.count("\t") + 1) != width:
            raise ValueError(
                f"its line {number} has {cells} heights, but the first row has {width}"
            )
    plain = _with_decimal_points(lines, line_numbers, separator)
    try:
        numbers = np.loadtxt(plain, delimiter="\t", comments=None, ndmin=2)
    except ValueError:
        numbers = np.array([_numbers_or_nan(line.split("\t")) for line in plain])
    numbers[np.abs(numbers) > _LARGEST] = np.nan
    return NumberTable(names, numbers, lines, line_numbers)


def _filled_lines(path: Path) -> tuple[list[int], list[str]]:
    with path.open(encoding="utf-8-sig") as file:
        try:
            text = file.read(MAX_BYTES + 1)
        except UnicodeDecodeError:
            raise ValueError('it is not UTF-8 text: save it as "CSV UTF-8"') from None
    if len(text) > MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_BYTES:,} bytes")
    text = text.replace("\N{MINUS SIGN}", "-")
    for space in "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}":  # between thousands
        text = re.sub(rf"{space}(?=\d{{3}})", "", text)
    numbers, lines, number, reached = [], [], 1, 0
    for filled in itertools.islice(_FILLED_LINE.finditer(text), MAX_LINES + 1):
        number, reached = number + text.count("\n", reached, filled.start()), filled.end()
        numbers.append(number)
        lines.append(text[text.rfind("\n", 0, filled.start()) + 1 : reached])
    if len(lines) > MAX_LINES:
        raise ValueError(f"it is over the limit of {MAX_LINES:,} lines")
    return numbers, lines


def _tabbed(line: str, separator: str) -> str:
    line = line.rstrip(f"{separator} ")
    if separator == " ":
        line, separator = "\t".join(line.split(None, MAX_COLUMNS)), "\t"
    if line.count(separator) >= MAX_COLUMNS * (2 if '"' in line else 1):
        raise ValueError(f"it is over the limit of {MAX_COLUMNS - 1:,} rows or columns")
    if '"' not in line:
        return line.replace(separator, "\t")
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(f"it is not a CSV file: {error}") from None
    return "\t".join(cells).rstrip()


def _is_heading(line: str) -> bool:
    """It has only words. A row of missing values has too, but repeats its word."""
    words = [cell for cell in map(str.strip, line.split("\t")) if cell]
    return not _NUMBER.search(line) and (len(words) < 2 or len(set(words)) > 1)


def _with_decimal_points(lines: list[str], line_numbers: list[int], separator: str) -> list[str]:
    """Any one number that shows which mark is decimal settles it for the whole table."""
    text = "\n".join(lines)
    if "," not in text and (separator in ", " or "." not in text):
        return lines
    thousands = {mark: re.compile(_THOUSANDS.format(re.escape(mark))) for mark in ".,"}
    decimal = [
        mark
        for mark, pattern in thousands.items()
        if any(not pattern.match(text, at.start()) for at in re.finditer(re.escape(mark), text))
    ]
    if not decimal and separator == ";" and "." not in text:
        decimal = [","]  # which is why spreadsheets turn to semicolons
    if not decimal:
        number, cell = next(
            (number, cell.strip())
            for number, line in zip(line_numbers, lines, strict=True)
            for cell in line.split("\t")
            if "." in cell or "," in cell
        )
        whole, short = re.sub("[.,]", "", cell), cell.replace(",", ".").rstrip("0").rstrip(".")
        raise ValueError(
            f"its line {number} holds {cell[:20]!r}, which may mean {whole[:20]} or {short[:20]}: "
            "save it with no mark between thousands, and with other than three decimals"
        )
    if decimal == [","]:
        return thousands["."].sub("", text).replace(",", ".").split("\n")
    return thousands[","].sub("", text).split("\n") if "," in text else lines


def _numbers_or_nan(cells: list[str]) -> npt.NDArray[np.float64]:
    try:
        return np.array(cells, float)
    except ValueError:
        return np.array([_number_or_nan(cell) for cell in cells])


def _number_or_nan(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan
