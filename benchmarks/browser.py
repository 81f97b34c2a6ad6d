"""The Playground against a plain Streamlit page, in a browser: `python -m benchmarks.browser`."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from statistics import median

import numpy as np
from playwright.sync_api import Browser, Page, WebSocket, sync_playwright

from benchmarks.client import BASELINE_NAME, SEED_EXPANDER_LABEL, SEED_LABEL, start_app
from benchmarks.timing import BenchmarkResult, print_results
from devtools.launch import launch_browser
from logreg_core.experiment.settings import SETTINGS

REPEAT_COUNT = 11
STARTUP_REPEAT_COUNT = 3
TARGET_SPEEDUP_BY_ROW_COUNT = {500: 4, 100_000: 3, 1_000_000: 2}
TARGET_REPAINT_RATE_BY_ROW_COUNT = {600: 20, 100_000: 5}  # per second
DRAG_SECONDS = 3
MOVES_PER_DRAG = 5
PAUSE_MS = 120
VIEWPORT = {"width": 1440, "height": 900}
MATRIX_CELLS = ("tp", "fp", "fn", "tn")

# A version expression is JavaScript for a list whose entries change when something repaints.
BOARD_VERSIONS = (
    "[...document.querySelectorAll('.lab-board[data-drawn]')].map(b => b.dataset.drawn)"
)
URL_VERSIONS = """[document.documentElement.matches('[data-ahead-of-page]')
    ? window.settledQuery : (window.settledQuery = location.search)]"""
THRESHOLD_VERSIONS = "[document.querySelector('[data-mark=threshold-cursor]').style.transform]"
PLOTLY_VERSIONS = """[...document.querySelectorAll('.js-plotly-plot')]
    .filter(plot => plot.querySelector('.xtick')).map(plot => plot._fullLayout.meta)"""

# A message posted from an animation frame arrives once that frame has been painted.
START_TIMER_JS = """([eventType, expression, changeCount]) => {
    const readVersions = new Function(`return ${expression}`), initial = readVersions();
    window.latency = new Promise((resolve, reject) => {
        setTimeout(() => reject(new Error("No repaint within 60 s.")), 60000);
        addEventListener(eventType, ({ timeStamp }) => {
            const { port1, port2 } = (window.channel = new MessageChannel());
            port1.onmessage = () => resolve((performance.now() - timeStamp) / 1000);
            const countChanges = () => readVersions().filter((v, i) => v !== initial[i]).length;
            const poll = () => countChanges() >= changeCount
                ? port2.postMessage(0) : requestAnimationFrame(poll);
            requestAnimationFrame(poll);
        }, { capture: true, once: true });
    });
}"""

# Moves a slider in every frame; returns the mean seconds between frames that show a new preview.
DRAG_CONTINUOUSLY_JS = """async ([slider, seconds]) => {
    const board = document.querySelector('.lab-board'), start = performance.now();
    const [low, span] = [Math.round(0.3 * slider.max), Math.round(0.4 * slider.max)];
    let repaintCount = 0, version = board.dataset.drawn;
    for (let frame = 0; performance.now() - start < 1000 * seconds; frame++) {
        slider.value = low + Math.abs((frame % (2 * span)) - span);
        slider.dispatchEvent(new Event('input'));
        await new Promise(requestAnimationFrame);
        repaintCount += version !== (version = board.dataset.drawn);
    }
    return (performance.now() - start) / 1000 / repaintCount;
}"""

# A link to a million rows needs a confirmation, which this clicks once.
CONFIRM_RUN_JS = """(button => { if (button) button.dataset.clicked = '', button.click() })(
    document.querySelector('.st-key-run-it button:not([data-clicked])'))"""


class PageDriver:
    """Operates one app. Each `time_` method returns the seconds from its input to the repaint."""

    app_name: str
    chart_versions: str  # a version expression
    chart_count: int  # how many of its entries a new fit changes

    def __init__(self, page: Page) -> None:
        self.page, self.traffic = page, []
        page.on("request", lambda request: self.traffic.append(request.url))
        page.on("websocket", self._record_frames)

    def _record_frames(self, websocket: WebSocket) -> None:
        for event in ("framesent", "framereceived"):
            websocket.on(event, lambda _: self.traffic.append("a WebSocket frame"))

    def open_url(self, url: str) -> None:
        """Navigate to `url` and return when the first chart is drawn."""
        self.page.goto(url, wait_until="commit")
        condition = f"{CONFIRM_RUN_JS}, {self.chart_versions}.length"
        self.page.wait_for_function(condition, timeout=120_000)

    def wait_until_idle(self) -> None:
        """Wait for the server and the browser, so that one action doesn't slow the next."""
        self.page.wait_for_timeout(300)
        self.page.wait_for_selector("[data-test-script-state=notRunning]", timeout=120_000)
        self.page.evaluate("new Promise(done => requestIdleCallback(done, { timeout: 1000 }))")

    def time_action(
        self, event_type: str, versions: str, change_count: int, action: Callable[[], None]
    ) -> float:
        """Run `action`; time from its `event_type` until `change_count` of `versions` change."""
        self.page.evaluate(START_TIMER_JS, [event_type, versions, change_count])
        action()
        return self.page.evaluate("window.latency")

    def time_seed_change(self, seed: int, versions: str = "", change_count: int = 0) -> float:
        """Enter `seed`; time until `change_count` of `versions` change, by default all charts."""
        field = self.page.get_by_role("spinbutton", name=SEED_LABEL, exact=True)
        field.fill(str(seed))
        self.wait_until_idle()
        versions, change_count = versions or self.chart_versions, change_count or self.chart_count
        return self.time_action("keydown", versions, change_count, partial(field.press, "Enter"))

    def locate_point(self, selector: str, fraction: float) -> tuple[float, float]:
        """Return the viewport coordinates at `fraction` of the width of the element `selector`."""
        box = self.page.locator(selector).bounding_box()
        return box["x"] + fraction * box["width"], box["y"] + box["height"] / 2


