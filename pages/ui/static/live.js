// Connects boards and controls to the server. A drag requests previews from the refit route, and
// its release requests the final board. The release is then sent as a tab event, for a page rerun.

import { Board } from "./board.js";
import { ControlGroup } from "./controls.js";
import { LessonView } from "./lesson.js";
import { loadScript } from "./loading.js";
import { findPageContainers, isScriptRunning } from "./streamlit.js";

const REFIT_EVENT_KINDS = ["setting", "reset", "add", "erase", "move", "clear"];
const POINTER_IDLE_MS = 150;
const RERUN_DELAY_MS = 80; // after the final board is painted
const MAX_RERUN_DELAY_MS = 1000;
const REQUEST_TIMEOUT_MS = 10_000;
const MAX_EVENTS = 20; // in a request. The route rejects more, and then only the rerun responds

const waitForTimeout = (delayMs) => new Promise((resolve) => setTimeout(resolve, delayMs));
const waitForPaint = () =>
  new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
const resolveUrl = (name) => new URL(name, import.meta.url);

const liveBoards = new Set();
let dragEvent = null; // the event that releasing the current drag would send
let lastCommitId = 0; // the ID of the last refit event that was sent
let recentEvents = []; // the tab drops an event on acknowledgement, before a board shows its result
let queuePromise = null; // pending while requests are in progress
let plotlyPromise;

/** Keeps its own reference, because Streamlit's copy of Plotly also sets `window.Plotly`. */
const loadPlotly = () =>
  (plotlyPromise ??= loadScript(resolveUrl("plotly.min.js")).then(() => window.Plotly));

function requestPreview(event) {
  dragEvent = event;
  for (const board of liveBoards) if (board.isAffectedBy(event)) board.queuedPreview = event;
  startQueue();
}

function sendEvent(event) {
  if (!REFIT_EVENT_KINDS.includes(event.kind)) return window.labTab.sendEvent(event);
  dragEvent = null;
  // The charts update much sooner if the page's rerun does not compete with the refit route.
  const finalBoards = Promise.all([...liveBoards].map((board) => board.handleCommit(event)));
  const deferUntil = Promise.race([
    startQueue(),
    finalBoards.then(() => waitForTimeout(RERUN_DELAY_MS)),
    waitForTimeout(MAX_RERUN_DELAY_MS),
  ]);
  lastCommitId = window.labTab.sendEvent(event, deferUntil);
  recentEvents = [...recentEvents.slice(-MAX_EVENTS), { ...event, at: lastCommitId }];
  return lastCommitId;
}

/** Starts in a microtask: a typed value is committed in the same task, and needs no preview. */
const startQueue = () =>
  (queuePromise ??= Promise.resolve()
    .then(processQueue)
    .finally(() => (queuePromise = null)));

/** Send one request at a time, always for the newest value, so that responses arrive in order. */
async function processQueue() {
  const listQueuedBoards = () =>
    [...liveBoards].filter((board) => board.queuedPreview || board.queuedCommit);
  document.documentElement.toggleAttribute("data-refitting", true);
  try {
    for (let boards = listQueuedBoards(); boards.length; boards = listQueuedBoards()) {
      for (const board of boards)
        await (board.queuedCommit ? board.fetchFinalBoard() : board.fetchPreview());
    }
  } finally {
    document.documentElement.toggleAttribute("data-refitting", false);
  }
}

/** Updates `view`, a Board or LessonView, from both the page's reruns and the refit route. */
class LiveBoard {
  constructor(view) {
    this.view = view;
    this.version = 0; // incremented to discard the previews that are in progress
    liveBoards.add(this);
  }

  /** Return whether the refit route serves this board, and `event` is for its data or lesson. */
  isAffectedBy(event) {
    if (!this.data?.live) return false;
    return (
      event.lesson === this.data.event_context.lesson &&
      event.data_set === this.data.event_context.data_set
    );
  }

  /** Apply `data` from a rerun, unless the route has already responded to a later event. */
  update(data) {
    const hasSameContext = data.live && this.isAffectedBy(data.event_context);
    this.data = data;
    if (hasSameContext && this.isAheadOfPage && (dragEvent || data.acknowledged_id < lastCommitId))
      return;
    if (!dragEvent)
      Object.assign(this, {
        version: this.version + 1,
        queuedPreview: null,
        wasPreviewRefused: false,
      });
    this.render(data);
  }

