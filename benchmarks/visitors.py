"""30 concurrent sessions on one server: `python -m benchmarks.visitors [SECONDS]`."""

import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import numpy as np
from websockets.exceptions import WebSocketException

from benchmarks.client import (
    APP_SCRIPTS,
    BASELINE_NAME,
    SEED_EXPANDER_LABEL,
    Latency,
    PageError,
    StreamlitClient,
    change_seed,
    open_session,
    start_app,
)
from benchmarks.timing import BenchmarkResult, print_results
from devtools.launch import Server

BLOBS_QUERY = "source=blobs"  # the data that the baseline generates
SESSION_COUNT = 30
CHANGE_INTERVAL_SECONDS = 5.0
DRAG_SECONDS = 10
TARGET_REPAINTS_PER_SECOND = 3  # for each session


def measure_latencies(
    server: Server, app_name: str, seconds: float
) -> tuple[list[Latency], list[str]]:
    """Change the seed periodically in every session for `seconds`; return latencies and errors.

    `server` runs the app `app_name`. No seed repeats, so there are no cache hits.
    """
    latencies: list[Latency] = []
    errors: list[str] = []
    interval = CHANGE_INTERVAL_SECONDS
    with open_session(server, BLOBS_QUERY) as client:
        client.open_page()  # warm-up: imports are part of the startup benchmark
    start_times = time.monotonic() + np.random.default_rng(0).uniform(0, interval, SESSION_COUNT)

    def run_session(index: int) -> None:
        try:
            with open_session(server, BLOBS_QUERY) as client:
                for step in range(round(seconds / interval) + 1):
                    time.sleep(max(0, start_times[index] + step * interval - time.monotonic()))
                    if step:
                        seed = step * SESSION_COUNT + index
                        latencies.append(change_seed(client, app_name, seed))
                    else:
                        client.open_page()
                        client.expand_container(SEED_EXPANDER_LABEL)
        except (PageError, OSError, WebSocketException) as error:
            errors.append(repr(error))

    with ThreadPoolExecutor(SESSION_COUNT) as pool:
        list(pool.map(run_session, range(SESSION_COUNT)))
    return latencies, errors


def measure_preview_interval(client: StreamlitClient, seconds: float) -> float:
    """Simulate a drag of Noise by `client` for `seconds`; return the mean seconds per preview."""
    start, response_count = time.monotonic(), 0
    while (elapsed := time.monotonic() - start) <= seconds:
        event = {"kind": "setting", "name": "noise", "value": 0.3 + response_count % 40 / 100}
        if b'"scene"' not in client.post_refit(events=[event], ranges=[[0, 10], [5, 35]]):
            raise PageError(f"The preview for {event} has no scene.")
        response_count += 1
    return elapsed / response_count


def benchmark_concurrent_drags() -> Iterator[BenchmarkResult]:
    """Yield the repaint intervals when all sessions drag, without and with one large data set."""
    cases = {"": BLOBS_QUERY, ", one with 100,000 rows": f"{BLOBS_QUERY}&size=100000"}
    rate = TARGET_REPAINTS_PER_SECOND
    for suffix, last_query in cases.items():
        with start_app("ours") as server, ExitStack() as stack:
            queries = [BLOBS_QUERY] * (SESSION_COUNT - 1) + [last_query]
            clients = [stack.enter_context(open_session(server, query)) for query in queries]
            for client in clients:
                client.open_page()
            with ThreadPoolExecutor(SESSION_COUNT) as pool:
                measure = partial(measure_preview_interval, seconds=DRAG_SECONDS)
                intervals = list(pool.map(measure, clients))
        task = f"{SESSION_COUNT} sessions drag Noise at once{suffix}, no error: between repaints"
        for name, seconds in (("median", float(np.median(intervals))), ("slowest", max(intervals))):
            yield BenchmarkResult(f"{task}, {name}", seconds, f"{rate} a second", 1 / rate, 1)


def run_benchmarks(seconds: float = 120) -> Iterator[BenchmarkResult]:
    """Yield the drag results, then the latency quantiles of each app under load for `seconds`."""
    yield from benchmark_concurrent_drags()
    latencies, errors = {}, {}
    for app_name in APP_SCRIPTS:
        with start_app(app_name) as server:
            latencies[app_name], errors[app_name] = measure_latencies(server, app_name, seconds)
    if errors["ours"]:
        raise SystemExit(f"{len(errors['ours'])} sessions failed; the first: {errors['ours'][0]}")
    load = (
        f"{SESSION_COUNT} sessions, a change every {CHANGE_INTERVAL_SECONDS:g} s for {seconds:g} s"
    )
    baseline_name = f"{BASELINE_NAME}, {len(errors['baseline'])} errors"
    for index, scope in enumerate(("the charts", "the whole page")):
        for name, quantile, target in (("median", 0.5, None), ("95th-percentile", 0.95, 2)):
            ours, baseline = (
                float(np.quantile(values, quantile, axis=0)[index]) for values in latencies.values()
            )
            task = f"{load}, no error: {name} latency of {scope}"
            yield BenchmarkResult(task, ours, baseline_name, baseline, target)


if __name__ == "__main__":
    print_results(run_benchmarks(*map(float, sys.argv[1:])))