class PlaygroundDriver(PageDriver):
    """Operates Logreg Lab's Playground."""

    app_name, chart_versions, chart_count = "ours", BOARD_VERSIONS, 1

    def time_seed_change(self, seed: int, versions: str = "", change_count: int = 0) -> float:
        if not self.page.locator(".st-key-more-data details[open]").count():
            self.page.get_by_text(SEED_EXPANDER_LABEL).click()
        return super().time_seed_change(seed, versions, change_count)

    def time_full_page_update(self, seed: int) -> float:
        """Enter `seed`; time until the rerun has also updated the URL."""
        return self.time_seed_change(seed, f"[...{BOARD_VERSIONS}, ...{URL_VERSIONS}]", 2)

    def time_rerun_only(self, seed: int) -> float:
        """Enter `seed` with the refit route disabled, as on the pages that don't use the route."""
        self.page.evaluate("() => { window.realFetch = fetch; fetch = () => Promise.reject() }")
        seconds = self.time_seed_change(seed)
        self.page.evaluate("() => { fetch = window.realFetch }")
        return seconds

    def time_threshold_drag(self, fraction: float, pause_ms: int = PAUSE_MS) -> float:
        """Drag the threshold from `fraction` of its track, waiting `pause_ms` before each move.

        With a pause, a move starts from idle like the baseline's; without, it waits for a frame.
        """
        slider = ".lab-track input[type=range]"
        seconds = self._time_moves(slider, fraction, THRESHOLD_VERSIONS, 12, pause_ms)
        if self.traffic:
            raise SystemExit(f"The threshold drag caused network traffic: {self.traffic}")
        self.page.mouse.up()
        return seconds

    def time_noise_drag(self, fraction: float) -> float:
        """Drag Noise from `fraction` of its track, letting the cost curve update between moves."""
        slider = "[data-setting=noise] [type=range]"
        seconds = self._time_moves(slider, fraction, BOARD_VERSIONS, 3, 5 * PAUSE_MS)
        self.page.mouse.up()
        return seconds

    def _time_moves(
        self, slider: str, fraction: float, versions: str, step_pixels: int, pause_ms: int
    ) -> float:
        """Press `slider` and return the median latency of a few moves. The button stays down."""
        x, y = self.locate_point(slider, fraction)
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.wait_until_idle()
        self.traffic.clear()
        latencies = []
        for step in range(1, MOVES_PER_DRAG + 1):
            self.page.wait_for_timeout(pause_ms)
            move = partial(self.page.mouse.move, x + step_pixels * step, y)
            latencies.append(self.time_action("pointermove", versions, 1, move))
        return median(latencies)

    def time_noise_entry(self, noise: float) -> float:
        """Type `noise` into its field; time from Enter."""
        field = self.page.get_by_label("Exact value of Noise")
        field.fill(f"{noise:.2f}")
        self.wait_until_idle()
        return self.time_action("keydown", BOARD_VERSIONS, 1, partial(field.press, "Enter"))

    def measure_repaint_interval(self, setting_name: str) -> float:
        """Return the mean seconds between repaints during a continuous drag of `setting_name`."""
        slider = self.page.locator(f"[data-setting={setting_name}] [type=range]")
        slider.hover()
        self.page.mouse.down()
        seconds = self.page.evaluate(DRAG_CONTINUOUSLY_JS, [slider.element_handle(), DRAG_SECONDS])
        self.page.mouse.up()
        self.wait_until_idle()
        return seconds

    def read_counts(self) -> list[str]:
        """Return the displayed text of each of `MATRIX_CELLS`."""
        cells = (self.page.locator(f"[data-metric={name}]").first for name in MATRIX_CELLS)
        return [cell.text_content() for cell in cells]


