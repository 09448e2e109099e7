"""The one exception for problems that the user can fix, and help with wording them."""

import difflib
from collections.abc import Iterable


class OpforError(Exception):
    """Its message names the file or address, the place and the cause, and is shown as it is."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known word, or else all of them."""
    choices = sorted(known)
    close = difflib.get_close_matches(word.lower(), choices, n=1)
    return f'Did you mean "{close[0]}"?' if close else f"Choose from: {', '.join(choices)}."
