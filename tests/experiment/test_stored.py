"""Links and saved files. The fixtures in stored/ must give the same results in every release."""

import json
import zlib
from base64 import urlsafe_b64encode
from dataclasses import asdict
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logreg_core import pipeline
from logreg_core.errors import InputError
from logreg_core.evaluation import evaluate_run
from logreg_core.experiment.links import (
    CHECKSUM_KEY,
    parse_link_url,
    read_lesson_changes,
    read_link,
    write_link,
)
from logreg_core.experiment.saved_files import (
    is_saved_experiment,
    read_saved_experiment,
    write_saved_experiment,
)
from logreg_core.experiment.settings import SETTINGS, Experiment, PinnedRunConfig, RunConfig

FIXTURE_DIRECTORY = Path(__file__).with_name("stored")
VERSION_1 = json.loads((FIXTURE_DIRECTORY / "version-1.json").read_text("utf-8"))
VERSION_2_LINKS = json.loads((FIXTURE_DIRECTORY / "version-2-links.json").read_text("utf-8"))
property_settings = settings(max_examples=150, derandomize=True, deadline=None)
names = st.text(st.characters(codec="utf-8"), min_size=1, max_size=8)
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | names,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=2),
    max_leaves=5,
)
setting_values = st.fixed_dictionaries(
    {},
    optional={
        "source": st.sampled_from(["moons", "iris", "file"]),
        "noise": st.floats(0, 1),
        "l2": st.none() | st.floats(0, 1e6),
        "scale": st.booleans(),
        "header": st.none() | st.booleans(),
        "separator": st.sampled_from([" ", "\t", ";", "&"]),
        "target": names,
        "features": st.none() | st.lists(names, max_size=3),
        "categorical": st.lists(names, max_size=2),
        "drawn": st.lists(
            st.tuples(st.floats(-99, 99), st.floats(-99, 99), st.integers(0, 7)), max_size=4
        ),
        "erased": st.lists(st.integers(0, 999), max_size=4),
    },
)
experiments = st.builds(
    lambda values, pinned, threshold: Experiment(pinned=pinned).replace_settings(
        **values, threshold=threshold
    ),
    setting_values,
    st.none()
    | setting_values.map(
        lambda values: PinnedRunConfig(focus=values.get("target")).replace_settings(**values)
    ),
    st.none() | st.floats(-5, 5),
)


def open_link(query) -> tuple[Experiment, list[str]]:
    return read_link(parse_link_url("?" + query.removeprefix("?")))


def compute_metrics(experiment: Experiment, files=None):
    content = (files or {}).get(experiment.data.file_hash, b"")
    dataset = pipeline.load_dataset(
        experiment.run_config, lambda config: pipeline.load_table(config, content)
    )
    evaluation = evaluate_run(
        pipeline.split_and_train(experiment.run_config, dataset),
        experiment.view.rows,
        experiment.view.focus,
    )
    return {
        **asdict(evaluation.get_counts(experiment.view.threshold)),
        "auc": round(evaluation.sweep.auc, 4),
    }


def dump_settings(experiment: RunConfig):
    return json.loads(json.dumps(experiment.get_settings()))


def test_version_1_defaults_are_unchanged():
    assert dump_settings(open_link("v=1")[0]).items() >= VERSION_1["unsaid"].items()


@pytest.mark.parametrize("link", VERSION_1["links"])
def test_version_1_link_gives_recorded_metrics(link):
    experiment, notices = open_link(link)
    assert notices == []
    assert compute_metrics(experiment) == VERSION_1["links"][link]


@pytest.mark.parametrize("name", VERSION_1["files"])
def test_version_1_file_gives_recorded_settings_and_metrics(name):
    content = (FIXTURE_DIRECTORY / name).read_bytes()
    saved, document = read_saved_experiment(content), json.loads(content)
    assert (saved.notices, saved.page) == ([], document["page"])
    assert dump_settings(saved.experiment).items() >= document["settings"].items()
    assert bool(saved.experiment.pinned) == bool(document["pinned"])
    assert compute_metrics(saved.experiment, saved.files) == VERSION_1["files"][name]


@property_settings
@given(experiments)
def test_experiment_round_trips_through_link_and_saved_file(experiment):
    assert open_link(write_link(experiment).relative_url) == (experiment, [])
    saved = read_saved_experiment(write_saved_experiment(experiment, "data", {"": b"\x00\xff"}))
    assert (saved.experiment, saved.notices) == (experiment, [])
    assert list(saved.files.values()) == [b"\x00\xff"]