class BaselineDriver(PageDriver):
    """Operates plain_page.py. Drags are timed from the release, since nothing updates earlier."""

    app_name, chart_versions, chart_count = "baseline", PLOTLY_VERSIONS, 5
    time_rerun_only = time_full_page_update = PageDriver.time_seed_change

    def time_threshold_drag(self, fraction: float) -> float:
        """Drag the threshold to `fraction` of its track. The cost chart doesn't change."""
        slider = "[data-testid=stMain] [data-testid=stSlider]"
        return self._time_release(slider, fraction, self.chart_count - 1)

    def time_noise_drag(self, fraction: float) -> float:
        """Drag Noise to `fraction` of its track."""
        slider = "[data-testid=stSidebar] [data-testid=stSlider]:has-text('Noise')"
        return self._time_release(slider, fraction, self.chart_count)

    time_noise_entry = time_noise_drag  # the baseline has no text field

    def _time_release(self, slider: str, fraction: float, change_count: int) -> float:
        mouse = self.page.mouse
        end_x, _ = self.locate_point(slider, fraction)
        thumb = f"{slider} [data-testid=stSliderThumbValue] >> xpath=.."
        start_x, y = self.locate_point(thumb, 0.5)
        mouse.move(start_x, y)
        mouse.down()
        mouse.move(end_x, y, steps=2)
        self.wait_until_idle()
        return self.time_action("pointerup", PLOTLY_VERSIONS, change_count, mouse.up)

    def read_counts(self) -> list[str]:
        """Return the displayed text of each of `MATRIX_CELLS`."""
        return self.page.get_by_test_id("stMetricValue").all_text_contents()[: len(MATRIX_CELLS)]


DriverPair = tuple[PlaygroundDriver, BaselineDriver]


@contextmanager
def open_both_apps(browser: Browser, urls: list[str], row_count: int) -> Iterator[DriverPair]:
    """Yield drivers for our app and the baseline at `urls`, on `row_count` rows, with no cache."""
    with (
        browser.new_context(viewport=VIEWPORT) as our_context,
        browser.new_context(viewport=VIEWPORT) as baseline_context,
    ):
        ours = PlaygroundDriver(our_context.new_page())
        baseline = BaselineDriver(baseline_context.new_page())
        for driver, url in zip((ours, baseline), urls, strict=True):
            driver.open_url(f"{url}/?source=blobs&size={row_count}")
            driver.wait_until_idle()
        yield ours, baseline


def compare_drivers(
    drivers: DriverPair, task: str, method_name: str, values: Iterable[float], target: float | None
) -> BenchmarkResult:
    """Call `method_name` on `drivers` alternately with each of `values`; return their medians."""
    latencies: dict[PageDriver, list[float]] = {driver: [] for driver in drivers}
    for value in values:
        for driver in drivers:
            latencies[driver].append(getattr(driver, method_name)(value))
            driver.wait_until_idle()
    ours, baseline = map(median, latencies.values())
    return BenchmarkResult(task, ours, BASELINE_NAME, baseline, target)


