"""Serialize an experiment as a link, parse one, and limit the computation that it starts.

docs/formats.md describes the format.
"""

import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import comb
from typing import Any, TypeVar
from urllib.parse import parse_qs, urlencode

from pydantic import ValidationError

from logreg_core.experiment.examples import DEFAULT_STORY
from logreg_core.experiment.settings import SETTINGS, Experiment, PinnedRunConfig, RunConfig
from logreg_core.experiment.sources import get_initial_settings
from logreg_core.formatting import format_list

FORMAT_VERSION = 2
PINNED_PREFIX = "pin."
LESSON_PREFIX = "lesson."
# Servers reject long queries but never receive the fragment, so long values go there, compressed.
MAX_QUERY_LENGTH = 2000
MAX_DECOMPRESSED_BYTES = 2_000_000
# The key of the fragment's checksum. It makes the server wait for a fragment, and detects a
# truncated one.
CHECKSUM_KEY = "packed"
MAX_UNCONFIRMED_CELLS = 2_000_000
MAX_UNCONFIRMED_SECONDS = 4  # CPU time; the epoch count of a descent is not known in advance
_MAX_LESSON_KEYS = 20
_MAX_NAME_LENGTH = 40  # of an unknown key that is kept or quoted in a notice
_POINT_LISTS = ("drawn", "moved")

Query = Mapping[str, Sequence[str]]
ConfigT = TypeVar("ConfigT", bound=RunConfig)


@dataclass(frozen=True)
class Link:
    """The query string and fragment of a URL, without "?" and "#"."""

    query: str
    fragment: str

    @property
    def relative_url(self) -> str:
        """The relative URL, "?query#fragment"."""
        return f"?{self.query}#{self.fragment}".removesuffix("#")


def write_link(experiment: Experiment, lesson_values: Mapping[str, Any] | None = None) -> Link:
    """Return the link to `experiment`, with the open lesson's changes in `lesson_values`."""
    settings_by_prefix = {
        "": get_explicit_settings(experiment.replace_settings(drawing=False)),
        PINNED_PREFIX: get_explicit_settings(experiment.pinned) if experiment.pinned else {},
        LESSON_PREFIX: lesson_values or {},
    }
    parameters = [f"v={FORMAT_VERSION}"] + [
        urlencode({prefix + name: _encode_value(name, value)}, doseq=True)
        for prefix, settings in settings_by_prefix.items()
        for name, value in settings.items()
    ]
    overflow = []
    while len("&".join(parameters)) > MAX_QUERY_LENGTH:
        overflow.append(max(parameters, key=len))
        parameters.remove(overflow[-1])
    if not overflow:
        return Link("&".join(parameters), "")
    fragment = urlsafe_b64encode(zlib.compress("&".join(overflow).encode())).decode().rstrip("=")
    return Link("&".join([*parameters, f"{CHECKSUM_KEY}={_compute_checksum(fragment)}"]), fragment)


def parse_link_url(url: str) -> dict[str, list[str]]:
    """Return the query parameters of `url`, including those compressed in its fragment.

    If the fragment is truncated, corrupt or too large, `CHECKSUM_KEY` remains in the result.
    """
    query_string, _, fragment = url.partition("?")[2].partition("#")
    query = parse_qs(query_string, keep_blank_values=True)
    if query.get(CHECKSUM_KEY) != [_compute_checksum(fragment)]:
        return query
    decompressor = zlib.decompressobj()
    try:
        compressed = urlsafe_b64decode(fragment + "==")
        overflow = decompressor.decompress(compressed, MAX_DECOMPRESSED_BYTES).decode()
    except (ValueError, zlib.error):
        return query
    if decompressor.eof:
        del query[CHECKSUM_KEY]
        query |= parse_qs(overflow, keep_blank_values=True)
    return query


def _compute_checksum(fragment: str) -> str:
    """Return the CRC-32 of `fragment` as 8 hexadecimal digits."""
    return f"{zlib.crc32(fragment.encode(errors='replace')):08x}"


def read_link(query: Query) -> tuple[Experiment, list[str]]:
    """Return the experiment that `query` encodes, and a notice for each part that was unusable."""
    settings = _decode_settings(query, "") | {"drawing": False}
    pinned = _decode_settings(query, PINNED_PREFIX)
    if "v" not in query:  # a typed URL: `?source=moons` opens as it does from the Data menu
        if not pinned and not settings.keys() & {*RunConfig().get_settings(), "threshold"}:
            settings["source"] = DEFAULT_STORY
        data = restore_experiment(settings)[0].data
        initial = get_initial_settings(data.source, data.classes)
        return restore_experiment(initial | settings, pinned)
    known_versions = {str(version): version for version in range(1, FORMAT_VERSION + 1)}
    version = known_versions.get("".join(query["v"]))
    experiment, notices = restore_experiment(settings, pinned, version or FORMAT_VERSION)
    if version is None:
        notices.append("This link is from another version of Logreg Lab, so it may differ here.")
    if CHECKSUM_KEY in query:
        notices.append(
            "This link was cut short, so its drawing or its choice of columns is missing. "
            "Ask for all of it, or for the experiment as a saved file."
        )
    if "drawing_in_tab" in query:  # version 1 omitted a large drawing
        notices.append("The drawing was too large for this link. Ask for a new link.")
    return experiment, notices


