"""`python -m benchmarks [core] [command] [browser] [visitors] [wide] [options]`.

Runs the named benchmarks, or all of them.
"""

import os
import platform
import re
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import psutil

from benchmarks.timing import print_results

COMPARATIVE_BENCHMARKS = ("core", "command", "browser", "visitors")  # these share one table
STANDALONE_BENCHMARKS = ("wide", "options")
BENCHMARKS = (*COMPARATIVE_BENCHMARKS, *STANDALONE_BENCHMARKS)
PACKAGES = ("numpy", "pandas", "scikit-learn", "glum", "streamlit", "plotly", "playwright")


def read_cpu_model() -> str:
    """Return the CPU's model name, or its architecture if the system doesn't report one."""
    cpuinfo = Path("/proc/cpuinfo")
    match = cpuinfo.exists() and re.search(r"model name\s*: (.+)", cpuinfo.read_text())
    return match[1] if match else platform.processor() or platform.machine()


def main(names: list[str]) -> None:
    """Print the hardware and package versions, then run the benchmarks in `names`."""
    if unknown := set(names) - set(BENCHMARKS):
        raise SystemExit(f"Unknown benchmark {min(unknown)!r}; expected one of {BENCHMARKS}.")
    memory_gb = psutil.virtual_memory().total / 1024**3
    print(f"{read_cpu_model()}, {os.cpu_count()} cores, {memory_gb:.0f} GB, {platform.system()}")
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    print(f"Python {platform.python_version()}, {versions}\n", flush=True)
    if comparative := [name for name in COMPARATIVE_BENCHMARKS if name in names]:
        modules = (import_module(f"benchmarks.{name}") for name in comparative)
        print_results(result for module in modules for result in module.run_benchmarks())
    for name in STANDALONE_BENCHMARKS:
        if name in names:
            import_module(f"benchmarks.{name}").main()


if __name__ == "__main__":
    main(sys.argv[1:] or list(BENCHMARKS))
