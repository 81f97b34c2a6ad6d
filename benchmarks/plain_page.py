"""The baseline: the Playground's five charts as a plain Streamlit page on scikit-learn.

Only the seeded rows and their split come from Logreg Lab, so that both show the same counts.
"""

import warnings

import numpy as np
import plotly.graph_objects as go
import streamlit as st
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from logreg_core.datasets.split import Splitter
from logreg_core.datasets.synthetic import CLASS_NAMES, FEATURE_NAMES, generate_points
from logreg_core.experiment.settings import DataSettings

# The Playground's limit, repeated because its import would slow this page's startup.
MAX_SCATTER_POINTS = 2000
MAX_CURVE_POINTS = 500


def subsample(*columns: np.ndarray, max_count: int = MAX_CURVE_POINTS) -> list[np.ndarray]:
    """Return `columns` at up to `max_count` evenly spaced indices."""
    indices = np.linspace(0, len(columns[0]) - 1, min(max_count, len(columns[0]))).astype(int)
    return [column[indices] for column in columns]


@st.cache_resource(max_entries=100, show_spinner=False)
def fit_model(size: int, noise: float, seed: int, l2: float) -> dict:
    """Fit to `size` generated rows; return all chart data that is independent of the threshold."""
    X, y = generate_points(DataSettings(size=size, noise=noise, seed=seed))
    is_test = Splitter(y).make_test_mask(0.25)
    scaler = StandardScaler()
    X_train, y_train = scaler.fit_transform(X[~is_test]), y[~is_test]
    # scikit-learn keeps no history. Newton's method is stateless, so single steps add no work.
    C = 1 / (l2 * len(y_train)) if l2 else np.inf
    model = LogisticRegression(C=C, solver="newton-cholesky", max_iter=1, warm_start=True)
    losses = [np.log(2)]
    while len(losses) < 2 or losses[-2] - losses[-1] > 1e-5:
        logits = model.fit(X_train, y_train).decision_function(X_train)
        losses.append(np.mean(np.logaddexp(0, logits) - y_train * logits))

    def predict_probability(points: np.ndarray) -> np.ndarray:
        return model.predict_proba(scaler.transform(points))[:, 1]

    y_test, probabilities = y[is_test], predict_probability(X[is_test])
    fpr, tpr, _ = metrics.roc_curve(y_test, probabilities)
    precision, recall, _ = metrics.precision_recall_curve(y_test, probabilities)
    ticks = np.linspace(X.min(axis=0), X.max(axis=0), 60).T
    grid = np.column_stack([axis.ravel() for axis in np.meshgrid(*ticks)])
    return {
        "y_test": y_test,
        "probabilities": probabilities,
        "losses": losses,
        "points": subsample(X, y, max_count=MAX_SCATTER_POINTS),
        "surface": {"x": ticks[0], "y": ticks[1], "z": predict_probability(grid).reshape(60, 60)},
        "roc": subsample(fpr, tpr),
        "auc": metrics.auc(fpr, tpr),
        "precision-recall": subsample(recall, precision),
        "ap": -np.diff(recall) @ precision[:-1],
    }


def draw_chart(
    key: str,
    title: str,
    axis_titles: tuple[str, ...],
    traces: list,
    version: str,
    height: int = 260,
) -> None:
    """Draw `traces`. The benchmark detects a repaint by a change of `version`."""
    layout = {
        "title": {"text": title},
        "xaxis": {"title": {"text": axis_titles[0]}},
        "yaxis": {"title": {"text": axis_titles[1]}},
        "margin": {"l": 0, "r": 0, "t": 30, "b": 0},
        "showlegend": key == "boundary",
        "meta": version,
    }
    # With a key, the browser updates the chart in place.
    st.plotly_chart(go.Figure(traces, layout), key=key, height=height)


def build_curve_traces(points: list[np.ndarray], x: float, y: float) -> list[go.Scatter]:
    """Return a line through `points` and a marker at the operating point (`x`, `y`)."""
    return [go.Scatter(x=points[0], y=points[1], mode="lines"), go.Scatter(x=[x], y=[y])]


warnings.filterwarnings("ignore", message="Newton solver did not converge")
st.set_page_config(page_title="Plain page", layout="wide")
with st.sidebar:
    size = st.number_input("Rows", 20, 1_000_000, int(st.query_params.get("size", 600)))
    noise = st.slider("Noise", 0.0, 1.0, 0.5)
    seed = st.number_input("Seed", 0, value=1)
    l2 = st.select_slider("L2 penalty", [0.0, 0.001, 0.01, 0.1, 1.0])
run = fit_model(size, noise, seed, l2)

threshold = st.slider("Decision threshold", 0.0, 1.0, 0.5)
y_pred = run["probabilities"] >= threshold
tn, fp, fn, tp = np.bincount(2 * run["y_test"] + y_pred, minlength=4).tolist()
precision, recall = tp / max(tp + fp, 1), tp / (tp + fn)
readouts = {"tp": tp, "fp": fp, "fn": fn, "tn": tn, "precision": precision, "recall": recall}
for column, (name, value) in zip(st.columns(len(readouts)), readouts.items(), strict=True):
    column.metric(name, round(value, 3))

fit_version = f"{size} {noise} {seed} {l2}"
threshold_version = f"{fit_version} {threshold}"
left, middle, right = st.columns([2, 1, 1])
with left:
    X, y = run["points"]
    level = {"start": threshold, "end": threshold, "coloring": "none"}
    traces = [
        go.Heatmap(**run["surface"], zsmooth="fast", opacity=0.3, showscale=False),
        go.Contour(**run["surface"], contours=level, name="boundary"),
        *(
            go.Scatter(x=X[y == code, 0], y=X[y == code, 1], mode="markers", name=CLASS_NAMES[code])
            for code in (0, 1)
        ),
    ]
    draw_chart("boundary", "Decision boundary", FEATURE_NAMES, traces, threshold_version, 535)
with middle:
    matrix = go.Heatmap(z=[[tn, fp], [fn, tp]], texttemplate="%{z}", showscale=False)
    draw_chart("matrix", "Confusion matrix", ("Predicted", "Actual"), [matrix], threshold_version)
    draw_chart("cost", "Cost", ("Step", "Log loss"), [go.Scatter(y=run["losses"])], fit_version)
with right:
    traces = build_curve_traces(run["roc"], fp / (fp + tn), recall)
    draw_chart(
        "roc",
        f"ROC: AUC {run['auc']:.3f}",
        ("False-positive rate", "Recall"),
        traces,
        threshold_version,
    )
    traces = build_curve_traces(run["precision-recall"], recall, precision)
    draw_chart(
        "pr",
        f"Precision-recall: AP {run['ap']:.3f}",
        ("Recall", "Precision"),
        traces,
        threshold_version,
    )
