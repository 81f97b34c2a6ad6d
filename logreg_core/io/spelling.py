"""Normalization and tolerant matching of column names and labels."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

# ANSI colour sequences, control characters, the zero-width space and the byte-order mark.
_INVISIBLE_REGEX = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff]")
_IDENTIFIER_REGEX = re.compile("[A-Za-z0-9_-]+")
_ZERO_FRACTION_REGEX = re.compile(r"^(-?[0-9]+)[.,]0{1,2}$")


def normalize_text(text: str) -> str:
    """Return `text` in NFC, on one line, without control characters or repeated whitespace."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE_REGEX.sub("", text)).split())


def tokenize_name(name: str) -> list[str]:
    """Return the lower-case words of `name`, split at non-letters and camel-case boundaries."""
    return re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def format_label(value: object) -> str:
    """Return `value` as a label without a zero fraction: "1", never "1.0"."""
    if isinstance(value, float | np.floating):
        return repr(float(value) + 0.0).removesuffix(".0")  # adding zero turns −0 into 0
    return _ZERO_FRACTION_REGEX.sub(r"\1", normalize_text(str(value)))


def make_label_key(label: str) -> str:
    """Return a key for `label` that ignores case, spaces, character width and a final full stop."""
    if _IDENTIFIER_REGEX.fullmatch(label):  # fast path for a column of a million identifiers
        return label.lower()
    key = unicodedata.normalize("NFKC", format_label(label)).casefold().replace(" ", "")
    return key.removesuffix(".") or key


def match_name(requested: str, candidates: Sequence[str]) -> str | None:
    """Return the entry of `candidates` that matches `requested`, or None.

    An exact match is preferred; otherwise case, spaces and finally underscores are ignored.
    """
    for normalize in (str, normalize_text, make_label_key, _make_key_without_underscores):
        key = normalize(requested)
        for candidate in candidates:
            if normalize(candidate) == key:
                return candidate
    return None


def _make_key_without_underscores(name: str) -> str:
    """Return `make_label_key(name)` without underscores, for approximate name matching."""
    return make_label_key(name).replace("_", "")
