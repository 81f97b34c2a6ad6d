// Marks: the SVG shapes that are drawn over a Plotly figure and updated from the current snapshot.
// Each factory takes (layer, mark, panel), appends its elements to `layer`, and returns a painter:
// paint(snapshot, axes, highlight), where `highlight` is as for `Board.setHighlight`.

import { createId, createSvg, setAttributes, trackPointer } from "./dom.js";
import { decodeGrid, interpolateScore, traceIsoline } from "./isoline.js";
import {
  buildCirclesPath,
  buildMarkerAttributes,
  buildOutlineAttributes,
  formatPoint,
} from "./markers.js";
import { createCellMark, createClassLabelMark } from "./matrix.js";

const CELLS = ["tp", "fp", "fn", "tn"];

const buildPolylinePath = (points, axes) =>
  "M" + points.map(([x, y]) => formatPoint(axes.x(x), axes.y(y))).join("L");

/**
 * Append an invisible `tag` element whose drag sets the threshold, or return null if it is fixed.
 * `createDistance(pointer, axes)` returns a function from a snapshot to its mark's distance from
 * the pointer. The nearest precomputed snapshot is selected, so no metric is computed here.
 */
function createDragTarget(layer, tag, panel, createDistance) {
  const { control } = panel.board;
  if (!control?.moveToNearest || panel.spec.snapshot) return null;
  const onpointerdown = (downEvent) => {
    if (downEvent.button) return;
    const initialSnapshot = control.startMarkDrag();
    const onMove = (event) =>
      control.moveToNearest(createDistance(panel.getPointerPosition(event), panel.axes));
    panel.overlay.classList.add("lab-dragging");
    trackPointer(panel.overlay, downEvent, onMove, (isCancelled) => {
      panel.overlay.classList.remove("lab-dragging");
      control.endMarkDrag(isCancelled && initialSnapshot); // cancelled if the gesture is a scroll
    });
  };
  const attributes = { class: "lab-drag-target", r: 1, "aria-hidden": "true", onpointerdown };
  const tooltip = createSvg("title", {}, "Drag to set the threshold");
  return layer.appendChild(createSvg(tag, attributes, tooltip));
}

/** Draw the polylines `getLines(snapshot, axes)`. With `createDistance` they can be dragged. */
function createPolylineMark(layer, mark, panel, { getLines, createDistance, defaultWidth = 2.5 }) {
  const { theme } = panel.board;
  const dragTarget = createDistance && createDragTarget(layer, "path", panel, createDistance);
  const path = createSvg("path", {
    "data-mark": mark.name ?? mark.kind,
    fill: "none",
    stroke: mark.color ?? theme.foreground,
    "stroke-width": (mark.width ?? defaultWidth) * theme.zoom,
    "stroke-linecap": "round",
    "stroke-linejoin": "round",
    "stroke-dasharray": mark.dashed ? "4 5" : "none",
  });
  layer.append(path);
  return (snapshot, axes) => {
    const d = getLines(snapshot, axes)
      .map((line) => buildPolylinePath(line, axes))
      .join("");
    setAttributes(path, { d });
    if (dragTarget) setAttributes(dragTarget, { d });
  };
}

function createIsolineMark(layer, mark, panel) {
  const grid = decodeGrid(mark.grid);
  return createPolylineMark(layer, mark, panel, {
    getLines: (snapshot) => traceIsoline(grid, snapshot.cutoff),
    createDistance: (pointer, axes) => {
      const score = interpolateScore(grid, ...axes.toData(...pointer));
      return (snapshot) => Math.abs(snapshot.cutoff - score);
    },
  });
}

function createLinesMark(layer, mark, panel) {
  return createPolylineMark(layer, mark, panel, { getLines: (snapshot) => snapshot[mark.lines] });
}

function createHorizontalLineMark(layer, mark, panel) {
  return createPolylineMark(layer, mark, panel, {
    getLines: (snapshot, axes) => [axes.xRange.map((x) => [x, snapshot[mark.y]])],
    createDistance: (pointer, axes) => (snapshot) =>
      Math.abs(axes.y(snapshot[mark.y]) - pointer[1]),
  });
}

function createVerticalLineMark(layer, mark, panel) {
  return createPolylineMark(layer, mark, panel, {
    getLines: (snapshot, axes) => [axes.yRange.map((y) => [snapshot[mark.x], y])],
    createDistance: (pointer, axes) => (snapshot) =>
      Math.abs(axes.x(snapshot[mark.x]) - pointer[0]),
    defaultWidth: 2,
  });
}

/**
 * Outline the misclassified points or, during a highlight, those of the highlighted cells.
 * Points are sorted by descending score, so those that are predicted positive come first.
 */
