"""Text that users type, made fit to store."""

import re
import unicodedata

from challenge.errors import RefusalError

# Controls and lone surrogates break databases and terminals; direction overrides disguise names.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\u200b\u202a-\u202e\u2066-\u2069\ufeff]"
)


def printable(text: str) -> str:
    return unicodedata.normalize("NFC", _UNPRINTABLE.sub("", text))


def one_line(text: str, *, what: str, longest: int) -> str:
    line = " ".join(printable(text).split())
    if len(line) > longest:
        raise RefusalError(f"The {what} has {len(line)} characters; the limit is {longest}.")
    return line


def fold(text: str) -> str:
    """The form in which names are compared: `Tau`, `TAU` and `Ｔａｕ` are one name."""
    return unicodedata.normalize("NFKC", printable(text)).casefold().strip()
