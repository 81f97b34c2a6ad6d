"""The page object through which browser tests operate the app."""

import io
import re
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
from playwright.sync_api import Error, expect

from logreg_core import pipeline
from logreg_core.datasets.synthetic import get_class_names, get_column_names
from logreg_core.evaluation import evaluate_run
from logreg_core.experiment.links import parse_link_url, read_link
from logreg_core.experiment.settings import SETTINGS

MATRIX_CELLS = ("tp", "fp", "fn", "tn")
INSTRUMENTATION_SCRIPT = Path(__file__).with_name("instrumentation.js")
PLOT_AREA_JS = """(rect) => {
  const { left, top } = rect.ownerSVGElement.getBoundingClientRect();
  const getLength = (name) => rect[name].baseVal.value;
  return [left + getLength("x"), top + getLength("y"), getLength("width"), getLength("height")];
}"""
TO_DATA_COORDINATES_JS = """(plot, [x, y]) => {
  const { left, top } = plot.getBoundingClientRect(), { xaxis, yaxis } = plot._fullLayout;
  return [xaxis.p2c(x - left - xaxis._offset), yaxis.p2c(y - top - yaxis._offset)];
}"""
expect.set_options(timeout=20_000)


def create_tab(browser, **context_options):
    """Return an instrumented Playwright page in a new context of `browser`."""
    context = browser.new_context(**context_options)
    context.add_init_script(path=INSTRUMENTATION_SCRIPT)
    return context.new_page()


