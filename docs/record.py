"""Records the README's GIF of a threshold drag and a noise drag: `make recording`."""

import io
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from devtools.launch import launch_browser, run_server
from tests.browser.app_page import AppPage

OUTPUT_PATH = Path(__file__).with_name("drag.gif")
GIF_WIDTH = 1200
# Screenshots omit the mouse pointer, so this draws one.
SHOW_POINTER_JS = """() => {
  const ring = document.body.appendChild(document.createElement("div"));
  ring.style.cssText = `position: fixed; z-index: 9999999; width: 34px; height: 34px; left: -99px;
    translate: -50% -50%; border-radius: 50%; background: #4B4FB840; pointer-events: none`;
  const moveRing = ({ x, y }) => Object.assign(ring.style, { left: `${x}px`, top: `${y}px` });
  addEventListener("pointermove", moveRing, true);
}"""


def sample_sine_period(center: float, amplitude: float, frame_count: int) -> np.ndarray:
    """Return `frame_count` slider positions that oscillate once by `amplitude` around `center`."""
    return center - amplitude * np.sin(np.linspace(0, 2 * np.pi, frame_count))


def main() -> None:
    """Drag both sliders in a browser and write the frames to `OUTPUT_PATH`."""
    with (
        run_server() as server,
        sync_playwright() as playwright,
        launch_browser(playwright) as browser,
    ):
        app_page, frames = AppPage(browser).open_url(server.url), []

        def capture_frame() -> None:
            frame = Image.open(io.BytesIO(app_page.page.screenshot())).convert("RGB")
            size = GIF_WIDTH, GIF_WIDTH * frame.height // frame.width
            frames.append(frame.resize(size, Image.Resampling.LANCZOS))

        app_page.page.evaluate(SHOW_POINTER_JS)
        app_page.start_threshold_drag()
        for position in sample_sine_period(0.5, 0.42, 40):
            app_page.drag_threshold(position)
            capture_frame()
        app_page.release_mouse()
        for position in sample_sine_period(0.6, 0.3, 22):
            app_page.drag_slider("Noise", position)
            capture_frame()
    # With one palette, a frame stores only the pixels that changed.
    palette = frames[0].quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=3)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(OUTPUT_PATH, save_all=True, append_images=rest, duration=110, loop=0, optimize=True)


if __name__ == "__main__":
    main()
