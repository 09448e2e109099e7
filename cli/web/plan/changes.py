"""What the page asks to have changed in a scenario, and all that must change with it."""

from typing import Annotated, Any

from pydantic import BaseModel, Field, FiniteFloat, JsonValue

from opfor.cli.web.plan.fields import MODELS, fields_of, unwanted_keys
from opfor.cli.web.plan.setting import PRESET, Setting
from opfor.cli.web.plan.toml_edit import with_value
from opfor.errors import OpforError
from opfor.scenarios.places import Degrees, Metres, parse_place
from opfor.scenarios.schema.base import Place, tidy_word
from opfor.scenarios.toml_file import TomlFile, value_at

LatLon = tuple[Annotated[float, Field(ge=-90, le=90)], FiniteFloat]
Step = Annotated[str, Field(pattern=r"^\w{1,50}$")] | Annotated[int, Field(ge=0)]


class Change(BaseModel):
    """It has one of the last four. With none, what is at the place is removed."""

    place: Annotated[tuple[Step, ...], Field(min_length=1, max_length=8)]
    value: JsonValue = None
    at: LatLon | str | None = None  # for the table there, clicked or typed
    point: LatLon | None = None
    route: Annotated[list[LatLon], Field(max_length=1000)] | None = None


def changed(file: TomlFile, setting: Setting, changes: list[Change]) -> str:
    editor = _Editor(file, setting)
    editor.fix_the_map()
    for change in changes:
        editor.apply(change)
    return editor.file.text


def tables_in(data: dict[str, Any]) -> list[tuple[Place, dict[str, Any]]]:
    """Each group and order, the objective and the rules. The last two may be left out."""
    found: list[tuple[Place, Any]] = []
    for part in MODELS:
        if part not in ("groups", "orders"):
            found.append(((part,), data.get(part, {})))
        elif isinstance(listed := data.get(part), list):
            found += [((part, index), each) for index, each in enumerate(listed)]
    return [(place, table) for place, table in found if isinstance(table, dict)]


class _Editor:
    def __init__(self, file: TomlFile, setting: Setting) -> None:
        self.file, self._setting = file, setting

    def fix_the_map(self) -> None:
        """One that is worked out from the groups would move, ground and all, with each of them."""
        if self._get("map", "east_m") is None:
            if not any(self._get("origin", key) is not None for key in ("at", *Degrees._fields)):
                for key, degrees in self._setting.origin._asdict().items():
                    self._set(("origin", key), degrees)
            for key in Metres._fields:
                self._set(("map", key), getattr(self._setting.settings.map, key))

    def apply(self, change: Change) -> None:
        place, value = change.place, change.value
        if change.at is not None:
            self._move(place, change.at)
        elif change.point:
            self._set(place, self._written(Degrees(*change.point), self._get(*place)))
        elif change.route:
            self._set(place, [self._written(Degrees(*each), None) for each in change.route])
        else:
            before = self._get(*place)
            self._set(place, value)
            if place[0] == "groups" and place[2:] == ("name",) and before and value:
                self._follow_a_renaming(tidy_word(before), value)
            if place[0] in ("orders", "objective") and isinstance(place[-1], str):
                self._drop_what_no_longer_goes(place[:-1])
            if place[0] == "groups":
                self._add_the_preset(self._get(*place[:2], "type"))

    def _move(self, place: Place, at: tuple[float, float] | str) -> None:
        to = parse_place(at, self._setting.origin) if isinstance(at, str) else Degrees(*at)
        if before := self._get(*place, "at"):
            return self._set((*place, "at"), self._written(to, before))
        for key, metres in zip(Metres._fields, self._written(to, None), strict=True):
            self._set((*place, key), metres)

    def _written(self, place: Degrees | Metres, before: Any) -> str | list[int]:
        """In degrees if it was so before, and otherwise in whole metres."""
        on_map = self._setting.on_map(place)
        if not isinstance(before, str):
            return [round(each) for each in on_map]
        ((lat, lon),) = self._setting.in_degrees(on_map)
        return Degrees(lat, (lon + 180) % 360 - 180).text(5)

    def _follow_a_renaming(self, old: str, new: Any) -> None:
        tables = tables_in(self.file.data)
        if any(
            tidy_word(each.get("name")) == old for place, each in tables if place[0] == "groups"
        ):
            return
        for place, table in tables:
            for key in (
                each.key for each in fields_of(str(place[0])) if each.kind in ("name", "names")
            ):
                names = table.get(key)
                if tidy_word(names) == old:
                    self._set((*place, key), new)
                for index, name in enumerate(names if isinstance(names, list) else ()):
                    if tidy_word(name) == old:
                        self._set((*place, key, index), new)

    def _drop_what_no_longer_goes(self, place: Place) -> None:
        if table := dict(tables_in(self.file.data)).get(place):
            for key in table.keys() & set(unwanted_keys(str(place[0]), table)):
                self._set((*place, key), None)

    def _add_the_preset(self, unit_type: Any) -> None:
        offered = self._setting.unit_types.keys() - self._setting.settings.unit_types.keys()
        if isinstance(unit_type, str) and unit_type in offered:
            self._set(("preset",), PRESET)

    def _get(self, *place: str | int) -> Any:
        return value_at(self.file.data, place)

    def _set(self, place: Place, value: Any) -> None:
        if value == self._get(*place):
            return
        try:
            text = with_value(self.file.text, place, value)
            self.file = TomlFile.from_text(self.file.path, text)
        except (OpforError, TypeError, AttributeError, ValueError):
            raise self.file.error(place, "cannot be changed so, as the file is written.") from None