  /** While `isAheadOfPage`, the text around the board is stale, and app.css dims it. */
  render(data, isAheadOfPage = false) {
    this.isAheadOfPage = isAheadOfPage;
    this.view.update(data);
    if (this.data.live)
      document.documentElement.toggleAttribute("data-ahead-of-page", isAheadOfPage);
  }

  /**
   * Queue the request for the final board after `event`, if this board has one, and return a
   * promise that resolves when that request has ended.
   */
  handleCommit(event) {
    const isSetting = event.kind === "setting";
    // A setting's last preview may still precede the rerun. A point's would move the point twice.
    if (!isSetting) this.queuedPreview = null;
    else if (this.wasPreviewRefused && this.isAffectedBy(event)) this.queuedPreview = event;
    this.view.showNotice("");
    if (isSetting && this.isAffectedBy(event) && this.data.live.has_final_board) {
      return new Promise((resolve) => (this.queuedCommit = { event, resolve }));
    }
  }

  /**
   * Post the unacknowledged events and `extraEvents` to the refit route, and return its response.
   * On failure return a falsy value; the board then stays unchanged until the page's rerun.
   */
  postRefit(extraEvents, options) {
    const unacknowledged = recentEvents.filter(
      (event) => event.at > this.data.acknowledged_id && this.isAffectedBy(event),
    );
    const body = JSON.stringify({
      ...this.data.live,
      events: [...unacknowledged, ...extraEvents],
      ...options,
    });
    const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    return fetch(resolveUrl("refit"), { method: "POST", body, signal })
      .then((response) => response.ok && response.json())
      .catch(() => null);
  }

  async fetchFinalBoard() {
    const { event, resolve } = this.queuedCommit;
    const commitId = lastCommitId;
    const isStillNeeded = () =>
      liveBoards.has(this) && this.isAffectedBy(event) && this.data.acknowledged_id < commitId;
    this.queuedCommit = null;
    // A run in progress may be changing other settings, which the route does not know yet.
    const response =
      isStillNeeded() && !isScriptRunning() && (await this.postRefit([], { is_final: true }));
    if (response && isStillNeeded()) {
      if (!dragEvent) Object.assign(this, { queuedPreview: null, wasPreviewRefused: false });
      cancelAnimationFrame(this.frameId);
      this.render({ ...this.data, ...response }, true);
      await waitForPaint();
    }
    resolve();
  }

  async fetchPreview() {
    const { queuedPreview: event, version } = this;
    if (!event) return;
    const isPointerIdle = event === this.lastPreviewEvent;
    // Data that is too large for a drag gets one preview on release, long before descent finishes.
    const allowLargeData = Boolean(this.wasPreviewRefused && !dragEvent);
    Object.assign(this, { queuedPreview: null, lastPreviewEvent: event });
    const preview = await this.postRefit([event], {
      ranges: this.view.boundaryRanges,
      is_pointer_idle: isPointerIdle,
      allow_large_data: allowLargeData,
    });
    if (!preview || version !== this.version) return;
    this.wasPreviewRefused = preview.pause_message && !allowLargeData && event.kind === "setting";
    if (this.wasPreviewRefused && !dragEvent) this.queuedPreview ??= event;
    // The panels that a fast preview leaves stale are requested again once the pointer is idle.
    if (preview.stale_panels?.length && !isPointerIdle)
      setTimeout(() => dragEvent === event && requestPreview(event), POINTER_IDLE_MS);
    // Rendering in the next frame lets the server start on the next request in the meantime.
    cancelAnimationFrame(this.frameId);
    this.frameId = requestAnimationFrame(() => {
      if (version === this.version && (dragEvent || !preview.pause_message))
        this.render(preview, true);
    });
  }

  remove() {
    this.version++;
    liveBoards.delete(this);
    if (this.data?.live) document.documentElement.removeAttribute("data-ahead-of-page");
    this.view.remove();
  }
}

/** Append the controls, lesson or board that `data` describes to `parent`, and return it. */
export async function mount(parent, data) {
  if (data.settings) return new ControlGroup(parent, { sendEvent, requestPreview });
  const Plotly = await loadPlotly();
  const View = data.lesson ? LessonView : Board;
  const host = { sendEvent, requestPreview, ...findPageContainers(parent) };
  return new LiveBoard(new View(parent, Plotly, host));
}
