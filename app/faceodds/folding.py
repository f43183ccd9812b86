"""Labels as people type them in a search: in any case, without accents, and in any order."""

import re
import unicodedata

from anyascii import anyascii

_WORD = re.compile(r"[a-z0-9]+|[^\x00-\x7f]")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def search_key(label: str) -> str:
    """Its words run together, then its punctuation. Stores keep it, so a change needs a migration.

    "Łukasz O'Connor" gives "lukaszoconnor'".
    """
    folded = _folded(label)
    return "".join(_WORD.findall(folded) + _PUNCTUATION.findall(folded))


def search_terms(text: str) -> list[str]:
    """What a key must hold to be found, longest first. Punctuation counts only by itself."""
    folded = _folded(text)
    terms = _WORD.findall(folded) or _PUNCTUATION.findall(folded)
    return sorted(set(terms), key=len, reverse=True)


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = (c for c in unicodedata.normalize("NFKD", text).casefold() if not _is_accent(c))
    # Hangul is put together again. Romanised, 李 would be found in every Alice and Oliver.
    composed = unicodedata.normalize("NFC", "".join(bare))
    return "".join(c if _is_ideographic(c) else anyascii(c).lower() for c in composed)


def _is_accent(character: str) -> bool:
    return bool(unicodedata.combining(character))


def _is_ideographic(character: str) -> bool:
    is_wide = unicodedata.east_asian_width(character) == "W"
    return is_wide and not unicodedata.category(character).startswith("P")
