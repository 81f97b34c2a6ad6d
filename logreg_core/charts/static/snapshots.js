// Python sends the snapshots of all slider positions as columnar tables. In a table with `rows`,
// several positions share a row, and `rows` maps each position to its row index.

import { clamp } from "./dom.js";

/** Return the snapshot at the slider `position`: one value from every column of `tables`. */
export function getSnapshot(tables, position) {
  const snapshot = {};
  for (const { rows, columns } of tables) {
    const row = rows ? rows[position] : position;
    for (const name in columns) snapshot[name] = columns[name][row];
  }
  return snapshot;
}

/** Return the snapshot of a threshold control's spec whose threshold is nearest to `threshold`. */
export function findNearestSnapshot({ snapshots, low, step }, threshold) {
  const lastPosition = snapshots[0].columns.threshold.length - 1;
  return getSnapshot(snapshots, clamp(Math.round((threshold - low) / step), 0, lastPosition));
}
