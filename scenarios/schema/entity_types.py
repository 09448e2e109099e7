"""DIS entity types as files write them, and patterns of them such as "1.1.222.*"."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator

_LIMITS = (255, 255, 65535, 255, 255, 255, 255)
_FORM = "kind.domain.country.category.subcategory.specific.extra"


def _normalise(text: str, filler: str) -> str:
    fields = [field.strip() for field in text.replace(":", ".").split(".")]
    is_sound = len(fields) <= len(_LIMITS) and all(
        field == filler or (field.isdecimal() and len(field) < 9 and int(field) <= limit)
        for field, limit in zip(fields, _LIMITS, strict=False)
    )
    if not is_sound:
        raise ValueError(f'is not a DIS entity type. Write {_FORM}, such as "1.1.222.1.2.6.0".')
    fields += [filler] * (len(_LIMITS) - len(fields))
    return ".".join(field if field == "*" else str(int(field)) for field in fields)


EntityType = Annotated[str, AfterValidator(lambda text: _normalise(text, "0"))]
Pattern = Annotated[str, AfterValidator(lambda text: _normalise(text, "*"))]


def fields_of(entity_type: str) -> tuple[int, ...]:
    return tuple(int(field) for field in entity_type.split("."))


def closeness(pattern: str, entity_type: Sequence[int]) -> int:
    """How many fields the pattern names, or -1 if it does not match. The closest one wins."""
    named = [
        int(wanted) == found
        for wanted, found in zip(pattern.split("."), entity_type, strict=True)
        if wanted != "*"
    ]
    return len(named) if all(named) else -1
