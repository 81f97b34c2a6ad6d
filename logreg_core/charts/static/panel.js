// One chart. Plotly draws the axes and the traces that traces.js cannot; marks go on SVG layers.

import {
  clamp,
  createButton,
  createHtml,
  createId,
  createSvg,
  setAttributes,
  setText,
} from "./dom.js";
import { downloadImage } from "./download.js";
import { fitLabels } from "./labels.js";
import { createLegendEntry, MarkerCanvas } from "./markers.js";
import { MARK_FACTORIES } from "./marks.js";
import { canDrawWithoutPlotly, createTracePainter } from "./traces.js";
import { PointTransition } from "./transition.js";

const PLOTLY_CONFIG = {
  displayModeBar: false,
  showSendToCloud: false,
  showTips: false,
  doubleClick: "reset",
};
const UNCLIPPED_MARK_KINDS = ["dot", "cell", "class_label"];
const EMPTY_TRACES = [{ type: "scatter", x: [], y: [] }];
// Browsers drop paths with huge coordinates, which the cutoff for a threshold of 0 or 1 gives.
const MAX_PIXEL_COORDINATE = 1e5;

const isStaticMark = (mark) => mark.kind === "points" && Array.isArray(mark.y);

/**
 * Return the plot area's ranges and pixel box, with `x` and `y` (data to pixels) and `toData`.
 * This is the only code that uses Plotly's private layout.
 */
function readAxes(plot) {
  const { xaxis, yaxis } = plot._fullLayout;
  const createScale = (axis) => (value) =>
    clamp(axis.c2p(value, true) + axis._offset, -MAX_PIXEL_COORDINATE, MAX_PIXEL_COORDINATE);
  return {
    x: createScale(xaxis),
    y: createScale(yaxis),
    toData: (x, y) => [xaxis.p2c(x - xaxis._offset), yaxis.p2c(y - yaxis._offset)],
    xRange: xaxis.range,
    yRange: yaxis.range,
    left: xaxis._offset,
    top: yaxis._offset,
    width: xaxis._length,
    height: yaxis._length,
  };
}

const copyWithRanges = (layout, { xRange, yRange }) => ({
  ...layout,
  xaxis: { ...layout.xaxis, range: [...xRange] },
  yaxis: { ...layout.yaxis, range: [...yRange] },
});

/** Parse `figureJson`, resolving its "@name" colors in `theme` and scaling sizes by its zoom. */
function parseThemedFigure(figureJson, theme) {
  const figure = JSON.parse(figureJson, (key, value) =>
    key.endsWith("color") && typeof value === "string" && value[0] === "@"
      ? theme[value.slice(1)]
      : value,
  );
  const { layout } = figure;
  layout.font = { ...layout.font, family: theme.font, size: 12 * theme.zoom };
  for (const { title } of [layout.xaxis, layout.yaxis]) title.font.size = layout.font.size;
  for (const side of "lrtb") layout.margin[side] *= theme.zoom;
  for (const { marker } of figure.data)
    if (typeof marker?.size === "number") marker.size *= theme.zoom;
  return figure;
}

/** One chart of `board`, with its caption, legend and download buttons. */
export class Panel {
  constructor(board) {
    this.board = board;
    this.painters = [];
    this.transition = new PointTransition(() => this.updateLayers());

    const clipId = createId("lab-clip");
    this.clipRect = createSvg("rect");
    this.staticLayer = createSvg("g", { "clip-path": `url(#${clipId})` });
    this.clippedLayer = createSvg("g", { "clip-path": `url(#${clipId})` });
    this.unclippedLayer = createSvg("g");

    this.heatmapLayer = createHtml("div", { class: "lab-heatmaps", "aria-hidden": "true" });
    this.plot = createHtml("div", { class: "lab-plot", role: "img" });
    this.underlay = createSvg(
      "svg",
      { class: "lab-underlay", "aria-hidden": "true" },
      this.staticLayer,
    );
    this.markerCanvas = new MarkerCanvas();
    this.overlay = createSvg(
      "svg",
      { class: "lab-overlay" },
      createSvg("clipPath", { id: clipId }, this.clipRect),
      this.clippedLayer,
      this.unclippedLayer,
    );
    this.chartArea = createHtml(
      "div",
      { class: "lab-chart-area" },
      this.heatmapLayer,
      this.plot,
      this.underlay,
      this.markerCanvas.node,
      this.overlay,
    );

    this.title = createHtml("span", { class: "lab-title" });
    this.note = createHtml("span", { class: "lab-caption" });
    this.legend = createHtml("div", { class: "lab-legend" });
    const buttons = ["PNG", "SVG"].map((format) =>
      createButton(format, `Save this chart as ${format}`, () =>
        downloadImage(this, format.toLowerCase()),
      ),
    );
    const downloads = createHtml("span", { class: "lab-downloads" }, ...buttons);
    const caption = createHtml("figcaption", {}, this.title, this.note, downloads);
    this.node = createHtml("figure", { class: "lab-panel" }, caption, this.legend, this.chartArea);
  }

  setSpec(spec) {
    this.spec = spec;
    this.node.dataset.panel = spec.name;
    this.node.style.cssText = `--columns: ${spec.columns}; --narrow-columns: ${spec.narrow_columns}; --rows: ${spec.rows}`;
    setText(setAttributes(this.title, { title: spec.title }), spec.title);
    setText(setAttributes(this.note, { title: spec.note }), spec.note);
    setAttributes(this.plot, { "aria-label": `${spec.title}. ${spec.note}` });
  }