def check_counts_match(drivers: DriverPair) -> None:
    """Exit if the confusion matrices of `drivers` differ by more than solver tolerance explains."""
    ours, baseline = (
        [int(re.sub(r"\D", "", text)) for text in driver.read_counts()] for driver in drivers
    )
    if any(abs(a - b) > sum(ours) // 5000 for a, b in zip(ours, baseline, strict=True)):
        raise SystemExit(f"Our counts {ours} differ from the baseline's {baseline}.")


def _sample_range(low: float, high: float) -> list[float]:
    return np.linspace(low, high, REPEAT_COUNT).tolist()


def benchmark_setting_drags(drivers: DriverPair, row_count: int) -> Iterator[BenchmarkResult]:
    """Yield the latency and repaint intervals during drags, for `drivers` on `row_count` rows."""
    task = f"Noise input to repaint in mid-drag, {row_count:,} rows"
    yield compare_drivers(drivers, task, "time_noise_drag", _sample_range(0.3, 0.7), 8)
    rate = TARGET_REPAINT_RATE_BY_ROW_COUNT[row_count]
    for name in ("noise", "positive_share", "l2"):
        task = f"Between repaints as {SETTINGS[name].label} is dragged, {row_count:,} rows"
        seconds = drivers[0].measure_repaint_interval(name)
        yield BenchmarkResult(task, seconds, f"{rate} a second", 1 / rate, 1)


def benchmark_inputs(drivers: DriverPair, row_count: int) -> Iterator[BenchmarkResult]:
    """Yield the latencies of setting and threshold changes, for `drivers` on `row_count` rows."""
    compare, size = partial(compare_drivers, drivers), f"{row_count:,} rows"
    target = TARGET_SPEEDUP_BY_ROW_COUNT[row_count]
    task = f"A changed setting to repainted charts, {size}"
    result = compare(task, "time_seed_change", range(2, 2 + REPEAT_COUNT), target)
    check_counts_match(drivers)
    yield result
    task = f"{task}, by a rerun alone"
    yield compare(task, "time_rerun_only", range(50, 50 + REPEAT_COUNT), target)
    task = f"A changed setting to the whole page, {size}"
    yield compare(task, "time_full_page_update", range(80, 80 + REPEAT_COUNT), None)
    task = f"Noise, let go, to first repaint, {size}"
    yield compare(task, "time_noise_entry", _sample_range(0.3, 0.66), target)
    task, fractions = f"Threshold input to repaint, {size}, no traffic", _sample_range(0.1, 0.8)
    yield (result := compare(f"{task}: from rest", "time_threshold_drag", fractions, 30))
    seconds = median(drivers[0].time_threshold_drag(value, pause_ms=0) for value in fractions)
    yield replace(result, task=f"{task}: in unbroken motion", seconds=seconds)


def benchmark_startup(browser: Browser) -> BenchmarkResult:
    """Return the median time from each server's launch to its first chart in `browser`."""

    def time_startup(driver_class: type[PageDriver]) -> float:
        with browser.new_context(viewport=VIEWPORT) as context:
            driver = driver_class(context.new_page())
            start = time.perf_counter()
            with start_app(driver.app_name) as server:
                driver.open_url(server.url)
                return time.perf_counter() - start

    classes = PlaygroundDriver, BaselineDriver
    repeats = [list(map(time_startup, classes)) for _ in range(STARTUP_REPEAT_COUNT)]
    ours, baseline = np.median(repeats, axis=0)
    return BenchmarkResult("Process start to the first chart", ours, BASELINE_NAME, baseline, 1)


def run_benchmarks() -> Iterator[BenchmarkResult]:
    """Yield the results of the drags and inputs at each data size, then of the startup."""
    with sync_playwright() as playwright, launch_browser(playwright) as browser:
        with start_app("ours") as ours, start_app("baseline") as baseline:
            open_apps = partial(open_both_apps, browser, [ours.url, baseline.url])
            for row_count in TARGET_REPAINT_RATE_BY_ROW_COUNT:
                with open_apps(row_count) as drivers:
                    yield from benchmark_setting_drags(drivers, row_count)
            for row_count in TARGET_SPEEDUP_BY_ROW_COUNT:
                with open_apps(row_count) as drivers:
                    yield from benchmark_inputs(drivers, row_count)
        yield benchmark_startup(browser)


if __name__ == "__main__":
    print_results(run_benchmarks())
