"""Takes the screenshots of docs/start.md: `python -m docs.pictures`."""

from pathlib import Path

from playwright.sync_api import sync_playwright

from devtools.launch import launch_browser, run_server
from logreg_core.pipeline import read_sample_bytes
from tests.browser.app_page import AppPage

OUTPUT_DIRECTORY = Path(__file__).with_name("pictures")
LESSON_PATH = "/lessons?lesson=05-precision-and-recall&lesson.threshold=0.28"


def main() -> None:
    """Write demo.png, lesson.png and file.png to `OUTPUT_DIRECTORY`."""
    with (
        run_server() as server,
        sync_playwright() as playwright,
        launch_browser(playwright) as browser,
    ):
        AppPage(browser).open_url(server.url).page.screenshot(path=OUTPUT_DIRECTORY / "demo.png")
        AppPage(browser).open_url(server.url + LESSON_PATH).page.screenshot(
            path=OUTPUT_DIRECTORY / "lesson.png"
        )
        data_page = AppPage(browser).open_url(server.url + "/data")
        data_page.upload_file("election.csv", read_sample_bytes("election"))
        data_page.page.screenshot(path=OUTPUT_DIRECTORY / "file.png")


if __name__ == "__main__":
    main()
