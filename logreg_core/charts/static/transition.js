// Animates each row's point from its previous pixel position to its position in the new scene.

const DURATION_MS = 140;
const FRAME_MS = 16;
const MIN_DISTANCE_PIXELS = 30; // shorter moves look continuous without animation

/** The position animation of one panel's points. It calls `onFrame()` to repaint them. */
export class PointTransition {
  constructor(onFrame) {
    Object.assign(this, {
      onFrame,
      positions: new Map(),
      startPositions: new Map(),
      remainingFraction: 0,
    });
  }

  /** Start animating if the panel's spec has the same rows (`row_set_id`) and one of them moves far. */
  start({ row_set_id: rowSetId, marks }, axes) {
    this.stop();
    const canAnimate =
      rowSetId &&
      rowSetId === this.rowSetId &&
      !matchMedia("(prefers-reduced-motion: reduce)").matches;
    Object.assign(this, { rowSetId, startPositions: this.positions, positions: new Map() });
    const hasLargeMove = ({ rows, x, y }) =>
      rows?.some((row, i) => {
        const start = this.getStartPosition(row);
        return (
          start &&
          Math.hypot(axes.x(x[i]) - start[0], axes.y(y[i]) - start[1]) > MIN_DISTANCE_PIXELS
        );
      });
    if (!canAnimate || !marks.some(hasLargeMove)) return;
    // Start one frame in. Otherwise scenes that arrive in every frame would freeze the points.
    this.startTime = performance.now() - FRAME_MS;
    this.advanceFrame();
  }

  advanceFrame() {
    const progress = (performance.now() - this.startTime) / DURATION_MS;
    this.remainingFraction = Math.max(0, 1 - progress) ** 2;
    if (!this.remainingFraction) return;
    this.frameId = requestAnimationFrame(() => {
      this.advanceFrame();
      this.onFrame();
    });
  }

  getStartPosition(row) {
    return row !== this.draggedRow && this.startPositions.get(row);
  }

  /** Return and record the current pixel position of `row`, whose data coordinates are `x`, `y`. */
  locatePoint(axes, x, y, row) {
    const position = [axes.x(x), axes.y(y)];
    if (row === undefined) return position;
    const start = this.remainingFraction && this.getStartPosition(row);
    if (start)
      for (const i of [0, 1]) position[i] += this.remainingFraction * (start[i] - position[i]);
    this.positions.set(row, position);
    return position;
  }

  stop() {
    cancelAnimationFrame(this.frameId);
    this.remainingFraction = 0;
  }
}
