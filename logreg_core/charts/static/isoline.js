// Traces the contour of Python's score grid at a cutoff, by marching squares.
// A precomputed line for each of the slider's 1,000 steps would take megabytes.

import { clamp } from "./dom.js";
import { decodeBase64 } from "./loading.js";

/** Return the grid with its base64 `scores` decoded to a row-major Float32Array (y by x). */
export function decodeGrid({ x, y, scores }) {
  return { x, y, scores: new Float32Array(decodeBase64(scores.bdata).buffer) };
}

/** Return [index, fraction]: the interval of `gridLines` with `value`, and its position in it. */
function findInterval(gridLines, value) {
  const index = clamp(
    gridLines.findLastIndex((line) => line <= value),
    0,
    gridLines.length - 2,
  );
  const [low, high] = [gridLines[index], gridLines[index + 1]];
  return [index, clamp((value - low) / (high - low), 0, 1)];
}

/** Return the grid's score at the data coordinates `pointX`, `pointY`, interpolated bilinearly. */
export function interpolateScore({ x, y, scores }, pointX, pointY) {
  const [column, xFraction] = findInterval(x, pointX);
  const [row, yFraction] = findInterval(y, pointY);
  const interpolateRow = (rowIndex) => {
    const index = rowIndex * x.length + column;
    return scores[index] * (1 - xFraction) + scores[index + 1] * xFraction;
  };
  return interpolateRow(row) * (1 - yFraction) + interpolateRow(row + 1) * yFraction;
}

/** Return the segments [[x, y], [x, y]], in data units, where the grid's score equals `cutoff`. */
export function traceIsoline({ x, y, scores }, cutoff) {
  const width = x.length;
  const segments = [];
  const findCrossing = (from, to, fromScore, toScore) =>
    from + ((to - from) * (cutoff - fromScore)) / (toScore - fromScore);
  for (let row = 0; row + 1 < y.length; row++) {
    for (let column = 0; column + 1 < width; column++) {
      const index = row * width + column;
      // The cell's corners, counterclockwise from the bottom left.
      const a = scores[index];
      const b = scores[index + 1];
      const c = scores[index + width + 1];
      const d = scores[index + width];
      const isAboveA = a >= cutoff;
      const isAboveB = b >= cutoff;
      const isAboveC = c >= cutoff;
      const isAboveD = d >= cutoff;
      if (isAboveA === isAboveB && isAboveB === isAboveC && isAboveC === isAboveD) continue;
      const [left, right, bottom, top] = [x[column], x[column + 1], y[row], y[row + 1]];
      const crossings = [];
      if (isAboveA !== isAboveB) crossings.push([findCrossing(left, right, a, b), bottom]);
      if (isAboveB !== isAboveC) crossings.push([right, findCrossing(bottom, top, b, c)]);
      if (isAboveD !== isAboveC) crossings.push([findCrossing(left, right, d, c), top]);
      if (isAboveA !== isAboveD) crossings.push([left, findCrossing(bottom, top, a, d)]);
      // At a saddle, the score at the cell's center decides which corners are connected.
      const isAboveCenter = (a + b + c + d) / 4 >= cutoff;
      if (crossings.length === 4 && isAboveCenter !== isAboveA) crossings.push(crossings.shift());
      for (let i = 0; i < crossings.length; i += 2) segments.push([crossings[i], crossings[i + 1]]);
    }
  }
  return segments;
}
