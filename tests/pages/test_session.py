"""Session state across links, uploads and page switches, and the limits on its work and memory."""

import gc
import re
import tracemalloc
from unittest.mock import Mock
from urllib.parse import urlencode

import pytest
import streamlit as st

from logreg_core.experiment.saved_files import write_saved_experiment
from logreg_core.experiment.settings import Experiment
from logreg_core.learn.losses import sigmoid
from logreg_core.pipeline import read_sample_bytes
from logreg_core.results import Run
from pages.ui import cache
from pages.ui.file_store import MIN_ENTRY_BYTES, FileStore
from tests.pages.driver import (
    assert_no_exception,
    get_link_query,
    get_panels,
    get_readouts,
    get_session,
    get_text,
    open_app,
    open_page,
    update_settings,
    upload_file,
)

ELECTION_CSV = read_sample_bytes("election")


def open_election_file():
    return upload_file(open_app(), "votes.csv", ELECTION_CSV)


def open_shared_link(app):
    """Return a new session that is opened from the link of `app`."""
    return open_app(query=urlencode(get_link_query(app), doseq=True))


def test_unrelated_file_after_a_link_opens_with_initial_settings():
    app = open_shared_link(open_election_file())
    assert get_session(app).has_missing_files
    upload_file(app, "wine.csv", read_sample_bytes("wine"))
    assert (get_session(app).rejected_upload, get_session(app).notices) == (None, [])
    assert "signal" in get_text(app)


def test_modified_file_after_a_link_gets_the_links_settings():
    app = open_shared_link(update_settings(open_election_file(), features=["age"]))
    upload_file(app, "votes 2.csv", ELECTION_CSV.rsplit(b"\n", 9)[0])
    assert get_session(app).experiment.columns.features == ("age",)
    assert "not the very file" in get_text(app)


def test_inferred_target_stays_selected_when_no_feature_is_selected():
    app = update_settings(open_election_file(), features=[])
    assert app.selectbox(key="setting.target").value == "vote"


def test_case_view_takes_logit_and_probability_from_the_same_submodel():
    app = open_app("model", "source=penguins&one_vs_rest=false&focus=Gentoo&model_view=case")
    match = re.search(r"Gentoo against the rest (\S+) .*? of Gentoo (\S+)", get_text(app))
    logit, probability = (float(number.replace("−", "-")) for number in match.groups())
    assert sigmoid(logit) == pytest.approx(probability, rel=0.01)


def test_multiclass_sentence_reports_the_overall_accuracy():
    app = open_app(query="classes=5")
    (matrix,) = (panel for panel in get_panels(app) if panel["name"] == "class-matrix")
    assert get_readouts(app)["sentence"].endswith(f"{matrix['title'].split()[-1]}.")


@pytest.mark.parametrize(
    ("settings", "expected_names"),
    [
        ("target_cut=4", ["education (1-7) < 4", "education (1-7) ≥ 4"]),
        ("one_vs_rest=true&positive=7", ["education (1-7) ≠ 7", "education (1-7) = 7"]),
    ],
)
def test_numeric_class_names_include_the_column_name(settings, expected_names):
    app = open_app(query=f"v=1&source=election&solver=newton&target=education+(1-7)&{settings}")
    assert [entry["name"] for entry in get_panels(app)[0]["figure"]["legend"][:2]] == expected_names


def test_separation_by_one_category_gives_firth_standard_errors():
    rows = [f"{i % 11},{'ab'[i % 2]},{int(i % 11 + i % 7 > 8)}" for i in range(120)]
    content = "\n".join(["dose,ward,ill", *rows, *["3,c,1"] * 8]).encode()
    app = upload_file(open_app("model"), "f.csv", content)
    assert "Firth" in get_text(app)
    assert "Standard error" in get_text(app)


def test_out_of_range_threshold_in_a_link_is_reset_with_a_notice():
    app = open_app(query="v=1&source=blobs&threshold=7")
    assert "A threshold of 7 is outside" in get_text(app)
    assert (get_session(app).experiment.view.threshold, get_readouts(app)["threshold"]) == (
        None,
        0.5,
    )


def test_features_in_a_link_are_inferred_again_after_its_file_is_uploaded():
    sender = open_election_file()
    recipient = upload_file(open_shared_link(sender), "votes.csv", ELECTION_CSV)
    assert get_session(recipient).experiment.columns.features is None
    assert get_link_query(recipient) == get_link_query(sender)


def test_saved_experiment_is_detected_by_content_and_not_by_file_name():
    saved = write_saved_experiment(Experiment().replace_settings(source="xor"), "", {})
    assert (
        get_session(upload_file(open_app(), "download (2).txt", saved)).experiment.data.source
        == "xor"
    )
    assert "saved by Logreg Lab" not in get_text(
        upload_file(open_app(), "votes.json", ELECTION_CSV)
    )


@pytest.mark.parametrize("query", ["size=1000000", "pin.size=1000000"])
def test_link_generates_no_large_dataset_before_confirmation(query):
    open_app()  # so that imports are not traced
    tracemalloc.start()
    try:
        app = open_app(query=query)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "waits until you start it" in get_text(app)
    assert peak_bytes < 8 * 10**6  # one float64 column of that size


def test_link_that_exceeds_the_cpu_limit_waits_for_confirmation(monkeypatch):
    monkeypatch.setattr(cache, "MAX_UNCONFIRMED_SECONDS", 0)
    app = open_app(query="source=spirals&size=100")
    assert not get_panels(app)
    assert get_panels(app.button(key="run-it").click().run())


def test_file_store_isolates_tabs_and_evicts_by_size_and_age():
    timer = Mock(return_value=0)
    store = FileStore(max_bytes=MIN_ENTRY_BYTES, ttl=60, timer=timer)  # fits one small file
    store.refresh_files("first", {"a": b"123456"})
    assert store.refresh_files("first", {}) == {"a": b"123456"}
    assert store.refresh_files("second", {}) == {}
    store.refresh_files("second", {"b": b"654321"})
    assert store.refresh_files("first", {}) == {}
    assert store.refresh_files("second", {}) == {"b": b"654321"}
    timer.return_value = 61
    assert store.refresh_files("second", {}) == {}


@pytest.mark.parametrize("page", ["", "threshold", "model", "lessons"])
def test_session_refers_to_no_run_after_its_cache_is_cleared(page):
    """Streamlit clears a session's caches on disconnection, and retains the session for longer."""

    def count_live_runs():
        gc.collect()
        return sum(
            type(obj) is Run and obj.run_config.data.seed == 4321 for obj in gc.get_objects()
        )

    app = open_app(query="seed=4321")
    assert count_live_runs() > 0
    for _ in range(2):
        app = open_page(app, page)
    st.cache_resource.clear()
    assert count_live_runs() == 0


def test_renaming_an_event_count_column_renames_the_positive_class():
    app = upload_file(open_app("data"), "arms.csv", b"arm,n,events\nA,100,12\nB,100,31\n")
    next(box for box in app.selectbox if box.label == "Column to rename").select("events")
    assert_no_exception(app.run().text_input(key="reading.name.events").set_value("Falls").run())
    assert not app.error
    assert get_session(app).experiment.columns.positive == "Falls"
