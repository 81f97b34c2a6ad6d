// The chart along the threshold slider: precision and recall curves above one lane for each class.

import { createHtml, createSvg, setAttributes } from "./dom.js";
import {
  buildMarkerAttributes,
  buildOutlineAttributes,
  createLegendEntry,
  formatPoint,
  getDashArray,
} from "./markers.js";

const GOLDEN_RATIO_CONJUGATE = 0.618034; // its multiples spread points evenly over a lane's height
// For the positive and the negative lane: the matrix cell of each prediction, and the snapshot
// key that counts the lane's points that are predicted positive.
const LANE_CELLS = [
  { positiveCell: "tp", negativeCell: "fn", countKey: "positive_lane_count" },
  { positiveCell: "fp", negativeCell: "tn", countKey: "negative_lane_count" },
];

/** The SVG layers, curve markers and legend that `ThresholdControl` puts behind its slider. */
export class Strip {
  constructor() {
    const createLayer = (className) =>
      createSvg("svg", { class: className, "aria-hidden": "true" });
    this.curveLayer = createLayer("lab-curves");
    this.laneLayer = createLayer("lab-lanes");
    this.outlineLayer = createLayer("lab-lanes lab-outlines");
    this.curveMarkers = createHtml("div", { class: "lab-curve-markers" });
    this.legend = createHtml("div", { class: "lab-strip-legend" });
  }

  measureSize() {
    return {
      width: this.laneLayer.clientWidth,
      curvesHeight: this.curveLayer.clientHeight,
      lanesHeight: this.laneLayer.clientHeight,
    };
  }

  draw(spec, { width, curvesHeight, lanesHeight }, theme) {
    Object.assign(this, { spec, theme, width, curvesHeight });
    const createGridLine = (y) => createSvg("path", { d: `M0 ${y}H${width}`, stroke: theme.grid });
    const createTick = (text, y) =>
      createSvg("text", { x: -5, y, dy: "0.35em", "text-anchor": "end", fill: theme.muted }, text);
    const axisNodes = spec.curves.length
      ? [
          createGridLine(0),
          createGridLine(curvesHeight),
          createTick("100%", 0),
          createTick("0", curvesHeight),
        ]
      : [];
    this.curveLayer.replaceChildren(
      ...axisNodes,
      ...spec.curves.map((curve) => this.createCurve(curve)),
    );
    this.curveMarkers.replaceChildren(
      ...spec.curves.map(({ color }) => createHtml("span", { style: `background: ${color}` })),
    );
    this.lanes = spec.lanes.map((lane, i) =>
      lane.fractions
        ? this.buildPointLane(lane, i, lanesHeight / 2)
        : this.buildHistogramLane(lane, i, lanesHeight / 2),
    );
    this.laneLayer.replaceChildren(
      ...this.lanes.map(({ attributes }) => createSvg("path", attributes)),
    );
    this.outlinePaths = Object.fromEntries(
      ["tp", "tn", "fn", "fp"].map((cell) => [cell, createSvg("path", { "data-outlines": cell })]),
    );
    this.outlineLayer.replaceChildren(...Object.values(this.outlinePaths));
    this.drawLegend();
  }

  drawLegend() {
    const { spec, theme } = this;
    const groups = [spec.curves, spec.lanes];
    const cacheKey = JSON.stringify([
      theme,
      groups.flat().map(({ label, color }) => label + color),
    ]);
    if (cacheKey === this.legendCacheKey) return;
    this.legendCacheKey = cacheKey;
    const createEntry = (series) => {
      const name = createHtml("span", {}, series.label);
      return setAttributes(createLegendEntry({ ...series, name, size: 9 }, theme), {
        title: series.label,
      });
    };
    this.legend.replaceChildren(
      ...groups.map((group) => createHtml("div", {}, ...group.map(createEntry))),
    );
  }

