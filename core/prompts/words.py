"""A prompt's words, in any script, and a guess at its tokens."""

import re
import unicodedata

BYTES_PER_TOKEN = 4
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Thai, Japanese and Chinese have no spaces between words, and Korean joins its endings on."""
LETTER = "\\w\u0900-\u0963\u0e31-\u0e4e"
"""`\\w` leaves out the vowel signs of Hindi and Thai."""

_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u0655'\u2019]")
_PLAIN = str.maketrans("đłı_", "dli ")
_BETWEEN_WORDS = re.compile(f"[^{LETTER}]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_PIECE = re.compile(f"([{UNSPACED}]+)|[^ {UNSPACED}]+")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|es|e|(?<!s)s)$")


def tokens_in(text: str) -> int:
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN


def folded(text: str) -> str:
    """Return text in lower case, without accents or punctuation, as people type in a hurry."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return _BETWEEN_WORDS.sub(" ", unicodedata.normalize("NFC", bare).translate(_PLAIN)).strip()


def stems(text: str) -> list[str]:
    """Return each word's stem once. A name counts by its parts, and unspaced text by pairs."""
    found: list[str] = []
    for piece in _PIECE.finditer(folded(_HUMP.sub(" ", text))):
        if run := piece[1]:
            found += [run[start : start + 2] for start in range(len(run) - 1)]
        elif len(piece[0]) > 1:
            found.append(_ENDING.sub("", piece[0]))
    return list(dict.fromkeys(found))


def script_of(text: str) -> str:
    """Return the script of the first letter that is not Latin, since code is Latin everywhere."""
    scripts = (unicodedata.name(sign, "").partition(" ")[0] for sign in text if sign.isalpha())
    script = next((each for each in scripts if each != "LATIN"), "LATIN")
    return "CJK" if script in ("HIRAGANA", "KATAKANA") else script
