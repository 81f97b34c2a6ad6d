// Draws simple line and heatmap traces without Plotly, which takes 15 ms a chart even for one line.

import { createHtml, createSvg, setAttributes } from "./dom.js";
import { decodeBase64 } from "./loading.js";
import { getDashArray, resolveColor } from "./markers.js";

const SIMPLE_LINE_KEYS = ["type", "name", "mode", "x", "y", "line", "hoverinfo"];

const isSimpleLine = (trace) =>
  trace.mode === "lines" &&
  [undefined, "vh"].includes(trace.line.shape) &&
  Object.keys(trace).every((key) => SIMPLE_LINE_KEYS.includes(key));
const isSimpleHeatmap = (trace) =>
  trace.type === "heatmap" && trace.z.dtype === "u1" && !trace.showscale;

/** Return whether a figure has fixed axis ranges and only simple traces without hover labels. */
export function canDrawWithoutPlotly({ data, layout }) {
  const hasHover = (trace) => layout.hovermode && trace.hoverinfo !== "skip";
  const hasFixedRanges = Boolean(layout.xaxis.range && layout.yaxis.range && !layout.yaxis2);
  return (
    hasFixedRanges &&
    data.every((trace) => (isSimpleLine(trace) || isSimpleHeatmap(trace)) && !hasHover(trace))
  );
}

/** Append the elements of `trace` to the layers of `panel`, and return a painter as in marks.js. */
export function createTracePainter(trace, panel) {
  return isSimpleLine(trace) ? createLinePainter(trace, panel) : createHeatmapPainter(trace, panel);
}

function createLinePainter({ x, y, line }, { staticLayer, board }) {
  const path = createSvg("path", {
    class: "lab-line",
    fill: "none",
    stroke: resolveColor(line.color, board.theme),
    "stroke-width": line.width,
    "stroke-linejoin": "round",
    "stroke-dasharray": getDashArray(line.dash),
  });
  staticLayer.append(path);
  return (_, axes) => {
    let d = "";
    let isConnected = false;
    for (let i = 0; i < x.length; i++) {
      const isDefined = x[i] !== null && y[i] !== null;
      if (isDefined) {
        const [left, top] = [axes.x(x[i]).toFixed(1), axes.y(y[i]).toFixed(1)];
        if (!isConnected) d += `M${left} ${top}`;
        else d += line.shape === "vh" ? `V${top}H${left}` : `L${left} ${top}`;
      }
      isConnected = isDefined;
    }
    setAttributes(path, { d });
  };
}

/** Return the packed RGBA color of each integer from 0 to `maxValue` on a Plotly `colorscale`. */
function buildPalette(colorscale, maxValue) {
  const parseRgba = (color) =>
    color.match(/[\d.]+/g).map((channel, i) => channel * (i === 3 ? 255 : 1));
  const colorStops = colorscale.map(([offset, color]) => [offset, parseRgba(color)]);
  const palette = new Uint8ClampedArray(4 * (maxValue + 1));
  for (let value = 0; value <= maxValue; value++) {
    const index = Math.max(
      1,
      colorStops.findIndex(([offset]) => offset >= value / maxValue),
    );
    const [lowOffset, lowColor] = colorStops[index - 1];
    const [highOffset, highColor] = colorStops[index];
    const fraction = (value / maxValue - lowOffset) / (highOffset - lowOffset);
    palette.set(
      lowColor.map((channel, i) => channel + fraction * (highColor[i] - channel)),
      4 * value,
    );
  }
  return new Uint32Array(palette.buffer);
}

/**
 * A canvas appears at once but is rescaled in every frame, so an SVG image replaces it when loaded.
 * A preview is too short-lived for that.
 */
function createHeatmapPainter({ z, zmax, colorscale, x0, dx, y0, dy }, panel) {
  const [height, width] = z.shape.split(",").map(Number);
  const values = decodeBase64(z.bdata);
  const palette = buildPalette(colorscale, zmax);
  const imageData = new ImageData(width, height);
  const pixels = new Uint32Array(imageData.data.buffer);
  for (let row = 0; row < height; row++) {
    for (let column = 0; column < width; column++) {
      pixels[(height - 1 - row) * width + column] = palette[values[row * width + column]];
    }
  }
  const canvas = panel.heatmapLayer.appendChild(createHtml("canvas", { width, height }));
  canvas.getContext("2d", { willReadFrequently: true }).putImageData(imageData, 0, 0);
  const image = createSvg("image", { preserveAspectRatio: "none", onload: () => canvas.remove() });
  if (!panel.board.isPreview)
    panel.staticLayer.append(setAttributes(image, { href: canvas.toDataURL() }));
  return (_, axes) => {
    const [left, right] = [axes.x(x0 - dx / 2), axes.x(x0 + dx * (width - 0.5))];
    const [top, bottom] = [axes.y(y0 + dy * (height - 0.5)), axes.y(y0 - dy / 2)];
    setAttributes(image, { x: left, y: top, width: right - left, height: bottom - top });
    setAttributes(canvas, {
      style: `left: ${left - axes.left}px; top: ${top - axes.top}px; width: ${right - left}px; height: ${bottom - top}px`,
    });
  };
}