  createCurve({ x, y, color, dash, label }) {
    const segments = x.map((fraction, i) =>
      y[i] === null ? "" : `L${formatPoint(fraction * this.width, (1 - y[i]) * this.curvesHeight)}`,
    );
    return createSvg("path", {
      "data-curve": label,
      d: segments.join("").replace("L", "M"),
      fill: "none",
      stroke: color,
      "stroke-width": 2.2 * this.theme.zoom,
      "stroke-linejoin": "round",
      "stroke-dasharray": getDashArray(dash),
    });
  }

  /**
   * Return the path `attributes` of the lane's points, and `buildOutline`, which returns those of
   * the outlines of the points that are predicted positive, or negative.
   */
  buildPointLane(lane, laneIndex, height) {
    const { theme, width } = this;
    const radius = (width < 500 || lane.fractions.length > 200 ? 2.2 : 3) * theme.zoom;
    const margin = radius + 2.5;
    const centers = lane.fractions.map((fraction, i) => {
      const jitter = (lane.rows[i] * GOLDEN_RATIO_CONJUGATE) % 1;
      return [fraction * width, laneIndex * height + margin + jitter * (height - 2 * margin)];
    });
    const buildOutline = ({ isPredictedPositive, positiveCount, errorStyle }) => {
      const outlined = isPredictedPositive
        ? centers.slice(0, positiveCount)
        : centers.slice(positiveCount);
      return {
        ...buildOutlineAttributes(errorStyle, outlined, 1.7 * radius, theme),
        "data-count": outlined.length,
      };
    };
    return {
      attributes: { ...buildMarkerAttributes(lane, centers, radius), opacity: 0.85 },
      buildOutline,
    };
  }

  /** Return the same as `buildPointLane`, for a lane that Python has binned. */
  buildHistogramLane(lane, laneIndex, height) {
    const binWidth = lane.width * this.width;
    const maxBarHeight = (laneIndex ? 1 : -1) * (height - 2);
    const baseline = height + Math.sign(maxBarHeight);
    const bars = lane.heights.map((fraction, i) =>
      fraction
        ? `M${((i + 0.12) * binWidth).toFixed(1)} ${baseline}v${(fraction * maxBarHeight).toFixed(1)}h${(0.76 * binWidth).toFixed(1)}V${baseline}z`
        : "",
    );
    const buildOutline = ({ isPredictedPositive, sliderFraction, errorStyle }) => {
      const splitIndex = Math.max(0, Math.round(sliderFraction / lane.width));
      const isRightSide = isPredictedPositive !== this.spec.is_positive_below;
      const d = (isRightSide ? bars.slice(splitIndex) : bars.slice(0, splitIndex)).join("");
      return {
        d,
        fill: "none",
        stroke: errorStyle?.color ?? this.theme.foreground,
        "stroke-width": Math.min(1.6, binWidth / 4),
      };
    };
    return { attributes: { d: bars.join(""), fill: lane.color }, buildOutline };
  }

  /** Update the curve markers and outlines. `sliderFraction` is the thumb's position, 0 to 1. */
  paint(snapshot, sliderFraction, highlight) {
    if (!this.lanes) return;
    const { curves, error_styles: errorStyles } = this.spec;
    const outlinedCells = highlight?.denominator ?? ["fn", "fp"];
    curves.forEach((curve, i) => {
      const value = snapshot[curve.snapshot_key];
      Object.assign(this.curveMarkers.children[i].style, {
        opacity: value === null ? 0 : 1,
        translate: `0 ${(1 - value) * this.curvesHeight}px`,
      });
    });
    this.lanes.forEach(({ buildOutline }, i) => {
      const { positiveCell, negativeCell, countKey } = LANE_CELLS[i];
      for (const cell of [positiveCell, negativeCell]) {
        const attributes = outlinedCells.includes(cell)
          ? buildOutline({
              isPredictedPositive: cell === positiveCell,
              positiveCount: snapshot[countKey],
              sliderFraction,
              errorStyle: errorStyles[cell],
            })
          : { d: "", "data-count": 0 };
        setAttributes(this.outlinePaths[cell], attributes);
      }
    });
  }
}
