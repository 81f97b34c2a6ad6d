"""The disclosure of embedded data in an exported view."""

import pytest

from logreg_core.charts import exploration, study_charts
from logreg_core.charts.metrics import build_metrics_board
from logreg_core.charts.playground import build_playground_board
from logreg_core.charts.replay import build_replay_scene
from logreg_core.charts.scene import build_scene
from logreg_core.evaluation import evaluate_run
from logreg_core.export.page import BoardBlock
from logreg_core.export.report import describe_embedded_data
from logreg_core.pipeline import split_and_train
from tests.fitted_runs import fit_frame, make_patient_frame

# For each view: a function of `Predictions` that builds it, and whether it embeds rows.
VIEWS = {
    "scatter": (lambda p: build_scene([exploration.build_scatter_panel(p, "age", "dose")]), True),
    "playground": (lambda p: build_playground_board(p, None, None), True),
    "replay": (lambda p: build_replay_scene(p, 0, None, None), True),
    "boundaries": (lambda p: study_charts.build_model_boundaries_scene([p], None), True),
    "distribution": (
        lambda p: build_scene([exploration.build_distribution_panel(p, "age")]),
        False,
    ),
    "metrics": (build_metrics_board, False),
}


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize("view", VIEWS)
def test_exported_view_discloses_embedded_rows(view, class_count):
    run = fit_frame(make_patient_frame(class_count=class_count), features=("age", "dose"))
    predictions = evaluate_run(split_and_train(run.run_config, run.dataset, record=True))
    build_content, has_rows = VIEWS[view]
    description = describe_embedded_data(
        run.run_config.data, [BoardBlock(build_content(predictions))]
    )
    assert description.startswith("It holds rows" if has_rows else "It holds no rows")
