"""`show` in a real JupyterLab."""

import secrets
import sys
from dataclasses import asdict

import nbformat
import pytest
from playwright.sync_api import expect

from devtools.launch import PROJECT_ROOT, run_server
from tests.prediction_columns import evaluate_score_frame, make_score_frame

CELL_SOURCES = [
    "from logreg_core import show\nfrom tests.prediction_columns import make_score_frame\n"
    "show(make_score_frame())",
    "from tests.fitted_runs import make_patient_frame\nshow(make_patient_frame(), 'state')",
]
# `run_server` appends two Streamlit options; only the port is passed on to JupyterLab.
JUPYTERLAB_SCRIPT = """import sys; from jupyterlab.labapp import main
main([*sys.argv[1:-2], sys.argv[-2].replace("server.", "")])"""


@pytest.fixture
def notebook_url(tmp_path):
    """Yield a notebook's URL on a JupyterLab with isolated settings and no external requests."""
    cells = [nbformat.v4.new_code_cell(source) for source in CELL_SOURCES]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), tmp_path / "two.ipynb")
    token = secrets.token_hex()
    options = [
        *("--ip=127.0.0.1", "--no-browser", "--allow-root", "--ServerApp.port_retries=0"),
        *("--LabApp.extension_manager=readonly", "--LabApp.news_url=None"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    directory_variables = (
        "JUPYTER_CONFIG_DIR",
        "JUPYTER_DATA_DIR",
        "JUPYTER_RUNTIME_DIR",
        "IPYTHONDIR",
    )
    environment = {name: str(tmp_path / f".{name}") for name in directory_variables}
    environment |= {"JUPYTER_TOKEN": token, "PYTHONPATH": str(PROJECT_ROOT)}
    with run_server(
        [sys.executable, "-c", JUPYTERLAB_SCRIPT, *options], tmp_path, environment=environment
    ) as server:
        yield f"{server.url}/doc/tree/two.ipynb?token={token}"


def get_counts(view):
    cells = ("tp", "fp", "fn", "tn")
    return {cell: int(view.locator(f'[data-metric="{cell}"]').text_content()) for cell in cells}


def test_two_notebook_views_are_interactive_offline_and_independent(browser, notebook_url):
    with browser.new_context(viewport={"width": 1280, "height": 2400}) as context:
        page, errors, requests = context.new_page(), [], []
        page.goto(notebook_url)
        page.get_by_text("| Idle").wait_for(timeout=60_000)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("request", lambda request: requests.append(request))
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
        frames = page.locator("iframe.logreg-lab")
        scores_view, model_view = (frames.nth(index).content_frame for index in range(2))
        for view in (scores_view, model_view):
            view.locator(".lab-board[data-drawn]").wait_for(timeout=60_000)
        expect(scores_view.locator(".lab-verdict")).to_contain_text(
            "for “prob_new” on all 400 rows"
        )
        expect(model_view.locator(".lab-verdict")).to_contain_text("test rows")

        initial_counts, slider = (
            get_counts(model_view),
            scores_view.get_by_label("Decision threshold"),
        )
        slider.hover()
        box = slider.bounding_box()
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] / 5, box["y"] + box["height"] / 2, steps=4)
        expect(slider).not_to_have_value("0.5")
        page.mouse.up()
        assert get_counts(scores_view) == asdict(
            evaluate_score_frame(make_score_frame()).get_counts(float(slider.input_value()))
        )
        assert get_counts(model_view) == initial_counts
        assert scores_view.locator("html").evaluate("(page) => page.scrollHeight <= innerHeight")
        assert [
            request.url
            for request in requests
            if request.frame.parent_frame and "://" in request.url
        ] == []
        assert not errors
