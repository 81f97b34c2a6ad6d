// The threshold slider, with its text field, summary sentence and metric readouts.

import { clamp, createHtml, setAttributes, setText } from "./dom.js";
import { parseNumber, SliderDrag } from "./inputs.js";
import { createLegendEntry } from "./markers.js";
import { createMetricsTable, createTile } from "./readouts.js";
import { findNearestSnapshot, getSnapshot } from "./snapshots.js";
import { Strip } from "./strip.js";

const MAX_SHORT_SENTENCE_LENGTH = 100;
const MAX_SHORT_LEGEND_LENGTH = 20; // a longer legend describes each error in a story's terms
const HINT_STORAGE_KEY = "logreg-lab-hinted";

/** Return true once in each tab, or always in a sandboxed iframe, which has no storage. */
function claimFirstHint() {
  try {
    if (sessionStorage.getItem(HINT_STORAGE_KEY)) return false;
    sessionStorage.setItem(HINT_STORAGE_KEY, "yes");
    return true;
  } catch {
    return true;
  }
}

/** The control of a `board` that selects its snapshot by decision threshold. */
export class ThresholdControl {
  constructor(board) {
    this.board = board;
    this.range = createHtml("input", { type: "range", "aria-label": "Decision threshold" });
    this.drag = new SliderDrag(this.range, {
      onInput: () => this.changeThreshold(this.range.valueAsNumber),
      onRelease: () => this.commitThreshold(),
    });
    this.field = createHtml("input", {
      type: "text",
      inputmode: "decimal",
      role: "spinbutton",
      autocomplete: "off",
      "aria-label": "Exact threshold",
      title: "Type an exact threshold.",
      oninput: () => this.setEditing(true),
      onblur: () => this.commitEdit(),
      onkeydown: (event) => this.handleFieldKey(event),
    });
    this.strip = new Strip();
    this.hint = createHtml("span", { class: "lab-hint", "aria-hidden": "true" });
    this.cursor = createHtml(
      "div",
      { class: "lab-cursor", "data-mark": "threshold-cursor" },
      this.strip.curveMarkers,
      createHtml("span", { class: "lab-handle" }),
    );
    if (claimFirstHint()) this.cursor.append(this.hint);
    this.positiveShade = createHtml("div", { class: "lab-positive-shade" });
    this.scaleLabel = createHtml("span", { class: "lab-caption" });
    this.ticks = createHtml("div", { class: "lab-ticks" });
    this.sentence = createHtml("p", { class: "lab-sentence" });
    this.errorLegend = createHtml("div", { class: "lab-legend lab-error-legend" });

    const { curveLayer, laneLayer, outlineLayer, legend } = this.strip;
    const shadeClip = createHtml("div", { class: "lab-shade-clip" }, this.positiveShade);
    const stripNode = createHtml(
      "div",
      { class: "lab-strip" },
      shadeClip,
      curveLayer,
      laneLayer,
      outlineLayer,
      this.cursor,
    );
    const title = createHtml("span", { class: "lab-title" }, "Decision threshold");
    this.header = createHtml("div", { class: "lab-readouts" });
    this.footer = createHtml(
      "div",
      { class: "lab-threshold" },
      createHtml("div", { class: "lab-headline" }, this.sentence, this.errorLegend),
      createHtml("div", { class: "lab-threshold-value" }, title, this.field, this.scaleLabel),
      createHtml("div", { class: "lab-track" }, this.range, stripNode, this.ticks),
      legend,
    );
  }

  setSpec(spec) {
    const hasChanged = (key) => JSON.stringify(spec[key]) !== JSON.stringify(this.spec?.[key]);
    if (hasChanged("tiles") || hasChanged("table")) {
      this.header.replaceChildren(
        ...spec.tiles.map((tile) => createTile(tile, this.board.setHighlight)),
      );
      if (spec.table) this.header.append(createMetricsTable(spec.table));
    }
    if (hasChanged("ticks")) {
      const createTick = ({ fraction, label }) =>
        createHtml("span", { style: `left: ${fraction * 100}%` }, label);
      this.ticks.replaceChildren(...spec.ticks.map(createTick));
    }
    if (hasChanged("error_styles")) {
      const createEntry = (style) => createLegendEntry({ ...style, size: 13 }, {});
      this.errorLegend.replaceChildren(...Object.values(spec.error_styles).map(createEntry));
    }
    Object.assign(this, { spec, allSnapshots: null });
    const title = `Rows at or ${spec.is_positive_below ? "below" : "above"} the threshold are flagged. Arrow keys move it; Shift moves it faster.`;
    setAttributes(this.range, { min: spec.low, max: spec.high, step: spec.step, title });
    setAttributes(this.field, {
      "aria-valuemin": spec.input_range[0],
      "aria-valuemax": spec.input_range[1],
    });
    setText(setAttributes(this.scaleLabel, { title: spec.scale }), spec.scale);
    setAttributes(this.sentence, { "data-metric": spec.sentence });
    const hasLongLegend = this.errorLegend.textContent.length > MAX_SHORT_LEGEND_LENGTH;
    this.footer.classList.toggle("lab-long-legend", hasLongLegend);
    this.footer.classList.toggle("lab-has-curves", spec.curves.length > 0);
    this.readouts = [...this.header.querySelectorAll("[data-metric]"), this.sentence];
  }

  measureSize() {
    return this.strip.measureSize();
  }

