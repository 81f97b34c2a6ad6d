"""Confidence intervals and p-values of Firth's fit, from its profile penalized likelihood."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.assess.intervals import Z_95
from logreg_core.learn.conditioning import precondition_objective
from logreg_core.learn.firth import build_profile_statistic
from logreg_core.learn.objective import Objective
from logreg_core.learn.work import WorkBudget

MAX_WORK = 1.2e9  # in the units of learn.work; the remaining contrasts keep their Wald intervals
NEWTON_STEPS_PER_PROFILE = 150
MAX_BRACKETING_STEPS = 60

ProfileResult = tuple[float, float, float]  # the lower and upper 95% limits, and the p-value


@dataclass(frozen=True, eq=False)
class LikelihoodProfiler:
    """Profiles contrasts of `theta`, Firth's fit to `objective`, and caches the results."""

    objective: Objective
    theta: Floats
    _cache: dict[bytes, ProfileResult] = field(default_factory=dict)

    @property
    def max_contrasts(self) -> int:
        """The number of contrasts that can be profiled within `MAX_WORK`."""
        step_work = WorkBudget(self.objective.row_count, len(self.theta)).newton_step_work
        return int(MAX_WORK / (NEWTON_STEPS_PER_PROFILE * step_work))

    def profile_contrasts(self, contrasts: Floats, errors: Floats) -> dict[int, ProfileResult]:
        """Return (lower limit, upper limit, p-value) by row index of `contrasts`.

        `errors` holds their standard errors. At most `max_contrasts` are profiled: those whose Wald
        intervals are least accurate.
        """
        # Wald intervals are poor where one standard error changes scores a lot: rare categories.
        scales = np.abs(contrasts).max(axis=1)
        max_values = np.abs(self.objective.design).max(axis=1)[np.abs(contrasts).argmax(axis=1)]
        priorities = errors / np.where(scales > 0, scales, np.inf) * max_values
        results = {}
        for index in np.argsort(-priorities, kind="stable")[: self.max_contrasts].tolist():
            if scale := float(scales[index]):
                contrast = contrasts[index] / scale
                if (key := contrast.round(9).tobytes()) not in self._cache:
                    self._cache[key] = self._profile_contrast(contrast, errors[index] / scale)
                lower, upper, p_value = self._cache[key]
                results[index] = lower * scale, upper * scale, p_value
        return results

    def _profile_contrast(self, contrast: Floats, error: float) -> ProfileResult:
        """Return the 95% profile limits and p-value of `contrast`·θ, given its standard `error`."""
        from scipy.optimize import brentq  # slow to import
        from scipy.special import ndtr

        preconditioned, to_theta = precondition_objective(self.objective)
        solution = np.linalg.lstsq(to_theta, self.theta)[0].astype(float)
        statistic = cache(build_profile_statistic(preconditioned, solution, contrast @ to_theta))
        estimate = float(contrast @ self.theta)

        def find_limit(sign: int) -> float:
            """Return the lower (`sign` = −1) or upper (`sign` = 1) confidence limit."""
            critical_z, tolerance = sign * Z_95, 1e-5 * error
            inner, outer = estimate, estimate + sign * 2 * error
            for _ in range(MAX_BRACKETING_STEPS):
                if abs(statistic(outer)) >= Z_95:
                    return brentq(lambda x: statistic(x) - critical_z, inner, outer, xtol=tolerance)
                inner, outer = outer, outer + sign * max(error, abs(outer - estimate) / 4)
            return outer

        return find_limit(-1), find_limit(1), float(2 * ndtr(-abs(statistic(0.0))))
