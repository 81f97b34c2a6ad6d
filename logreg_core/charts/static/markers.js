// Plotly's marker symbols, drawn without Plotly: as SVG paths, legend entries and canvas sprites.

import { createHtml, createSvg, setAttributes } from "./dom.js";

/** Return `count` vertices around the origin, rotated by `turns`, at the radii `getRadius(i)`. */
const createPolygon = (count, turns, getRadius) =>
  Array.from({ length: count }, (_, i) => {
    const angle = 2 * Math.PI * (i / count + turns);
    return [getRadius(i) * Math.sin(angle), -getRadius(i) * Math.cos(angle)];
  });

const POLYGONS = {
  diamond: createPolygon(4, 0, () => 1.3),
  square: createPolygon(4, 1 / 8, () => 1.35),
  "triangle-up": createPolygon(3, 0, () => 1.3),
  "triangle-down": createPolygon(3, 1 / 2, () => 1.3),
  cross: createPolygon(12, -1 / 24, (i) => (i % 3 === 2 ? 0.55 : 1.3)),
  x: createPolygon(12, 1 / 12, (i) => (i % 3 === 2 ? 0.55 : 1.3)),
  star: createPolygon(10, 0, (i) => (i % 2 ? 0.55 : 1.4)),
};
const DASH_ARRAYS = { dot: "2 2", dash: "5 3", dashdot: "5 2 1 2" };

/** Return the SVG `stroke-dasharray` for the Plotly dash style `dash`. */
export const getDashArray = (dash) => DASH_ARRAYS[dash] ?? "none";

/** Return the color of `theme` that `color` refers to as "@name", or else `color` itself. */
export const resolveColor = (color, theme) => theme[color.slice(1)] ?? color;

/** Return the pixel coordinates `x`, `y` as they appear in SVG path data. */
export const formatPoint = (x, y) => `${x.toFixed(1)} ${y.toFixed(1)}`;

/** Return SVG path data for circles at `centers`. One path repaints faster than many elements. */
export function buildCirclesPath(centers, radius) {
  const arc = `a${radius} ${radius} 0 1 0`;
  const circle = `${arc} ${2 * radius} 0${arc} ${-2 * radius} 0`;
  return centers.map(([x, y]) => `M${formatPoint(x - radius, y)}${circle}`).join("");
}

function buildMarkersPath(shape, centers, radius) {
  const vertices = POLYGONS[shape];
  if (!vertices) return buildCirclesPath(centers, radius);
  const buildPolygon = ([x, y]) =>
    `M${vertices.map(([dx, dy]) => formatPoint(x + radius * dx, y + radius * dy)).join("L")}z`;
  return centers.map(buildPolygon).join("");
}

/** Return the attributes of one SVG path with a marker of `radius` at each of `centers`. */
export function buildMarkerAttributes({ symbol, color }, centers, radius) {
  const shape = symbol.replace("-open", "");
  const paint =
    shape === symbol ? { fill: color } : { fill: "none", stroke: color, "stroke-width": 1.1 };
  return { d: buildMarkersPath(shape, centers, radius), ...paint };
}

/**
 * Return the attributes of one SVG path that outlines the points at `centers`: in the `errorStyle`
 * of false positives or false negatives, or with a thin circle if there is none.
 */
export function buildOutlineAttributes(errorStyle, centers, radius, theme) {
  const style = errorStyle ?? { symbol: "circle-open", color: theme.foreground };
  const scaledRadius = style.symbol === "square-open" ? 0.95 * radius : radius;
  const strokeWidth = Math.min(radius / 3.6, (errorStyle ? 1.9 : 1.1) * theme.zoom);
  return { ...buildMarkerAttributes(style, centers, scaledRadius), "stroke-width": strokeWidth };
}

/**
 * Return an HTML legend entry: a marker if there is a `symbol`, else a line, followed by `name`.
 * Plotly's own legend takes twice the space and a fifth of its drawing time.
 */
export function createLegendEntry({ name, color, symbol, dash, size }, theme) {
  const resolvedColor = resolveColor(color, theme);
  const attributes = symbol
    ? buildMarkerAttributes({ symbol, color: resolvedColor }, [[7, 7]], Math.min(size / 2, 5.5))
    : {
        d: "M0 7h20",
        stroke: resolvedColor,
        "stroke-width": 2.5,
        "stroke-dasharray": getDashArray(dash),
      };
  if (size > 12 && symbol?.endsWith("-open")) attributes["stroke-width"] = 1.9;
  const viewBox = `0 0 ${symbol ? 14 : 20} 14`;
  const swatch = createSvg(
    "svg",
    { viewBox, "aria-hidden": "true" },
    createSvg("path", attributes),
  );
  return createHtml("span", {}, swatch, name);
}

const spriteCache = new Map();

function getSprite(style, radius, pixelRatio) {
  const cacheKey = JSON.stringify([style, radius, pixelRatio]);
  if (spriteCache.has(cacheKey)) return spriteCache.get(cacheKey);
  const size = 2 * Math.ceil((1.4 * radius + 1) * pixelRatio);
  const center = size / 2 / pixelRatio;
  const sprite = createHtml("canvas", { width: size, height: size });
  const context = sprite.getContext("2d");
  const {
    d,
    stroke,
    "stroke-width": lineWidth = 1,
  } = buildMarkerAttributes(style, [[center, center]], radius);
  Object.assign(context, {
    globalAlpha: style.opacity,
    fillStyle: style.color,
    strokeStyle: style.color,
    lineWidth,
  });
  context.scale(pixelRatio, pixelRatio);
  context[stroke ? "stroke" : "fill"](new Path2D(d));
  spriteCache.set(cacheKey, sprite);
  return sprite;
}

/** A canvas for markers that are moving. As an SVG path, 600 of them take 15 ms a frame. */
export class MarkerCanvas {
  node = createHtml("canvas", { hidden: "" });

  /** Start a frame over the plot area of `axes`. Markers are drawn here only if `isActive`. */
  reset(axes, isActive) {
    Object.assign(this, { axes, isActive, pixelRatio: devicePixelRatio });
    this.node.hidden = true;
  }

  drawMarkers(style, centers, radius) {
    const { node, axes, pixelRatio } = this;
    const toDevicePixels = (length) => Math.round(length * pixelRatio);
    const sprite = getSprite(style, radius, pixelRatio);
    const offset = sprite.width / 2;
    const context = node.getContext("2d");
    if (node.hidden) {
      setAttributes(node, {
        width: toDevicePixels(axes.width),
        height: toDevicePixels(axes.height),
      });
      node.hidden = false;
      context.clearRect(0, 0, node.width, node.height);
    }
    for (const [x, y] of centers) {
      context.drawImage(
        sprite,
        toDevicePixels(x - axes.left) - offset,
        toDevicePixels(y - axes.top) - offset,
      );
    }
  }
}
