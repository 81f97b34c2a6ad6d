"""One table in every format: each trains the same model and scores every other format."""

import bz2
import gzip
import io
import lzma
import tempfile
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
import statsmodels.formula.api as smf

from logreg_core import pipeline
from logreg_core.errors import InputError
from logreg_core.evaluation import evaluate_run
from logreg_core.experiment.settings import RunConfig
from logreg_core.experiment.settings.reading import ReadingSettings
from logreg_core.export.dataframes import build_predictions_frame
from logreg_core.export.scoring import score_table
from logreg_core.io import limits
from logreg_core.io.read import read_raw_cells, read_table, read_table_to_score
from tests.fitted_runs import make_patient_frame

FRAME = make_patient_frame(row_count=80).round(2)
CSV = FRAME.to_csv(index=False).encode()
WARDS = {1: "east", 2: "north", 3: "west"}
CODED = FRAME.assign(ward=FRAME.ward.map({ward: code for code, ward in WARDS.items()}))
ARFF_HEAD = b"""% A trial
@RELATION trial
@attribute 'age' numeric
@attribute dose real
@attribute ward {east, north, west}
@attribute state {healthy,ill}
@data
% its rows
"""


def write_to_bytes(write, name="t"):
    with tempfile.TemporaryDirectory() as directory:
        write(str(path := Path(directory) / name))
        return path.read_bytes()


