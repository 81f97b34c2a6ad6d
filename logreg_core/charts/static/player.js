// Playback controls for the recorded steps of a training run.

import { createButton, createHtml, setAttributes, setText } from "./dom.js";
import { getSnapshot } from "./snapshots.js";

const PLAYBACK_DURATION_MS = 7000;
const MAX_STEP_INTERVAL_MS = 700;

/** The control of a `board` that replays training: Play, Back, Step and a slider. */
export class Player {
  constructor(board) {
    this.board = board;
    this.range = createHtml("input", {
      type: "range",
      min: 0,
      "aria-label": "Training step",
      oninput: () => this.pauseAtPosition(this.range.valueAsNumber),
    });
    this.playButton = createButton("Play", "Play or pause the replay", () =>
      this.intervalId ? this.stop() : this.play(),
    );
    this.playButton.classList.add("lab-primary");
    this.status = createHtml("span", { class: "lab-player-status", "data-metric": "step" });
    this.header = createHtml(
      "div",
      { class: "lab-player" },
      this.playButton,
      createButton("Back", "One step back", () => this.stepEpoch(-1)),
      createButton("Step", "One step on", () => this.stepEpoch(1)),
      this.range,
      this.status,
    );
  }

  setSpec(spec) {
    this.spec = spec;
    this.epochs = spec.snapshots[0].columns.step;
    const requestedPosition = this.epochs.indexOf(this.requestedEpoch);
    this.stop();
    // A preview has only the last step. A minimum of -1 keeps the thumb at the right end.
    setAttributes(this.range, {
      min: this.board.isPreview && !spec.last_position ? -1 : 0,
      max: spec.last_position,
    });
    this.range.value = requestedPosition < 0 ? spec.last_position : requestedPosition;
  }

  selectSnapshot() {
    return getSnapshot(this.spec.snapshots, this.range.valueAsNumber);
  }

  paint(snapshot) {
    this.caption = snapshot.status;
    setText(this.status, snapshot.status);
    setAttributes(this.range, { "aria-valuetext": snapshot.status });
  }

  showPosition(position) {
    this.range.value = position;
    this.board.showSnapshot(this.selectSnapshot());
  }

  pauseAtPosition(position) {
    this.stop();
    this.showPosition(position);
  }

  /** Move one epoch in `direction` (1 or -1). A step forward from the end restarts, like Play. */
  stepEpoch(direction) {
    const position = this.range.valueAsNumber;
    const lastEpoch = this.epochs[this.spec.last_position];
    const currentEpoch = this.requestedEpoch ?? this.epochs[position];
    if (direction > 0 && currentEpoch === lastEpoch) return this.pauseAtPosition(0);
    const epoch = currentEpoch + direction;
    if (this.epochs.includes(epoch)) return this.pauseAtPosition(this.epochs.indexOf(epoch));
    const isFetchable = this.spec.can_fetch_epochs && epoch > 0 && epoch < lastEpoch;
    // A page that can fetch the epoch cancels this event. Others show the next recorded epoch.
    const request = new CustomEvent("lab-epoch", { detail: epoch, cancelable: true });
    if (!isFetchable || document.dispatchEvent(request))
      return this.pauseAtPosition(position + direction);
    this.stop();
    this.requestedEpoch = epoch;
  }

  play() {
    const lastPosition = this.spec.last_position;
    this.requestedEpoch = null;
    if (this.range.valueAsNumber === lastPosition) this.showPosition(0);
    setText(this.playButton, "Pause");
    const intervalMs = Math.min(MAX_STEP_INTERVAL_MS, PLAYBACK_DURATION_MS / lastPosition);
    this.intervalId = setInterval(() => {
      this.showPosition(this.range.valueAsNumber + 1);
      if (this.range.valueAsNumber === lastPosition) this.stop();
    }, intervalMs);
  }

  stop() {
    clearInterval(this.intervalId);
    this.intervalId = this.requestedEpoch = null;
    setText(this.playButton, "Play");
  }
}
