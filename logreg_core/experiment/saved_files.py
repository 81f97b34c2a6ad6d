"""Write and read an experiment as a JSON file. docs/formats.md describes the format."""

import base64
import hashlib
import json
import re
from codecs import BOM_UTF8
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Base64Bytes, BaseModel, ValidationError

from logreg_core.errors import InputError
from logreg_core.experiment.links import FORMAT_VERSION, restore_experiment
from logreg_core.experiment.settings import Experiment
from logreg_core.limits import MAX_BYTES

# The limit on embedded files: Base64 adds a third, and the result must fit the upload limit.
MAX_EMBEDDED_BYTES = MAX_BYTES * 7 // 10


class _SavedDocument(BaseModel):
    format: Literal["logreg-lab"]
    version: int
    page: str = ""
    settings: dict[str, Any]
    pinned: dict[str, Any] | None = None
    files: list[Base64Bytes] = []


@dataclass(frozen=True)
class SavedExperiment:
    experiment: Experiment
    page: str
    files: Mapping[str, bytes]  # by SHA-256
    notices: list[str]


def write_saved_experiment(experiment: Experiment, page: str, files: Mapping[str, bytes]) -> bytes:
    """Return the JSON bytes for `experiment`, with the open `page`'s name and `files` embedded."""
    document = {
        "format": "logreg-lab",
        "version": FORMAT_VERSION,
        "page": page,
        "settings": experiment.get_settings(),
        "pinned": experiment.pinned and experiment.pinned.get_settings(),
        "files": [base64.b64encode(content).decode() for content in files.values()],
    }
    return json.dumps(document, indent=1, ensure_ascii=False).encode()


def is_saved_experiment(content: bytes) -> bool:
    """Return whether `content` is a saved experiment, even a corrupt one, and not a JSON table."""
    is_object = content[:100].lstrip(BOM_UTF8 + b" \t\r\n").startswith(b"{")
    return is_object and bool(re.search(rb'"format"\s*:\s*"logreg-lab"', content))


def read_saved_experiment(content: bytes) -> SavedExperiment:
    """Return the saved experiment in `content`. Raise `InputError` if it is corrupt or newer."""
    try:
        document = _SavedDocument.model_validate_json(content.removeprefix(BOM_UTF8))
    except ValidationError:
        message = "This is not an experiment saved by Logreg Lab, or it is damaged."
        raise InputError(message) from None
    if document.version > FORMAT_VERSION:
        raise InputError("This experiment was saved by a newer Logreg Lab. Upgrade to open it.")
    experiment, notices = restore_experiment(document.settings, document.pinned, document.version)
    files = {hashlib.sha256(file).hexdigest(): file for file in document.files}
    return SavedExperiment(experiment, document.page, files, notices)
