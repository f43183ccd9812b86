"""Labels as people type them in a search: in any case, without accents, and in any order."""

import re
import unicodedata
from itertools import accumulate, pairwise

from anyascii import anyascii

_WORD = re.compile(r"[a-z0-9]+|[^\x00-\x7f]")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def search_key(label: str) -> str:
    """Its words run together, its punctuation, and where each later word starts.

    "Łukasz O'Connor" gives "lukaszoconnor' 6 7". Stores keep it, so a change needs a migration.
    """
    folded = _folded(label)
    words = _WORD.findall(folded)
    starts = accumulate(map(len, words[:-1]))
    return " ".join(["".join(words + _PUNCTUATION.findall(folded)), *map(str, starts)])


def holds(key: str, term: str) -> bool:
    """A term lies within one word, or runs on from a word's start: "ann" is not in "Ivan Novak"."""
    text, _, starts = key.partition(" ")
    edges = [0, *map(int, starts.split()), len(text)]
    return any(
        text.startswith(term, start) or term in text[start:end] for start, end in pairwise(edges)
    )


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