  /** Draw the legend if it or the theme changed. Return whether it drew it. */
  drawLegend() {
    const { theme } = this.board;
    const entries = this.spec.figure.legend;
    const cacheKey = JSON.stringify([entries, theme]);
    if (cacheKey === this.legendCacheKey) return false;
    this.legend.replaceChildren(...entries.map((entry) => createLegendEntry(entry, theme)));
    this.legendCacheKey = cacheKey;
    return true;
  }

  /**
   * Draw the figure and its marks at `size`, and return Plotly's promise if it was called.
   * The board measures all panels first, because each measurement after a plot forces a layout.
   */
  draw(size) {
    const { theme, control } = this.board;
    const { figure, marks, snapshot } = this.spec;
    const bypassesPlotly = canDrawWithoutPlotly(figure);
    const plotPromise = this.plotFigure(bypassesPlotly ? EMPTY_TRACES : figure.data, size);
    const createPainter = (mark, layer) =>
      MARK_FACTORIES[mark.kind](
        UNCLIPPED_MARK_KINDS.includes(mark.kind) ? this.unclippedLayer : layer,
        mark,
        this,
      );
    this.staticLayer.replaceChildren();
    this.heatmapLayer.replaceChildren();
    this.staticPainters = [
      ...(bypassesPlotly ? figure.data.map((trace) => createTracePainter(trace, this)) : []),
      ...marks.filter(isStaticMark).map((mark) => createPainter(mark, this.staticLayer)),
    ];
    // Unchanged marks are reused, which keeps the keyboard focus and their text layout.
    const dynamicMarks = marks.filter((mark) => !isStaticMark(mark));
    const cacheKey = JSON.stringify([dynamicMarks, theme, snapshot, control?.spec.kind]);
    if (cacheKey !== this.marksCacheKey) {
      this.clippedLayer.replaceChildren();
      setAttributes(this.unclippedLayer, { "font-family": theme.font }).replaceChildren();
      this.painters = dynamicMarks.map((mark) => createPainter(mark, this.clippedLayer));
      this.marksCacheKey = cacheKey;
    }
    this.transition.start(this.spec, readAxes(this.plot));
    this.updateLayers();
    return plotPromise;
  }

  /** Call Plotly only if `traces`, the layout or `size` changed, which is rare during a drag. */
  plotFigure(traces, size) {
    const { theme, Plotly, isPreview } = this.board;
    const { layout } = this.spec.figure;
    // A preview keeps the previous axes, except a categorical y axis, whose bars would be clipped
    // or get the wrong labels.
    const axesKey = JSON.stringify([
      this.spec.name,
      layout.xaxis.title,
      layout.yaxis.automargin && layout,
    ]);
    if (!isPreview || axesKey !== this.axesKey) this.layout = layout;
    else if (traces !== EMPTY_TRACES || !canDrawWithoutPlotly({ data: [], layout: this.layout })) {
      this.layout = copyWithRanges(this.layout, this.axes);
    }
    this.axesKey = axesKey;
    const figureJson = JSON.stringify({ data: traces, layout: this.layout });
    const cacheKey = JSON.stringify([size, theme]) + figureJson;
    if (cacheKey === this.plotCacheKey) return;
    this.plotCacheKey = cacheKey;
    const figure = parseThemedFigure(figureJson, theme);
    fitLabels(figure.layout, size, theme);
    // On a touch screen, Plotly's zoom would capture swipes that should scroll the page.
    const staticPlot = !layout.hovermode || matchMedia("(pointer: coarse)").matches;
    this.plot.removeAllListeners?.("plotly_afterplot");
    // With a constant `datarevision`, Plotly updates only the axes.
    const datarevision = traces === EMPTY_TRACES ? "none" : undefined;
    const plotPromise = Plotly.react(
      this.plot,
      figure.data,
      { ...figure.layout, ...size, datarevision },
      { ...PLOTLY_CONFIG, staticPlot },
    );
    this.plot.on("plotly_afterplot", () => this.updateLayers());
    return plotPromise;
  }

  /** Align every layer with Plotly's current axes, and repaint it. */
  updateLayers() {
    this.axes = readAxes(this.plot);
    const { left: x, top: y, width, height } = this.axes;
    setAttributes(this.clipRect, { x, y, width, height });
    const style = `left: ${x}px; top: ${y}px; width: ${width}px; height: ${height}px`;
    for (const layer of [this.heatmapLayer, this.markerCanvas.node])
      setAttributes(layer, { style });
    const isMoving = Boolean(this.board.isPreview || this.transition.remainingFraction);
    this.markerCanvas.reset(this.axes, isMoving);
    for (const paint of this.staticPainters) paint(null, this.axes);
    this.paint();
  }

  /** Return the [x, y] of a pointer event, in pixels from the overlay's top left corner. */
  getPointerPosition({ clientX, clientY }) {
    const { left, top } = this.overlay.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  paint() {
    const snapshot = this.spec.snapshot ?? this.board.snapshot;
    for (const paint of this.painters) paint(snapshot, this.axes, this.board.highlight);
  }

  remove() {
    this.transition.stop();
    this.board.Plotly.purge(this.plot);
    this.node.remove();
  }
}
