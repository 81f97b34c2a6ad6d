"""scikit-learn estimators that wrap the training code of the app."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from logreg_core.arrays import Floats, Ints
from logreg_core.errors import InputError
from logreg_core.experiment.conflicts import resolve_conflicts
from logreg_core.experiment.settings import ModelSettings
from logreg_core.fit_descriptions import describe_cost_curve, describe_outcome
from logreg_core.learn.history import FitStatus
from logreg_core.learn.losses import log_loss, sigmoid, softmax
from logreg_core.learn.model import fit
from logreg_core.learn.params import Hyperparameters
from logreg_core.learn.threads import limit_blas_threads
from logreg_core.limits import MAX_CLASSES
from logreg_core.pipeline import translate_training_errors

DEFAULTS = ModelSettings()


class _Classifier(ClassifierMixin, BaseEstimator):
    _loss: str

    def __init__(
        self,
        *,
        solver: str = "newton",
        l2: float = 0.0,
        l1: float = DEFAULTS.l1,
        degree: int = DEFAULTS.degree,
        scale: bool = DEFAULTS.scale,
        multiclass: str = DEFAULTS.multiclass,
        learning_rate: float | None = DEFAULTS.learning_rate,
        batch_size: int | None = DEFAULTS.batch_size,
        max_epochs: int = DEFAULTS.max_epochs,
    ) -> None:
        self.solver = solver
        self.l2 = l2
        self.l1 = l1
        self.degree = degree
        self.scale = scale
        self.multiclass = multiclass
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_epochs = max_epochs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to features `X` (rows, columns) and labels `y` (rows,), and return `self`."""
        # Training detects NaN and infinity in its Gram matrix, without another pass over X.
        features, labels = validate_data(self, X, y, dtype=float, ensure_all_finite=False)
        self.classes_, codes = _encode_labels(labels)
        with limit_blas_threads(), translate_training_errors():
            self.model_ = fit(features, codes, len(self.classes_), self._build_params())

        is_kept = self.model_.feature_transform.kept_mask
        coefficients = self.model_.compute_coefficients()
        self.intercept_ = coefficients[0]
        self.coef_ = np.zeros((coefficients.shape[1], len(is_kept)))  # 0 for a dropped term
        self.coef_[:, is_kept] = coefficients[1:].T
        self.stop_ = self.model_.status
        self.n_iter_ = np.array([submodel.step_count for submodel in self.model_.submodels])
        if self.stop_ in (FitStatus.DIVERGED, FitStatus.OUT_OF_STEPS):
            worst = self.model_.worst_submodel
            message = f"{describe_outcome(self.model_)}. {describe_cost_curve(worst)}"
            warnings.warn(f"{type(self).__name__}: {message}", ConvergenceWarning, stacklevel=2)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return the scores of `X`, shape (rows, classes), highest for the predicted class.

        For two classes the shape is (rows,), and a score of at least 0 predicts `classes_[1]`.
        """
        scores = self._compute_scores(X)
        return self.model_.decision_function(scores)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the predicted label of each row of `X`."""
        scores = self._compute_scores(X)
        return self.classes_[self.model_.predict(scores)]

    def _compute_scores(self, X: ArrayLike) -> Floats:
        """Validate `X` and return its raw scores, a column per submodel or softmax class."""
        check_is_fitted(self, "model_")
        return self.model_.compute_scores(validate_data(self, X, dtype=float, reset=False))

    def _build_params(self) -> Hyperparameters:
        """Return the constructor arguments as `Hyperparameters`; raise `InputError` if invalid."""
        fields = ModelSettings.model_fields
        values = {name: value for name, value in vars(self).items() if name in fields}
        try:
            settings = ModelSettings.model_validate({**values, "loss": self._loss})
        except ValidationError as error:
            detail = error.errors()[0]
            message = f"{detail['loc'][0]}={detail['input']!r} is not allowed. {detail['msg']}."
            raise InputError(message) from None
        return Hyperparameters.from_settings(vars(resolve_conflicts(settings, len(self.classes_))))


class LogisticClassifier(_Classifier):
    """Logistic regression: minimizes mean log loss + l2/2·‖w‖² + l1·‖w‖₁.

    Parameters
    ----------
    solver : "newton" or "gradient-descent"
    l2, l1 : penalties on the trained weights. scikit-learn's C is 1 / (rows · l2).
    degree : of the polynomial terms, 1 to 10.
    scale : whether to train on standardized terms.
    multiclass : "ova", "ovo" or "softmax".
    learning_rate, batch_size : for gradient descent. None is the automatic rate, and all rows.
    max_epochs : the maximum number of epochs, or of Newton steps.

    Attributes
    ----------
    coef_, intercept_ : in the original units, with a row for each binary model or softmax class.
        The columns of `coef_` are those of `PolynomialFeatures(degree, include_bias=False)`.
    stop_ : "converged", "out of steps", "separated" or "diverged". A fit that diverged or ran
        out of steps also raises a `ConvergenceWarning`, which describes its cost curve.
    n_iter_ : the step count of each submodel. A warm start on over 1,000 rows counts as one step.
    classes_, model_ : the sorted labels, and the fitted `logreg_core.learn.model.Model`.
    """

    _loss = "logistic"

    def _has_probabilities(self) -> bool:
        """Return whether `predict_proba` is available: for every strategy but one-vs-one."""
        return (self.model_.strategy if hasattr(self, "model_") else self.multiclass) != "ovo"

    @available_if(_has_probabilities)
    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the class probabilities of `X`, shape (rows, classes); each row sums to 1."""
        z = self._compute_scores(X)
        if self.model_.strategy == "binary":
            return sigmoid(np.hstack([-z, z]))
        if self.model_.strategy == "ova":
            z = -log_loss(z, np.ones(1))  # ln σ(z), which is finite even if every σ(z) underflows
        return softmax(z.T).T


class AdalineClassifier(_Classifier):
    """Adaline: least squares on labels of 0 and 1, predicting 1 from an output of 0.5.

    Parameters and attributes are those of `LogisticClassifier`; "softmax" falls back to "ova".
    The output is X @ coef_.T + intercept_, and `decision_function` is that output minus 0.5, since
    scikit-learn puts the boundary at 0. Neither is a probability.
    """

    _loss = "adaline"


def _encode_labels(labels: np.ndarray) -> tuple[np.ndarray, Ints]:
    """Return the sorted distinct `labels`, and each row's index among them."""
    if labels.dtype.kind not in "biu":
        check_classification_targets(labels)
    elif labels.min() == 0 and labels.max() == 1:  # sorting takes a quarter of a narrow fit
        return np.arange(2).astype(labels.dtype), labels.astype(np.intp, copy=False)
    classes = np.unique(labels)
    if len(classes) < 2:
        raise InputError(f"y has only one class, “{classes[0]}”. Training needs at least two.")
    if len(classes) > MAX_CLASSES:
        raise InputError(f"y has {len(classes):,} classes, and the maximum is {MAX_CLASSES}.")
    return classes, np.searchsorted(classes, labels)
