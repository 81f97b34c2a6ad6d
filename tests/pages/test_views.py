"""Every view of every page, with every kind of model and data."""

import re

import plotly.graph_objects as go
import pytest

from logreg_core.experiment.settings import SETTINGS
from logreg_core.pipeline import read_sample_bytes
from tests.pages import driver
from tests.pages.driver import (
    get_panels,
    get_readouts,
    get_text,
    open_app,
    update_settings,
    upload_file,
)

VIEWS = [("", None)] + [
    (page, view)
    for page in ("data", "training", "threshold", "model")
    for view in SETTINGS[f"{page}_view"].options
]
SCENARIO_QUERIES = {
    "adaline": "loss=adaline&size=100",
    "sigmoid-squared": "loss=sigmoid-squared&size=100&batch_size=16&max_epochs=20",
    "one-vs-one": "classes=4&multiclass=ovo&size=100&solver=newton",
    "softmax": "source=iris&one_vs_rest=false&multiclass=softmax",
    "one feature": "source=breast-cancer&features=mean+area&pin.source=xor",
    "categories": "source=penguins&features=island&features=sex&features=body+mass+(g)",
    "diverged": "loss=adaline&learning_rate=1000&size=100",
    "no test set": "test_size=0&size=20&positive_share=0.005",
}


# The names of the panels that each view shows in every scenario. "regions" counts as "boundary".
EXPECTED_PANELS = {
    None: {"boundary", "matrix", "roc", "cost", "precision-recall"},
    "scatter": {"scatter"},
    "columns": {"distribution"},
    "ranking": {"ranking"},
    "replay": {"boundary", "cost", "weights"},
    "surface": {"surface", "cost"},
    "rates": {"rates"},
    "models": {"boundary", "activation", "loss", "cost"},
    "degrees": {"degrees", "boundary"},
    "goal": {"trade-off", "matrix"},
    "measures": {"roc", "precision-recall", "matrix"},
    "benefit": {"gain", "lift"},
    "prevalence": {"trade-off", "matrix", "real-use"},
    "compare": {"roc", "precision-recall"},
    "groups": {"group-recall", "group-false_positive_rate", "group-precision"},
    "coefficients": {"forest"},
    "effects": {"effect"},
    "case": {"shares"},
}


def get_expected_content(view, scenario):
    """Return the panel names and the phrases that `view` must show in `scenario`."""
    match view, scenario:
        case "correlations", "one feature" | "categories":
            return set(), ["Correlations need two numeric features"]
        case "correlations", _:
            return {"correlations"}, []
        case "classes", "one-vs-one" | "softmax":
            strategies = ["One-vs-all: ", "One-vs-one: ", "Softmax: 1 model"]
            return {"boundary", "class-matrix", "class-roc"}, strategies
        case "classes", _:
            return set(), ["With two classes, one-vs-all, one-vs-one and softmax are all the same"]
        case "check", "sigmoid-squared":
            return set(), ["scikit-learn has no linear model with squared error on a sigmoid"]
        case "check", "diverged":
            return set(), ["far from scikit-learn's fit", "Weight, as trained"]
        case "check", _:
            return set(), ["scikit-learn finds the same model", "Weight, as trained"]
        case "calibration", "adaline" | "diverged" | "sigmoid-squared" | "one-vs-one":
            return {"folds"}, ["calibration to check"]
        case "calibration", _:
            return {"calibration", "folds"}, []
        case "score", _:
            return set(), ["The file needs the columns “"]
    return EXPECTED_PANELS[view], []


def render_each_view(app):
    """Yield the name of each view (None for the Playground) and `app` after rendering it."""
    for page, view in VIEWS:
        if view:
            driver.get_session(app).update_settings(**{f"{page}_view": view})
        yield view, driver.open_page(app, page)


@pytest.mark.parametrize("scenario", SCENARIO_QUERIES)
def test_each_view_shows_its_own_content_and_no_nan(scenario):
    for view, app in render_each_view(open_app(query=SCENARIO_QUERIES[scenario])):
        expected_panels, expected_phrases = get_expected_content(view, scenario)
        page_text = get_text(app)
        panel_names = {panel["name"].replace("regions", "boundary") for panel in get_panels(app)}
        assert expected_panels <= panel_names, view
        assert [phrase for phrase in expected_phrases if phrase not in page_text] == [], view
        assert not re.search(r"\b(nan|inf|None)\b", page_text), (view, page_text)