function createOutlinesMark(layer, mark, panel) {
  const { theme } = panel.board;
  const maskId = createId("lab-mask");
  const fullSize = { width: "100%", height: "100%" };
  const maskHoles = createSvg("path", { fill: "black" });
  const mask = createSvg(
    "mask",
    { id: maskId },
    createSvg("rect", { ...fullSize, fill: "white" }),
    maskHoles,
  );
  const dimmer = createSvg("rect", {
    ...fullSize,
    fill: theme.background,
    opacity: 0.85,
    mask: `url(#${maskId})`,
  });
  const paths = Object.fromEntries(
    CELLS.map((cell) => [cell, createSvg("path", { "data-outlines": cell })]),
  );
  const group = createSvg("g", { "data-mark": "outlines" }, ...Object.values(paths));
  layer.append(mask, dimmer, group);
  const radius = mark.radius * theme.zoom;
  return (snapshot, axes, highlight) => {
    const centersByCell = { tp: [], fp: [], fn: [], tn: [] };
    const outlinedCells = highlight?.denominator ?? ["fp", "fn"];
    mark.x.forEach((x, i) => {
      const isPositive = mark.actual[i];
      const cell =
        i < snapshot.predicted_positive_count
          ? isPositive
            ? "tp"
            : "fp"
          : isPositive
            ? "fn"
            : "tn";
      if (!outlinedCells.includes(cell)) return;
      centersByCell[cell].push(panel.transition.locatePoint(axes, x, mark.y[i], mark.rows[i]));
    });
    const centers = Object.values(centersByCell).flat();
    setAttributes(dimmer, { display: highlight ? "inline" : "none" });
    if (highlight) setAttributes(maskHoles, { d: buildCirclesPath(centers, radius) });
    setAttributes(group, { "data-count": centers.length });
    for (const cell of CELLS) {
      setAttributes(
        paths[cell],
        buildOutlineAttributes(mark.error_styles[cell], centersByCell[cell], radius, theme),
      );
    }
  };
}

function createDotMark(layer, mark, panel) {
  const { theme } = panel.board;
  const createDistance = (pointer, axes) => (snapshot) => {
    const [x, y] = [snapshot[mark.x], snapshot[mark.y]];
    return y === null ? Infinity : Math.hypot(axes.x(x) - pointer[0], axes.y(y) - pointer[1]);
  };
  const dragTarget = createDragTarget(layer, "circle", panel, createDistance);
  const dot = createSvg("circle", {
    "data-mark": "dot",
    r: 6.5 * theme.zoom,
    fill: theme.foreground,
    stroke: theme.background,
    "stroke-width": 2,
  });
  layer.append(dot);
  return (snapshot, axes) => {
    const [x, y] = [snapshot[mark.x], snapshot[mark.y]];
    const attributes =
      x === null || y === null
        ? { display: "none" }
        : { cx: axes.x(x), cy: axes.y(y), display: "inline" };
    setAttributes(dot, attributes);
    if (dragTarget) setAttributes(dragTarget, attributes);
  };
}

/** Draw a scatter plot. `y` is an array of values, or the snapshot key of an array that varies. */
function createPointsMark(layer, { x, y, rows, style }, { board, markerCanvas, transition }) {
  const path = layer.appendChild(
    createSvg("path", { class: "lab-points", opacity: style.opacity }),
  );
  const radius = (style.size / 2) * board.theme.zoom;
  const isStatic = Array.isArray(y);
  return (snapshot, axes) => {
    const yValues = isStatic ? y : snapshot[y];
    const centers = x.map((xValue, i) =>
      transition.locatePoint(axes, xValue, yValues[i], rows?.[i]),
    );
    const usesCanvas = isStatic && markerCanvas.isActive;
    if (usesCanvas) markerCanvas.drawMarkers(style, centers, radius);
    setAttributes(path, buildMarkerAttributes(style, usesCanvas ? [] : centers, radius));
  };
}

function createBarsMark(layer, mark) {
  const path = layer.appendChild(createSvg("path", { "data-mark": "bars", fill: mark.color }));
  const getCorners = (value, i) => [
    [0, i - 0.3],
    [value, i - 0.3],
    [value, i + 0.3],
    [0, i + 0.3],
  ];
  return (snapshot, axes) => {
    const bars = snapshot[mark.values].map((value, i) =>
      buildPolylinePath(getCorners(value, i), axes),
    );
    setAttributes(path, { d: bars.join("") });
  };
}

/** The factory for each `kind` of mark that Python sends. */
export const MARK_FACTORIES = {
  isoline: createIsolineMark,
  lines: createLinesMark,
  horizontal_line: createHorizontalLineMark,
  vertical_line: createVerticalLineMark,
  outlines: createOutlinesMark,
  dot: createDotMark,
  points: createPointsMark,
  bars: createBarsMark,
  cell: createCellMark,
  class_label: createClassLabelMark,
};