  draw(size) {
    this.strip.draw(this.spec, size, this.board.theme);
    this.paint(this.board.snapshot);
  }

  /** Return Python's snapshot from `tables`, or the slider's if the user has moved it since. */
  selectSnapshot(tables) {
    this.serverSnapshot = getSnapshot(tables, 0);
    if (!this.board.isPreview) {
      const { length } = this.serverSnapshot[this.spec.sentence];
      this.sentence.classList.toggle("lab-long", length > MAX_SHORT_SENTENCE_LENGTH);
    }
    if (this.isDirty || this.board.hasPendingEvent("threshold"))
      return this.findSnapshot(this.range.valueAsNumber);
    this.range.value = this.serverSnapshot.threshold;
    return this.serverSnapshot;
  }

  /** Return the snapshot nearest to `threshold`. A preview has only the server's snapshot. */
  findSnapshot(threshold) {
    return this.spec.snapshots
      ? findNearestSnapshot(this.spec, threshold)
      : { ...this.serverSnapshot, threshold };
  }

  paint(snapshot) {
    const { field } = this;
    const { threshold, precision, recall } = snapshot;
    const { low, high, is_positive_below: isPositiveBelow } = this.spec;
    const fraction = clamp((threshold - low) / (high - low), 0, 1);
    this.caption = `threshold ${threshold}`;
    setAttributes(field, { "aria-valuenow": threshold });
    // Assigning to the field, even the same text, would discard its edit or selection.
    if (!this.isEditing && field.value !== String(threshold)) {
      const hasSelection =
        document.activeElement === field && field.selectionStart < field.selectionEnd;
      field.value = threshold;
      if (hasSelection) field.select();
    }
    this.cursor.style.transform = `translateX(${fraction * (this.strip.width ?? 0)}px)`;
    this.positiveShade.style.transform = `translateX(${(isPositiveBelow ? fraction - 1 : fraction) * 100}%)`;
    this.strip.paint(snapshot, fraction, this.board.highlight);
    setAttributes(this.range, {
      "aria-valuetext": `${threshold}: precision ${precision}, recall ${recall}`,
    });
    for (const node of this.readouts) setText(node, snapshot[node.dataset.metric]);
  }

  changeThreshold(threshold) {
    Object.assign(this, { isDirty: true, isEditing: false });
    this.hint.remove();
    this.board.showSnapshot(this.findSnapshot(threshold));
  }

  commitThreshold(threshold = this.board.snapshot.threshold) {
    if (!this.isDirty) return;
    this.isDirty = false;
    this.board.sendEvent({ kind: "threshold", threshold });
  }

  /** Start the drag of a mark in a chart. Return the snapshot to restore if it is cancelled. */
  startMarkDrag() {
    this.drag.press();
    return this.board.snapshot;
  }

  /** Move to the snapshot that minimizes `getDistance`. Ties go to the smallest change. */
  moveToNearest(getDistance) {
    const { snapshots } = this.spec;
    if (!snapshots) return;
    const currentThreshold = this.board.snapshot.threshold;
    this.allSnapshots ??= snapshots[0].columns.threshold.map((_, position) =>
      getSnapshot(snapshots, position),
    );
    const candidates = this.allSnapshots.map((snapshot) => ({
      threshold: snapshot.threshold,
      distance: getDistance(snapshot),
      change: Math.abs(snapshot.threshold - currentThreshold),
    }));
    const { threshold } = candidates.reduce((best, next) =>
      (next.distance - best.distance || next.change - best.change) < 0 ? next : best,
    );
    this.range.value = threshold;
    this.changeThreshold(threshold);
  }

  /** Commit the dragged threshold or, if `snapshotToRestore` is given, revert to it. */
  endMarkDrag(snapshotToRestore) {
    if (snapshotToRestore) {
      this.isDirty = false;
      this.range.value = snapshotToRestore.threshold;
      this.board.showSnapshot(snapshotToRestore);
    }
    this.drag.release();
  }

  setEditing(isEditing) {
    this.isEditing = isEditing;
    this.field.setCustomValidity("");
  }

  handleFieldKey(event) {
    if (event.key === "Enter") this.commitEdit({ reportInvalid: true });
    if (event.key === "Escape" && this.isEditing) {
      event.preventDefault();
      this.discardEdit();
    }
    this.drag.handleFieldKey(event);
  }

  discardEdit() {
    this.setEditing(false);
    this.paint(this.board.snapshot);
  }

  /**
   * Commit the typed threshold. The nearest snapshot shows until Python sends the exact one.
   * An invalid value is discarded or, with `reportInvalid`, reported.
   */
  commitEdit({ reportInvalid = false } = {}) {
    if (!this.isEditing) return;
    const [low, high] = this.spec.input_range;
    // On a scale that is itself in percent, "30%" is 30.
    const text = high >= 50 ? this.field.value.replace("%", "") : this.field.value;
    const threshold = parseNumber(text, Math.max(-low, high) >= 1000);
    if (threshold >= low && threshold <= high) {
      this.range.value = threshold;
      this.changeThreshold(threshold);
      this.commitThreshold(threshold);
    } else if (reportInvalid) {
      const example = low >= 0 && high <= 1 ? ", such as 0.3 or 30%" : "";
      this.field.setCustomValidity(`Type a number from ${low} to ${high}${example}.`);
      this.field.reportValidity();
    } else {
      this.discardEdit();
    }
  }

  stop() {
    this.drag.cancelScheduledRelease();
  }
}
