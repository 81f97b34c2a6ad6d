// Mounts a lesson on the static site. lessons/site.py precomputes every combination of controls.

import { LessonView } from "./lesson.js";
import { decompressText, loadScript } from "./loading.js";
import { findNearestSnapshot } from "./snapshots.js";

/** Return `boardData` with its current snapshot set to the one nearest to `threshold`. */
function applyThreshold(boardData, threshold) {
  const { control } = JSON.parse(boardData.scene);
  if (threshold === null || control?.kind !== "threshold") return boardData;
  const snapshot = findNearestSnapshot(control, threshold);
  const columns = Object.fromEntries(
    Object.entries(snapshot).map(([name, value]) => [name, [value]]),
  );
  return { ...boardData, current_snapshot: JSON.stringify([{ columns }]) };
}

function loadState(storageKey) {
  try {
    return JSON.parse(sessionStorage.getItem(storageKey));
  } catch {
    return null; // a sandboxed iframe has no storage
  }
}

function saveState(storageKey, state) {
  try {
    sessionStorage.setItem(storageKey, JSON.stringify(state));
  } catch {
    // A sandboxed iframe has no storage, so its state lasts until a reload.
  }
}

/**
 * Append the lesson in `config` to `parent`, and return its view. The precomputed results are
 * `config.results`, or else are loaded from the script at `config.results_url`.
 */
export async function mount(parent, Plotly, config) {
  const isEmbedded = new URLSearchParams(location.search).has("embed");
  document.body.classList.toggle("lab-embedded", isEmbedded);
  const initialData = JSON.parse(await decompressText(config.initial_data));
  const { controls } = initialData;
  let state = {
    ...Object.fromEntries(controls.map(({ name, value }) => [name, value])),
    threshold: config.threshold,
  };
  let latestRequestId = 0;
  // The key has the controls' values, so a republished lesson never restores one that it lacks.
  const storageKey = JSON.stringify([
    initialData.lesson,
    state,
    controls.map(({ values }) => values),
  ]);

  function renderLesson(data) {
    const boards = data.boards.map((board) => applyThreshold(board, state.threshold));
    view.update({
      ...data,
      boards,
      prediction: state.predicted,
      next_lesson: !isEmbedded && config.next_lesson,
    });
  }

  async function applyState(nextState) {
    const requestId = ++latestRequestId;
    state = nextState;
    const results = await resultsPromise;
    if (!results)
      return view.update({
        is_preview: true,
        pause_message: "This lesson's results could not be loaded. Reload the page.",
      });
    const [, compressed] = results.find(([values]) =>
      controls.every(({ name }, i) => values[i] === state[name]),
    );
    const data = JSON.parse(await decompressText(compressed));
    if (requestId === latestRequestId) renderLesson(data);
  }

  function handleEvent({ kind, name, value, threshold }) {
    if (kind === "lesson") location.assign(name);
    if (kind === "reset") applyState(config.default_state);
    if (kind === "setting" && name !== "predicted") applyState({ ...state, [name]: value });
    else if (kind === "setting") state = { ...state, predicted: value };
    if (kind === "threshold") state = { ...state, threshold };
    saveState(storageKey, state);
    return 0; // the event ID: with no server, no event is ever pending
  }

  const view = new LessonView(parent, Plotly, {
    sendEvent: handleEvent,
    requestPreview: handleEvent,
  });
  renderLesson(initialData);
  // A failure to load is reported only when a control needs the results.
  const resultsPromise =
    config.results ??
    loadScript(config.results_url).then(
      () => window.labResults,
      () => null,
    );
  const savedState = loadState(storageKey);
  if (savedState) await applyState(savedState);
  return view;
}
