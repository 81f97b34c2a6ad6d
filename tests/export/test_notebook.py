"""`show` and its HTML output."""

import html
import re

import numpy as np
import pandas as pd
import pytest

import logreg_core
from logreg_core.errors import InputError
from tests.fitted_runs import make_patient_frame
from tests.prediction_columns import make_score_frame


def test_show_accepts_mixed_dtypes_and_leaves_the_frame_unchanged():
    frame = make_score_frame().iloc[::-2].set_axis(["truth", 0, "rounded", "site"], axis="columns")
    frame = frame.assign(
        truth=frame.truth == 1,
        rounded=frame.rounded.round(1).astype("float32"),
        band=pd.cut(frame[0], 3),
        mixed=[1, "a", None, 2.5] * 50,
        when=pd.Timestamp("2020-01-01"),
        lists=[[1]] * 200,
    )
    original = frame.copy()
    arguments = {"score": ["rounded", 0], "positive": True, "threshold": 0.7, "by": "band"}
    cell = logreg_core.show(frame, "truth", **arguments)._repr_html_()
    # A float32 0.7 must be predicted positive at a threshold of 0.7, like a float64 one.
    as_float64 = frame.assign(rounded=frame.rounded.astype(float).round(1))
    assert (
        cell.splitlines()
        == logreg_core.show(as_float64, "truth", **arguments)._repr_html_().splitlines()
    )
    assert [str(band) in cell for band in frame.band.cat.categories] == [True] * 3
    assert frame.equals(original)
    assert "test rows" in repr(logreg_core.show(make_patient_frame()))


@pytest.mark.parametrize(
    ("data", "arguments", "message"),
    [
        (np.zeros((3, 2)), {}, "DataFrame or a path"),
        (pd.DataFrame(), {}, "row"),
        (make_score_frame(), {"score": make_score_frame().prob_new}, "name of a column"),
        (make_score_frame(), {"score": make_score_frame().prob_new.to_numpy()}, "name of a column"),
        (make_score_frame(), {"threshold": "high"}, "threshold should be"),
        (make_score_frame()[["label", "label"]], {}, "Rename"),
    ],
)
def test_show_rejects_invalid_arguments(data, arguments, message):
    with pytest.raises(InputError, match=message):
        logreg_core.show(data, **arguments)


def test_column_names_are_escaped_in_the_html():
    name = '"></iframe></script><img src=x onerror=alert(1)>'
    cell = logreg_core.show(
        make_score_frame().rename(columns={"prob_new": name}), score=name
    )._repr_html_()
    page = html.unescape(re.search('srcdoc="([^"]*)"', cell)[1])
    assert "onerror" in page and page.endswith("</html>")
    assert "<img src=x" not in cell + page