@property_settings
@given(
    st.dictionaries(
        st.sampled_from([*SETTINGS, "v", "pin.l2", "other"]),
        st.lists(
            st.text() | st.sampled_from(["nan", "inf", "-1", "1e400", "1_2", "7"]), min_size=1
        ),
    )
)
def test_arbitrary_query_gives_valid_experiment(query):
    experiment, _ = read_link(query)
    assert (
        Experiment.model_validate(experiment.model_dump()).model_dump() == experiment.model_dump()
    )


@property_settings
@given(st.dictionaries(st.sampled_from([*SETTINGS, "other"]), any_json), any_json)
def test_arbitrary_saved_file_gives_valid_experiment_or_is_rejected(stored, pinned):
    document = {"format": "logreg-lab", "version": 1, "settings": stored, "pinned": pinned}
    if pinned is None or isinstance(pinned, dict):
        experiment = read_saved_experiment(json.dumps(document).encode()).experiment
        assert (
            Experiment.model_validate(experiment.model_dump()).model_dump()
            == experiment.model_dump()
        )
    else:
        with pytest.raises(InputError, match="damaged"):
            read_saved_experiment(json.dumps(document).encode())


def test_invalid_value_falls_back_without_affecting_others():
    experiment, (notice,) = open_link("v=1&size=999999999&degree=4&l2=nan")
    assert (experiment.data.size, experiment.model.degree, experiment.model.l2) == (600, 4, None)
    assert "“size” and “l2”" in notice


LARGE_EXPERIMENTS = [
    Experiment().replace_settings(drawn=[(index / 7, 20.0, index % 2) for index in range(1000)]),
    Experiment().replace_settings(
        source="file", features=[f"größe #{index}" for index in range(500)]
    ),
]


@pytest.mark.parametrize("experiment", LARGE_EXPERIMENTS)
def test_long_values_move_to_fragment_and_truncation_is_reported(experiment: Experiment):
    experiment = experiment.model_copy(
        update={"pinned": PinnedRunConfig(**dict(experiment.run_config))}
    )
    link = write_link(experiment)
    assert len(link.query) < 100
    assert open_link(link.relative_url) == (experiment, [])
    assert "cut short" in open_link(link.relative_url[:-5])[1][0]


def test_fragment_over_decompression_limit_is_ignored():
    fragment = urlsafe_b64encode(zlib.compress(b"erased=" + b"1~" * 2_000_000))
    assert CHECKSUM_KEY in parse_link_url(
        f"?{CHECKSUM_KEY}={zlib.crc32(fragment):08x}#{fragment.decode()}"
    )


@pytest.mark.parametrize("query", ["v=1&drawing=true", "v=2&drawing=true", "source=blank"])
def test_link_never_enables_drawing(query):
    assert not open_link(query)[0].view.drawing


def test_version_1_pinned_run_inherits_threshold_class():
    assert open_link("v=1&classes=3&focus=Green&pin.classes=3")[0].pinned.focus == "Green"


@pytest.mark.parametrize("fixture", VERSION_2_LINKS, ids=range(len(VERSION_2_LINKS)))
def test_version_2_link_gives_recorded_settings(fixture):
    experiment, notices = open_link(fixture["link"])
    assert notices == []
    assert dump_settings(experiment).items() >= fixture["settings"].items()
    pinned = dump_settings(experiment.pinned) if experiment.pinned else {}
    assert pinned.items() >= fixture["pinned"].items()
    assert read_lesson_changes(parse_link_url(fixture["link"])) == fixture["lesson"]


def test_json_table_is_not_detected_as_saved_experiment():
    saved = write_saved_experiment(Experiment(), "", {})
    assert all(map(is_saved_experiment, [saved, saved[:60], b"\xef\xbb\xbf" + saved]))
    assert not any(
        map(is_saved_experiment, [b'{"format": ["A4"]}', b'[{"format": "logreg-lab"}]', b""])
    )


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "not an experiment"),
        (b'[{"a": 1}]', "not an experiment"),
        (b'{"format": "logreg-lab", "version": 1, "settings": {}, "files": ["a"]}', "damaged"),
        (b'{"format": "logreg-lab", "version": 99, "settings": {}}', "newer"),
    ],
)
def test_invalid_saved_file_is_rejected_with_reason(content, reason):
    with pytest.raises(InputError, match=reason):
        read_saved_experiment(content)