class AppPage:
    """One browser tab on the app. Most actions wait until the app is idle and return `self`."""

    def __init__(self, browser, size=(1440, 900), color_scheme="light", tab_pool=None, **options):
        """Take a tab from `tab_pool`, or create one if it is empty or context `options` are given.

        A pooled tab has its own context and keeps only its compiled scripts, which take most of
        the time of a first page load.
        """
        self.tab_pool = None if options else tab_pool
        self.page = self.tab_pool.pop() if self.tab_pool else create_tab(browser, **options)
        self.context = self.page.context
        self.page.set_viewport_size({"width": size[0], "height": size[1]})
        self.page.emulate_media(color_scheme=color_scheme)
        self.page_errors, self.request_urls, self.sent_frame_sizes = [], [], []
        self.listeners = {
            "pageerror": lambda error: self.page_errors.append(str(error)),
            "request": lambda request: self.request_urls.append(request.url),
            "websocket": self._record_websocket,
        }
        for event, listener in self.listeners.items():
            self.page.on(event, listener)

    def _record_websocket(self, websocket):
        self.request_urls.append(websocket.url)
        websocket.on("framesent", lambda frame: self.sent_frame_sizes.append(len(frame)))

    def open_url(self, url):
        self.page.goto(url)
        return self._wait_until_loaded()

    def reload(self):
        self.page.reload()
        return self._wait_until_loaded()

    def _wait_until_loaded(self):
        self.page.locator(".st-key-address, .lab-board").first.wait_for(state="attached")
        return self.wait_until_idle()

    def wait_until_idle(self):
        """Wait for pending reruns and rendering, and assert that no exception is displayed."""
        self.page.evaluate("labMonitor.waitUntilIdle()")
        assert self.page.get_by_test_id("stException").count() == 0
        return self

    def close(self):
        """Release the tab, and assert that it had no script error and contacted only localhost."""
        hosts = {urlsplit(url).netloc for url in self.request_urls if re.match("http|ws", url)}
        if self.tab_pool is not None and hosts == {urlsplit(self.page.url).netloc}:
            self._return_to_pool()
        else:
            self.context.close()
        assert not self.page_errors
        assert {host.split(":")[0] for host in hosts} <= {"localhost"}

    def _return_to_pool(self):
        for event, listener in self.listeners.items():
            self.page.remove_listener(event, listener)
        self.context.set_offline(False)
        with self.page.expect_navigation():
            self.page.evaluate(
                "sessionStorage.clear(), localStorage.clear(), location.replace('about:blank')"
            )
        self.page.mouse.up()
        self.page.mouse.move(0, 0)
        self.context.clear_cookies()
        cdp_session = self.context.new_cdp_session(self.page)
        try:
            cdp_session.send("Page.resetNavigationHistory")
        except Error:  # about:blank has not committed yet, and a new tab costs less than waiting
            self.context.close()
            return
        cdp_session.detach()
        self.tab_pool.append(self.page)

    # Locators

    @property
    def main(self):
        return self.page.get_by_test_id("stMain")

    @property
    def sidebar(self):
        return self.page.get_by_test_id("stSidebar")

    @property
    def threshold_slider(self):
        return self.page.get_by_label("Decision threshold")

    def locate_slider(self, label):
        return self.page.locator(".lab-setting").get_by_role("slider", name=label, exact=True)

    def locate_menu(self, label):
        """Locate the app's own `<select>` named `label`; Streamlit's selectboxes do not match."""
        return self.page.locator(".lab-menu").get_by_label(label, exact=True)

    def locate_metric(self, name):
        return self.page.locator(f'[data-metric="{name}"]').first

    def locate_panel(self, name):
        return self.page.locator(f'[data-panel="{name}"]')

    def _locate_widget(self, test_id, label):
        widget_label = self.page.get_by_test_id("stWidgetLabel").get_by_text(label, exact=True)
        return self.page.get_by_test_id(test_id).filter(has=widget_label)

    # State

    @property
    def query(self):
        """The link parameters of the current URL, as lists of values by key."""
        return parse_link_url(self.page.url)

    def expect_text(self, text):
        expect(self.page.locator("body")).to_contain_text(text)

    def get_drawn_points(self):
        """Return the drawn points as they are encoded in the URL, one string each."""
        return self.query["drawn"][0].split("~") if "drawn" in self.query else []

    def get_slider_text(self, label):
        return self.locate_slider(label).get_attribute("aria-valuetext")

    def get_selected_option(self, label):
        if self.locate_menu(label).count():
            return self.locate_menu(label).input_value()
        return self._locate_widget("stSelectbox", label).get_by_role("combobox").input_value()

    def get_counts(self):
        """Return the displayed confusion matrix as a dict keyed by `MATRIX_CELLS`."""
        return {
            cell: int(self.locate_metric(cell).text_content().replace(",", ""))
            for cell in MATRIX_CELLS
        }

    def count_exported_predictions(self):
        """Download the predictions, and return the confusion matrix of their test set."""
        frame = pd.read_csv(io.BytesIO(self.click("Export").download_file("Predictions")))
        self.press_keys("Escape")
        query, test_set = self.query, frame[frame.split == "test"]
        data = read_link(query)[0].data
        (target,) = query.get("target", get_column_names(data)[2:])
        (positive,) = query.get("positive", get_class_names(data)[1:2])
        actual, predicted = (test_set[name] == positive for name in (target, "predicted class"))
        masks = actual & predicted, ~actual & predicted, actual & ~predicted, ~actual & ~predicted
        return {cell: int(mask.sum()) for cell, mask in zip(MATRIX_CELLS, masks, strict=True)}

    def compute_predictions(self, content=b""):
        """Fit the current URL's experiment in this process, and return its `Predictions`.

        `content` is the uploaded file, if the experiment has one.
        """
        experiment, _ = read_link(self.query)
        dataset = pipeline.load_dataset(
            experiment.run_config, lambda config: pipeline.load_table(config, content)
        )
        run = pipeline.split_and_train(experiment.run_config, dataset)
        return evaluate_run(run, experiment.view.rows, experiment.view.focus)

    # Actions

    def click(self, name, role="button"):
        """Click the first element with `role` whose accessible name ends with `name`."""
        self.page.get_by_role(role, name=re.compile(f"(^| ){re.escape(name)}$")).first.click()
        return self.wait_until_idle()

    def click_text(self, text):
        self.page.get_by_text(text, exact=True).click()
        return self.wait_until_idle()

    def go_to_page(self, name):
        self.page.get_by_test_id("stTopNavLink").get_by_text(name, exact=True).first.click()
        return self.wait_until_idle()

    def select_view(self, name):
        return self.click(name, "radio")

    def press_keys(self, keys):
        self.page.keyboard.press(keys)
        return self.wait_until_idle()

    def disconnect(self):
        """Go offline, close the WebSocket, and wait until Streamlit has detected it."""
        self.context.set_offline(True)
        self.page.evaluate("labMonitor.socket.close()")
        self.page.wait_for_selector(
            "[data-test-connection-state]:not([data-test-connection-state=CONNECTED])"
        )
        return self

    def reconnect(self):
        self.context.set_offline(False)
        self.page.wait_for_selector("[data-test-connection-state=CONNECTED]")
        return self.wait_until_idle()

    def _scroll_to_combobox(self, test_id, label):
        """Return the combobox after centering it, because a later scroll would close its list."""
        combobox = self._locate_widget(test_id, label).get_by_role("combobox")
        combobox.evaluate("(combobox) => combobox.scrollIntoView({ block: 'center' })")
        self.wait_until_idle()
        return combobox

    def select_option(self, label, option):
        """Select `option` in the menu or Streamlit selectbox named `label`."""
        if self.locate_menu(label).count():
            self.locate_menu(label).select_option(option)
            return self.wait_until_idle()
        combobox = self._scroll_to_combobox("stSelectbox", label)
        combobox.click()
        combobox.fill(option)
        self.page.get_by_role("option", name=option).first.click()
        return self.wait_until_idle()

    def set_multiselect(self, label, options):
        """Replace the selection of the multiselect named `label` with `options`."""
        self._locate_widget("stMultiSelect", label).get_by_role("button", name="Clear all").click()
        self.wait_until_idle()
        for option in options:
            self._scroll_to_combobox("stMultiSelect", label).fill(option)
            self.page.get_by_role("option", name=option, exact=True).click()
            self.wait_until_idle()
        return self.press_keys("Escape")

    def set_slider(self, label, value):
        """Type `value` into the field of the slider `label`, whose steps can be under a pixel."""
        declaration = next(setting for setting in SETTINGS.values() if setting.label == label)
        field = self.page.get_by_role("textbox", name=f"Exact value of {label}", exact=True)
        field.fill(declaration.format_value(value))
        field.press("Enter")
        return self.wait_until_idle()

    def enter_number(self, label, value):
        field = self.page.get_by_role("spinbutton", name=label, exact=True)
        field.fill(str(value))
        field.press("Enter")
        return self.wait_until_idle()

    def upload_file(self, name, content, container=None):
        """Upload `content` as `name` through the uploader in `container`, by default the sidebar."""
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        rerun_count = self.page.evaluate("labMonitor.rerunCount")
        with self.page.expect_response(lambda response: "upload_file" in response.url):
            (container or self.sidebar).locator("input[type=file]").set_input_files(file)
        self.page.wait_for_function("(before) => labMonitor.rerunCount > before", arg=rerun_count)
        return self.wait_until_idle()

    def download_file(self, button_name, container=None):
        """Click `button_name` in `container`, by default the page, and return the file's bytes."""
        with self.page.expect_download() as download:
            (container or self.page).get_by_role("button", name=button_name).first.click()
        return Path(download.value.path()).read_bytes()

    # Mouse. Points are (x, y) in viewport pixels, and fractions run from 0 to 1.

    def get_slider_point(self, label, fraction):
        """Return the point at `fraction` of the track of the slider `label`."""
        box = self.locate_slider(label).bounding_box()
        return box["x"] + 8 + fraction * (box["width"] - 16), box["y"] + box["height"] / 2

    def drag_slider(self, label, fraction):
        """Press or drag the slider `label` at `fraction`, wait for the refit, and return its text.

        The mouse button stays down.
        """
        self.page.mouse.move(*self.get_slider_point(label, fraction), steps=3)
        if not self.page.locator(".lab-setting input:active").count():
            self.page.mouse.down()
        self.page.wait_for_selector("html:not([data-refitting])", state="attached")
        self.page.evaluate("new Promise(requestAnimationFrame)")
        return self.get_slider_text(label)

    def _get_threshold_point(self, fraction):
        box = self.threshold_slider.bounding_box()
        return box["x"] + 10.5 + fraction * (box["width"] - 21), box["y"] + box["height"] / 2

    def start_threshold_drag(self, fraction=0.5):
        """Press the mouse button at `fraction` of the threshold slider's track."""
        self.page.mouse.move(*self._get_threshold_point(fraction))
        self.page.mouse.down()

    def drag_threshold(self, fraction):
        """Continue the threshold drag to `fraction` of the track, and return the threshold."""
        self.page.mouse.move(*self._get_threshold_point(fraction), steps=4)
        return float(self.threshold_slider.input_value())

    def release_mouse(self):
        self.page.mouse.up()
        return self.wait_until_idle()

    def get_plot_point(self, x_fraction, y_fraction):
        """Return the point at these fractions of the boundary plot's area, from its top left."""
        plot_area = self.locate_panel("boundary").first.locator("clipPath rect").last
        left, top, width, height = plot_area.evaluate(PLOT_AREA_JS)
        return left + x_fraction * width, top + y_fraction * height

    def to_data_coordinates(self, x, y):
        """Return the boundary plot's feature values at the point (`x`, `y`)."""
        plot = self.locate_panel("boundary").locator(".lab-plot")
        return plot.evaluate(TO_DATA_COORDINATES_JS, [x, y])

    def draw_stroke(self, start, end):
        """Drag over the boundary plot from `start` to `end`, each a pair of plot-area fractions."""
        self.page.mouse.move(*self.get_plot_point(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.get_plot_point(*end), steps=5)
        return self.release_mouse()