def read_lesson_changes(query: Query) -> dict[str, Any]:
    """Return the "lesson." parameters of `query`, without their prefix.

    They are not validated here, because a lesson also has controls that are not settings.
    """
    names = [key.removeprefix(LESSON_PREFIX) for key in query if key.startswith(LESSON_PREFIX)]
    extra_names = [name[:_MAX_NAME_LENGTH] for name in names[:_MAX_LESSON_KEYS]]
    changes = _decode_settings(query, LESSON_PREFIX, extra_names)
    return {name: None if value == "" else value for name, value in changes.items()}


def _decode_settings(query: Query, prefix: str, extra_names: Sequence[str] = ()) -> dict[str, Any]:
    """Return the values in `query` by name, for keys of `prefix` plus a setting or extra name."""
    known = {*SETTINGS, *extra_names}
    items = ((key.removeprefix(prefix), query[key]) for key in query if key.startswith(prefix))
    return {name: _decode_value(name, texts) for name, texts in items if name in known and texts}


def restore_experiment(
    settings: Mapping[str, Any],
    pinned: Mapping[str, Any] | None = None,
    version: int = FORMAT_VERSION,
) -> tuple[Experiment, list[str]]:
    """Return the experiment with the stored `settings` and `pinned` comparison run, and notices.

    An omitted or invalid setting gets its default in format `version`. One notice lists the
    invalid settings.
    """
    experiment, rejected = _restore_config(Experiment(), settings, version)
    if pinned:
        pinned = dict(pinned)
        focus = pinned.pop("focus", experiment.view.focus if version == 1 else None)
        config, pinned_rejected = _restore_config(RunConfig(), pinned, version)
        focus = focus if isinstance(focus, str) else None
        pinned_run = PinnedRunConfig(**dict(config), focus=focus)
        experiment = experiment.model_copy(update={"pinned": pinned_run})
        rejected += [PINNED_PREFIX + name for name in pinned_rejected]
    notice = f"The value given for {format_list(rejected)} can't be used, so the usual one applies."
    return experiment, [notice] if rejected else []


def _restore_config(
    config: ConfigT, settings: Mapping[str, Any], version: int
) -> tuple[ConfigT, list[str]]:
    """Return `config` with the defaults of `version`, then `settings`; and the rejected names."""
    defaults = {name: SETTINGS[name].get_default(version) for name in config.get_settings()}
    return apply_valid_settings(config.replace_settings(**defaults), settings)


def apply_valid_settings(config: ConfigT, settings: Mapping[str, Any]) -> tuple[ConfigT, list[str]]:
    """Return `config` with the valid entries of `settings`, and the names of the rejected ones."""
    current, rejected = config.get_settings(), []
    for name, value in settings.items():
        try:
            if name not in current:
                rejected.append(name[:_MAX_NAME_LENGTH])
            elif value != current[name]:
                config = config.replace_settings(**{name: value})
        except ValidationError:
            rejected.append(name)
    return config, rejected


def get_explicit_settings(config: RunConfig) -> dict[str, Any]:
    """Return the non-default setting values of `config` by name, always including "source"."""
    return {
        name: value
        for name, value in config.get_settings().items()
        if value != SETTINGS[name].default or name == "source"
    }


def _encode_value(name: str, value: Any) -> Sequence[str]:
    """Return the query strings for setting `name`: one per item of a list, otherwise one."""
    if value is None:
        return [""]
    if name in SETTINGS and SETTINGS[name].is_list:
        return value or [""]
    if name in _POINT_LISTS:
        return ["~".join("_".join(map(_encode_scalar, point)) for point in value)]
    if name == "erased":
        return ["~".join(map(str, value))]
    return [_encode_scalar(value)]


def _encode_scalar(value: object) -> str:
    """Return `value` as text for a link, with booleans in lower case and 1.0 as "1"."""
    if isinstance(value, bool):
        return str(value).lower()
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _decode_value(name: str, texts: Sequence[str]) -> Any:
    """Return the query strings `texts` as setting `name`'s string or tuple, not yet validated."""
    if name in SETTINGS and SETTINGS[name].is_list:
        return tuple(filter(None, texts))
    if name in _POINT_LISTS:
        return tuple(tuple(point.split("_")) for point in texts[-1].split("~") if point)
    if name == "erased":
        return tuple(filter(None, texts[-1].split("~")))
    return texts[-1]


def exceeds_link_work_limit(config: RunConfig) -> bool:
    """Return whether `config` generates too much data to run from a link without confirmation."""
    data, model = config.data, config.model
    if not data.is_generated or data.source == "blank":
        return False
    row_count = max(data.size, data.first_size or 0)
    score_count = comb(data.classes, 2) if model.multiclass == "ovo" else data.classes
    return row_count * (comb(model.degree + 2, 2) + score_count) > MAX_UNCONFIRMED_CELLS
