"""Whether predictions can be trusted: `judge`, and one module per family of findings."""

from logreg_core.verdict.judgement import judge
from logreg_core.verdict.result import Verdict

__all__ = ["Verdict", "judge"]
