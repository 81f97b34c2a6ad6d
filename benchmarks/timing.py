"""Timing, memory measurement and Markdown tables for all benchmarks."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from time import perf_counter

# A child's peak memory starts at its parent's, so this small intermediate process launches it.
MEASUREMENT_SCRIPT = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
stdout = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True, check=True).stdout
seconds = time.perf_counter() - start
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(json.dumps([seconds, peak / (1024**2 if sys.platform == "darwin" else 1024), stdout]))
"""


@dataclass(frozen=True)
class BenchmarkResult:
    """The time of one task in Logreg Lab and in a baseline."""

    task: str
    seconds: float
    baseline_name: str
    baseline_seconds: float
    target_speedup: float | None

    @property
    def speedup(self) -> float:
        return self.baseline_seconds / self.seconds


def time_calls(call: Callable[[], object], min_seconds: float, min_calls: int = 1) -> list[float]:
    """Repeat `call` for at least `min_seconds` and `min_calls`; return each duration in seconds."""
    durations: list[float] = []
    deadline = perf_counter() + min_seconds
    while len(durations) < min_calls or perf_counter() < deadline:
        start = perf_counter()
        call()
        durations.append(perf_counter() - start)
    return durations


def measure_process(*arguments: str) -> tuple[float, float, str]:
    """Run Python with `arguments`; return its wall time in seconds, peak RSS in MB and stdout."""
    command = [sys.executable, "-c", MEASUREMENT_SCRIPT, sys.executable, *arguments]
    seconds, megabytes, stdout = json.loads(subprocess.check_output(command))
    return seconds, megabytes, stdout


def print_columns(title: str, columns: Mapping[str, Mapping[str, str]]) -> None:
    """Print a Markdown table from `columns[header][task]`, with `title` above the task names."""
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for task in dict.fromkeys(task for cells in columns.values() for task in cells):
        row = (cells.get(task, "") for cells in columns.values())
        print(f"| {task} | {' | '.join(row)} |", flush=True)


def print_results(results: Iterable[BenchmarkResult], show_targets: bool = True) -> None:
    """Print `results` as a Markdown table, each as soon as it is measured."""
    print("| Task | Ours | Baseline | Baseline time | Speedup |" + " Target |" * show_targets)
    print("|---|--:|---|--:|--:|" + "---|" * show_targets)
    for result in results:
        target = result.target_speedup
        status = "met" if result.speedup >= (target or 0) else "missed"
        cells = (
            result.task,
            _format_duration(result.seconds),
            result.baseline_name,
            _format_duration(result.baseline_seconds),
            f"{result.speedup:.1f}×",
            "none" if target is None else f"{target:g}×, {status}",
        )
        print(f"| {' | '.join(cells if show_targets else cells[:-1])} |", flush=True)


def _format_duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"
