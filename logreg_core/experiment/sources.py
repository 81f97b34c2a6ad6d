"""The initial settings and the identity of each data source."""

import hashlib
from typing import Any

from logreg_core.experiment.examples import EXAMPLES, GENERATORS
from logreg_core.experiment.settings import SETTINGS, DataSettings, RunConfig

_SOURCE_INDEPENDENT = ("loss", "multiclass", "classes", "seed", "test_size", "split_seed")
_RESET_BY_SOURCE = [
    *(name for name in RunConfig().get_settings() if name not in _SOURCE_INDEPENDENT),
    *("focus", "axis", "part", "surface_x", "surface_y", "budget_of", "prevalence"),
]
# With many classes, some pair is nearly always separable, and unpenalized descent never converges.
MULTICLASS_DEFAULTS = {"l2": 0.005, "max_epochs": 20_000}


def get_initial_settings(source: str, class_count: int = 2) -> dict[str, Any]:
    """Return the settings that `source` starts with; `class_count` applies to generated data.

    The loss, multiclass strategy, test size, seeds and threshold are left to the caller.
    """
    settings = {name: SETTINGS[name].default for name in _RESET_BY_SOURCE}
    settings |= {"source": source, "drawing": source == "blank"}
    if source not in GENERATORS:
        # Generated data teaches gradient descent; real data should get the converged fit.
        settings["solver"] = "newton"
    if source in EXAMPLES:
        settings |= EXAMPLES[source].settings
    return settings | (MULTICLASS_DEFAULTS if source in GENERATORS and class_count > 2 else {})


def build_file_settings(name: str, content: bytes) -> dict[str, Any]:
    """Return the initial settings for an uploaded file, with its `name` and `content`'s SHA-256."""
    identity = {"file_name": name[-255:], "file_hash": hashlib.sha256(content).hexdigest()}
    return get_initial_settings("file") | identity


def get_required_files(config: RunConfig) -> dict[str, str]:
    """Return the file name of each upload that `config` needs, by SHA-256."""
    data, columns = config.data, config.columns
    required = {data.file_hash: data.file_name} if data.source == "file" else {}
    if columns.split == "file" and columns.test_file_hash:
        required[columns.test_file_hash] = columns.test_file_name
    return required


def get_dataset_key(data: DataSettings) -> str:
    """Return the key under which a workspace stores the settings for the source in `data`."""
    return f"file {data.file_hash[:16]} {data.file_name}" if data.source == "file" else data.source