def make_zip(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def write_with_value_labels(write, frame=CODED, **options):
    return write_to_bytes(
        lambda path: write(frame, path, variable_value_labels={"ward": WARDS}, **options)
    )


R_FRAME = FRAME.astype({"ward": object, "state": object}).astype({"ward": "category"})
FORMATS = {
    "csv": lambda: CSV,
    "german": lambda: FRAME.to_csv(index=False, sep=";", decimal=",").encode("utf-16"),
    "xlsx": lambda: write_to_bytes(lambda path: FRAME.to_excel(path, index=False), "t.xlsx"),
    "ods": lambda: write_to_bytes(lambda path: FRAME.to_excel(path, index=False), "t.ods"),
    "parquet": FRAME.to_parquet,
    "sav": lambda: write_with_value_labels(pyreadstat.write_sav),
    "dta": lambda: write_with_value_labels(pyreadstat.write_dta),
    "old dta": lambda: write_to_bytes(lambda path: FRAME.to_stata(path, write_index=False)),
    "por": lambda: write_to_bytes(lambda path: pyreadstat.write_por(FRAME, path)),
    "xpt": lambda: write_to_bytes(lambda path: pyreadstat.write_xport(FRAME, path)),
    "rds": lambda: write_to_bytes(lambda path: rdata.write_rds(path, R_FRAME)),
    "rda": lambda: write_to_bytes(lambda path: rdata.write_rda(path, {"n": 1, "trial": R_FRAME})),
    "arff": lambda: ARFF_HEAD + CSV.partition(b"\n")[2],
    "json": lambda: FRAME.to_json(orient="records", indent=1).encode(),
    "json lines": lambda: FRAME.to_json(orient="records", lines=True).encode(),
    "gzip": lambda: gzip.compress(CSV),
    "zip": lambda: make_zip({"README": b"About", "__MACOSX/._t.csv": b"x", "data/t.csv": CSV}),
}


@cache
def get_content(file_format):
    return FORMATS[file_format]()


def train_on(content, **settings):
    config = RunConfig().replace_settings(source="file", solver="newton", test_size=0, **settings)
    dataset = pipeline.load_dataset(config, lambda config: pipeline.load_table(config, content))
    return evaluate_run(pipeline.split_and_train(config, dataset))


def score_file(evaluation, content, sheet=None):
    return score_table(
        evaluation, read_table_to_score(content, "new", evaluation.dataset.table, sheet), None
    )


def predict_probabilities(evaluation, content):
    result = score_file(evaluation, content)
    return result.frame[result.added_columns[0]].to_numpy()


@pytest.mark.parametrize("file_format", FORMATS)
def test_each_format_scores_every_other(file_format):
    data = FRAME.assign(y=(FRAME.state == "ill") * 1)
    expected = smf.logit("y ~ age + dose + ward", data).fit(disp=False).predict()
    evaluation = train_on(get_content(file_format), positive="ill")
    exported = build_predictions_frame(evaluation, None).filter(like="probability")
    np.testing.assert_allclose(exported.squeeze(), expected, atol=1e-6)
    for other in FORMATS:
        actual = predict_probabilities(evaluation, get_content(other))
        np.testing.assert_allclose(actual, expected, atol=1e-6, err_msg=other)


@pytest.mark.parametrize("compress", [bz2.compress, lzma.compress])
def test_bzip2_and_xz_are_decompressed(compress):
    assert read_table(compress(CSV), "t").frame.shape == FRAME.shape


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
def test_pandas_json_orientations_are_parsed(orient):
    frame = read_table(FRAME.to_json(orient=orient).encode(), "t").frame
    assert frame[list(FRAME)].to_dict("list") == FRAME.to_dict("list")


def test_json_records_may_nest_and_lack_fields():
    table = read_table(b'{"a": {"b": 1.10}, "ok": true, "tags": [1]}\n{"a": {"b": 2}}', "t")
    assert read_raw_cells(table).fillna("").to_dict("list") == {
        "a.b": ["1.10", "2"],
        "ok": ["true", ""],
    }


def test_declared_missing_values_are_nan_and_partly_labelled_column_stays_numeric():
    frame = pd.DataFrame({"age": [30, 999, 40], "ward": [1, 2, 7]})
    table = read_table(
        write_with_value_labels(pyreadstat.write_sav, frame, missing_ranges={"age": [999]}), "t"
    )
    np.testing.assert_array_equal(table.frame, [[30, 1], [np.nan, 2], [40, 7]])


def test_codes_and_value_labels_are_interchangeable():
    codes, labels = CODED.to_csv(index=False).encode(), get_content("sav")
    for evaluation in train_on(labels), train_on(codes), train_on(codes, categorical=("ward",)):
        for content in codes, labels:
            np.testing.assert_allclose(
                predict_probabilities(evaluation, content), evaluation.outputs
            )


def test_zip_members_are_listed_as_sheets():
    content = make_zip({"test.csv": CSV[: CSV.index(b"\n", 200)], "train.csv": CSV})
    table = read_table(content, "t")
    assert (table.sheets, len(read_raw_cells(table))) == (("test.csv", "train.csv"), 80)
    assert len(read_table(content, "t", ReadingSettings(sheet="test.csv")).frame) < 10


@pytest.mark.parametrize("file_format", ["gzip", "zip", "rds"])
def test_archive_over_the_uncompressed_size_limit_is_rejected(monkeypatch, file_format):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(InputError, match="unpacks"):
        read_table(get_content(file_format), "t")


@pytest.mark.parametrize(
    ("members", "message"),
    [({"word/document.xml": b"x"}, "Word"), ({"a.pdf": b"%PDF"}, "PDF"), ({}, "empty")],
)
def test_unsupported_archive_is_rejected_with_its_type(members, message):
    with pytest.raises(InputError, match=message):
        read_table(make_zip(members), "t")


@pytest.mark.parametrize("file_format", ["german", "xlsx", "parquet", "sav", "rds", "json", "zip"])
def test_truncated_file_is_rejected(file_format):
    content = get_content(file_format)
    with pytest.raises(InputError):
        read_table(content[: len(content) // 2 | 1], "t")


def test_row_score_is_independent_of_other_rows():
    frame = FRAME.assign(
        age=[f"{round(age)}%" for age in FRAME.age],
        dose=[f"{5 + dose:.2f} mg" for dose in FRAME.dose],
        children=["0", "1", "2", "3+"] * 20,
    )
    evaluation = train_on(frame.to_csv(index=False).encode(), target="state")
    assert evaluation.dataset.features.shape[1] == 4
    for rows in [0], [3], [0, 1, 2, 4, 5, 6, 7], range(80):
        content = frame.take(rows).to_csv(index=False).encode()
        np.testing.assert_allclose(
            predict_probabilities(evaluation, content), evaluation.outputs[list(rows)]
        )
    in_grams = predict_probabilities(
        evaluation, b"age,dose,ward,children\n50%,5 mg,east,0\n50,0.005 g,east,0"
    )
    assert in_grams[0] == pytest.approx(in_grams[1])


def test_training_reading_settings_apply_to_the_scored_file():
    frame = FRAME.assign(
        age=[f"{age:.3f}" for age in FRAME.age], ward=FRAME.ward.replace("east", "Łódź")
    )
    content = frame.drop(columns="dose").to_csv(index=False, sep=":").encode("cp1250")
    overrides = {
        "separator": ":",
        "decimal": ",",
        "encoding": "cp1250",
        "display_names": ["age=Age"],
    }
    evaluation = train_on(content, **overrides)
    assert evaluation.dataset.features["Age"].min() > 1000
    np.testing.assert_allclose(predict_probabilities(evaluation, content), evaluation.outputs)


def test_headerless_file_without_the_target_is_scored():
    frame = FRAME[["state", "age", "dose"]]
    evaluation = train_on(frame.to_csv(index=False, header=False).encode())
    new = frame.drop(columns="state").to_csv(index=False, header=False).encode()
    np.testing.assert_allclose(predict_probabilities(evaluation, new), evaluation.outputs)


def test_every_input_row_gets_a_score_or_a_reason():
    lines = [
        "id,age,dose,ward",
        "a,tbc,pending,east",
        "b,50,0,east,x",
        ",,,",
        "c,50,0,west",
        "Total,50,0,",
        "d,,,",
    ]
    result = score_file(train_on(CSV), "\n".join(lines).encode())
    assert list(result.frame["id"]) == ["a", "b", "", "c", "Total", "d"]
    assert list(result.frame[result.added_columns[0]].notna()) == [
        True,
        False,
        False,
        True,
        True,
        False,
    ]
    assert list(result.frame.iloc[1][["ward", "note"]]) == ["east,x", "more fields than columns"]
    assert result.scored_row_count == 3


def test_sheet_with_the_training_columns_is_scored():
    def write(path):
        with pd.ExcelWriter(path) as book:
            CODED.set_axis(list("abcd"), axis=1).to_excel(book, sheet_name="Other", index=False)
            FRAME.head(3).to_excel(book, sheet_name="May", index=False)
            FRAME.head(5).to_excel(book, sheet_name="June", index=False)

    evaluation, content = train_on(CSV), write_to_bytes(write, "t.xlsx")
    assert [len(score_file(evaluation, content, sheet).frame) for sheet in (None, "June")] == [3, 5]