def test_adaline_outputs_are_never_called_probabilities():
    for view, app in render_each_view(open_app(query="loss=adaline&size=100")):
        if view != "models":  # which shows logistic regression beside it
            content = (get_text(app) + str(driver.get_scenes(app))).replace(
                "is not a probability", ""
            )
            assert "probabilit" not in content.lower(), view


@pytest.mark.parametrize("scenario", ["adaline", "one-vs-one", "one feature", "categories"])
def test_the_figures_are_valid_plotly(scenario):
    def replace_theme_colors(node):
        if isinstance(node, dict):
            return {key: replace_theme_colors(value) for key, value in node.items()}
        if isinstance(node, list):
            return [replace_theme_colors(value) for value in node]
        return "black" if isinstance(node, str) and node.startswith("@") else node

    figures = {}
    for _, app in render_each_view(open_app(query=SCENARIO_QUERIES[scenario])):
        figures |= {panel["name"]: panel["figure"] for panel in get_panels(app)}
    assert len(figures) > 15
    for figure in figures.values():
        data, layout = (replace_theme_colors(figure[key]) for key in ("data", "layout"))
        assert len(go.Figure(data, layout).data) == len(data)


def test_the_boundary_chart_depends_on_the_number_of_features():
    def get_y_title_and_mark_kind(app):
        (panel,) = (panel for panel in get_panels(app) if panel["name"] == "boundary")
        (kind,) = (mark["kind"] for mark in panel["marks"] if mark.get("name") == "boundary")
        return panel["figure"]["layout"]["yaxis"]["title"]["text"], kind

    app = open_app(query="source=breast-cancer")
    assert get_y_title_and_mark_kind(app) == ("mean texture", "isoline")
    assert get_y_title_and_mark_kind(update_settings(app, features=["mean area"])) == (
        "Probability of malignant",
        "isoline",
    )
    assert get_y_title_and_mark_kind(update_settings(app, features=None)) == (
        "Score z (log-odds)",
        "horizontal_line",
    )
    app.button(key="just-two").click().run()
    assert len(driver.get_session(app).experiment.columns.features) == 2


def test_non_convergence_is_reported_and_its_fix_converges():
    app = open_app(query="max_epochs=1")
    assert "Not converged after 1 epoch" in get_text(app)
    app.button(key="fix.not-converged.0").click().run()
    assert "converged in" in get_text(app)


def test_large_data_is_subsampled_only_for_drawing_and_keeps_the_minority_class():
    app = open_app(query="size=100000&positive_share=0.005&solver=newton")
    assert sum(driver.get_confusion_counts(app)) == 25_000
    assert "of 100,000 rows drawn" in get_text(app)
    marks = [mark for mark in get_panels(app)[0]["marks"] if mark["kind"] == "points"]
    assert sum(len(mark["x"]) for mark in marks) < 2500
    assert sum(len(mark["x"]) for mark in marks if "diamond" in mark["style"]["symbol"]) > 200


def test_two_large_files_that_differ_in_one_cell_give_two_results():
    rows = [
        f"{index % 97},{index % 89},{int(index % 97 + index % 7 > 50)}" for index in range(100_000)
    ]
    equations = []
    app = open_app("model", "test_size=0")
    for middle_row in ("5,5,0", "90000,5,0"):
        content = "\n".join(["a,b,y", *rows[:60_000], middle_row, *rows[60_000:]]).encode()
        equations.append(
            re.search("z = .*? The", get_text(upload_file(app, "same.csv", content)))[0]
        )
    assert equations[0] != equations[1]


def test_settings_that_cannot_be_fitted_are_kept_and_can_be_undone():
    app = upload_file(open_app(), "cancer.csv", read_sample_bytes("breast-cancer"))
    initial_readouts = get_readouts(app)
    assert "500" in get_text(update_settings(app, degree=4))
    assert driver.get_session(app).experiment.model.degree == 4
    driver.click_button(app, "Undo the last change")
    assert get_readouts(app) == initial_readouts


def test_a_disabled_control_explains_why():
    rate = driver.get_controls(open_app(query="solver=newton"))["learning_rate"]
    assert rate["disabled"]
    assert "own step length" in rate["help"]


@pytest.mark.parametrize("settings", [{"l2": 0.1}, {"degree": 2, "l2": 0.1}])
def test_the_coefficient_chart_names_the_rows_it_was_fitted_on(settings):
    app = upload_file(open_app("model"), "votes.csv", read_sample_bytes("election"))
    for estimates, expected_rows in ("all", "all rows"), ("train", "the training rows"):
        [chart] = get_panels(update_settings(app, estimates=estimates, **settings))
        assert chart["note"].startswith(f"fitted on {expected_rows}")
