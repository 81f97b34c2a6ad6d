// Runs before the page's scripts, so that a test can wait for the app to be idle without sleeping.

(() => {
  // Field numbers in Streamlit's protobuf messages, and the status of an interrupted run.
  const RERUN_SCRIPT_FIELD = 11;
  const NEW_SESSION_FIELD = 4;
  const SCRIPT_FINISHED_FIELD = 6;
  const FINISHED_EARLY_STATUS = 2;
  const IDLE_MS = 60;
  const TIMEOUT_MS = 30_000;
  const BUSY_SELECTOR = `[data-test-script-state]:not([data-test-script-state=notRunning]),
    [data-testid=stSkeleton], .lab-board:not([data-drawn]), html[data-tab]:not([data-tab=ready]),
    [data-testid=stBidiComponentRegular]:not(:has(.lab-setting, .lab-board, button), .st-key-hidden *)`;
  const monitor = (window.labMonitor = {
    rerunCount: 0,
    runState: "finished",
    lastActivityTime: 0,
  });
  const recordActivity = () => (monitor.lastActivityTime = performance.now());

  /** Return the top-level fields of a protobuf `message` by number: each one's value or length. */
  function parseFields(message) {
    const bytes = new Uint8Array(message);
    const fields = {};
    let offset = 0;
    const readVarint = (shift = 0) =>
      ((bytes[offset] & 127) << shift) + (bytes[offset++] & 128 ? readVarint(shift + 7) : 0);
    while (offset < bytes.length) {
      const tag = readVarint();
      const value = readVarint();
      fields[tag >> 3] = value;
      if ((tag & 7) === 2) offset += value; // a length-delimited field
    }
    return fields;
  }

  window.WebSocket = class extends WebSocket {
    constructor(...args) {
      super(...args);
      monitor.socket = this;
      this.addEventListener("close", () => (monitor.runState = "finished"));
      this.addEventListener("message", ({ data }) => {
        const fields = parseFields(data);
        const isFinished =
          SCRIPT_FINISHED_FIELD in fields &&
          fields[SCRIPT_FINISHED_FIELD] !== FINISHED_EARLY_STATUS;
        if (NEW_SESSION_FIELD in fields) monitor.runState = "running";
        if (monitor.runState === "running" && isFinished) monitor.runState = "finished";
        recordActivity();
      });
    }

    send(data) {
      if (RERUN_SCRIPT_FIELD in parseFields(data)) {
        monitor.runState = "requested";
        monitor.rerunCount++;
      }
      super.send(data);
    }
  };
  new MutationObserver(recordActivity).observe(document, {
    subtree: true,
    childList: true,
    attributes: true,
  });

  /** Finish Streamlit's transitions, which move click targets and change the colors of text. */
  function finishAnimations() {
    for (const animation of document.getAnimations()) {
      const { effect, playState } = animation;
      const isFinite = Number.isFinite(effect.getComputedTiming().endTime);
      if (!isFinite || playState !== "running" || effect.target.closest(".lab-board")) continue;
      animation.finish();
      recordActivity();
    }
  }

  /** Resolve once every requested run has finished, every board is drawn and the DOM is stable. */
  monitor.waitUntilIdle = async () => {
    const deadline = recordActivity() + TIMEOUT_MS;
    while (performance.now() < deadline) {
      await new Promise((resolve) => setTimeout(resolve, IDLE_MS / 2));
      finishAnimations();
      const { runState, lastActivityTime } = monitor;
      if (runState !== "finished" || performance.now() - lastActivityTime < IDLE_MS) continue;
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      if (lastActivityTime === monitor.lastActivityTime && !document.querySelector(BUSY_SELECTOR))
        return;
    }
    const busyElement = document.querySelector(BUSY_SELECTOR)?.cloneNode().outerHTML;
    throw new Error(
      `Not idle after ${TIMEOUT_MS} ms: runState=${monitor.runState}, busy element=${busyElement}`,
    );
  };
})();
