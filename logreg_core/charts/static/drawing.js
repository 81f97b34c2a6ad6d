// Tools that add, move and erase points. A stroke is previewed here and sent to Python on release.

import { clamp, createButton, createHtml, createSvg, setAttributes, trackPointer } from "./dom.js";
import { buildCirclesPath } from "./markers.js";

// In pixels: `spacing` is the pointer distance between samples, and `radius` the tool's extent.
const TOOLS = {
  Point: { help: "Click to add one point", spacing: Infinity, radius: 0 },
  Brush: { help: "Drag to spray points", spacing: 7, radius: 16 },
  Move: {
    help: "Drag a point, and the model follows. Only training points, the hollow ones, pull on it",
    radius: 16,
  },
  Erase: { help: "Drag to remove points", spacing: 6, radius: 14 },
};

// Shared by all boards, so that it persists when the first model replaces the empty chart.
const selection = { tool: "Brush", classIndex: 1 };

/** Return the length `pixels` as [dx, dy] in data units. */
function convertPixelDistance(axes, pixels) {
  const [from, to] = [axes.toData(0, pixels), axes.toData(pixels, 0)];
  return [to[0] - from[0], to[1] - from[1]];
}

/** Return a toggle button that sets `selection[property]` to `value`. */
function createSelectionButton(label, help, property, value) {
  const button = createButton(label, help, () => {
    selection[property] = value;
    for (const sibling of button.parentNode.children)
      setAttributes(sibling, { "aria-pressed": sibling === button });
  });
  return setAttributes(button, { "aria-pressed": selection[property] === value });
}

/** The drawing toolbar of `board`, and the pointer handling of its drawable panels. */
export class DrawingTools {
  constructor(board) {
    this.board = board;
    this.node = createHtml("div", {
      class: "lab-tools",
      role: "toolbar",
      "aria-label": "Drawing tools",
    });
  }

  /** Rebuild the toolbar from `spec`, or hide it if `spec` is null. */
  setSpec(spec) {
    this.spec = spec;
    this.node.hidden = !spec;
    this.board.node.classList.toggle("lab-drawing", Boolean(spec));
    if (!spec) return this.node.replaceChildren();
    const toolButtons = Object.entries(TOOLS).map(([name, { help }]) =>
      createSelectionButton(name, help, "tool", name),
    );
    // One unused class is offered, so that drawing with it adds a class.
    const classes = spec.classes.slice(0, Math.max(spec.class_count, selection.classIndex) + 1);
    const classButtons = classes.map(({ name, color }, index) => {
      const button = createSelectionButton(name, `Draw ${name} points`, "classIndex", index);
      return setAttributes(button, { style: `--swatch-color: ${color}`, "data-swatch": "" });
    });
    const clearButton = createButton("Clear", "Remove the whole drawing", () =>
      this.board.sendEvent({ kind: "clear" }),
    );
    clearButton.disabled = !spec.can_clear;
    const groups = [toolButtons, classButtons, [clearButton]];
    this.node.replaceChildren(...groups.map((buttons) => createHtml("span", {}, ...buttons)));
  }

  attachToPanel(panel) {
    const isDrawable = Boolean(this.spec && panel.spec.drawable);
    const onPointerDown = (event) => {
      if (event.button) return;
      if (selection.tool === "Move") this.startPointDrag(panel, event);
      else this.startStroke(panel, event);
    };
    panel.overlay.classList.toggle("lab-drawable", isDrawable);
    panel.overlay.onpointerdown = isDrawable ? onPointerDown : null;
  }

  /** Drag the point nearest to `downEvent`. Each move requests a preview of the refitted model. */
  startPointDrag(panel, downEvent) {
    const { overlay, axes, transition } = panel;
    const { radius } = TOOLS.Move;
    const [left, top] = panel.getPointerPosition(downEvent);
    const points = panel.spec.marks
      .filter(({ kind }) => kind === "points")
      .flatMap(({ x, y, rows }) =>
        x.map((_, i) => ({
          position: [x[i], y[i]],
          row: rows?.[i],
          distance: Math.hypot(axes.x(x[i]) - left, axes.y(y[i]) - top),
        })),
      );
    const nearest = points.reduce(
      (best, point) => (point.distance < best.distance ? point : best),
      { distance: radius },
    );
    if (!nearest.position) return;
    const ring = createHtml("div", {
      class: "lab-dragged-point",
      style: `left: ${left}px; top: ${top}px`,
    });
    panel.chartArea.append(ring);
    let moveEvent;
    const onMove = (pointerEvent) => {
      const [pointerX, pointerY] = panel.getPointerPosition(pointerEvent);
      const x = clamp(pointerX, axes.left + 4, axes.left + axes.width - 4);
      const y = clamp(pointerY, axes.top + 4, axes.top + axes.height - 4);
      setAttributes(ring, { style: `left: ${x}px; top: ${y}px` });
      moveEvent = {
        kind: "move",
        points: [nearest.position, axes.toData(x, y)],
        reach: convertPixelDistance(axes, radius),
      };
      this.board.requestPreview(moveEvent);
    };
    transition.draggedRow = nearest.row;
    this.endDrag = trackPointer(overlay, downEvent, onMove, () => {
      this.endDrag = transition.draggedRow = null;
      ring.remove();
      if (moveEvent) this.board.sendEvent(moveEvent);
    });
  }

  /** Add or erase points along the pointer's path, starting at `downEvent`. */
  startStroke(panel, downEvent) {
    const isErasing = selection.tool === "Erase";
    const { spacing, radius } = TOOLS[selection.tool];
    const strokePath = createSvg(
      "path",
      isErasing
        ? { fill: this.board.theme.background, opacity: 0.85 }
        : { fill: this.spec.classes[selection.classIndex].color },
    );
    const samples = [];
    let lastPosition;

    const addSample = (pointerX, pointerY) => {
      lastPosition = [pointerX, pointerY];
      const angle = Math.random() * 2 * Math.PI;
      const jitter = isErasing ? 0 : radius * Math.sqrt(Math.random());
      const [x, y] = [pointerX + jitter * Math.cos(angle), pointerY + jitter * Math.sin(angle)];
      const { left, top, width, height } = panel.axes;
      if (x >= left && x <= left + width && y >= top && y <= top + height) samples.push([x, y]);
    };
    const onMove = (pointerEvent) => {
      const [x, y] = panel.getPointerPosition(pointerEvent);
      if (!lastPosition) addSample(x, y);
      for (;;) {
        const [lastX, lastY] = lastPosition;
        const distance = Math.hypot(x - lastX, y - lastY);
        if (distance < spacing) break;
        addSample(
          lastX + ((x - lastX) * spacing) / distance,
          lastY + ((y - lastY) * spacing) / distance,
        );
      }
      setAttributes(strokePath, { d: buildCirclesPath(samples, isErasing ? radius : 3.5) });
      panel.overlay.append(strokePath);
    };
    const onEnd = (isCancelled) => {
      const { deferredData } = this;
      Object.assign(this, { endDrag: null, isStrokeActive: false, deferredData: null });
      // The browser cancels the pointer when a second finger turns the gesture into a scroll.
      if (isCancelled) samples.length = 0;
      // An erase that hits no point produces no new figure, so nothing else would remove its path.
      if (isCancelled || isErasing) strokePath.remove();
      // Python responds to every stroke, so only an empty one needs the deferred update.
      if (!samples.length) return deferredData && this.board.update(deferredData);
      this.board.sendEvent({
        kind: isErasing ? "erase" : "add",
        points: samples.map(([x, y]) => panel.axes.toData(x, y)),
        colour: selection.classIndex,
        reach: convertPixelDistance(panel.axes, radius || 1),
      });
    };
    this.endDrag = trackPointer(panel.overlay, downEvent, onMove, onEnd);
    this.isStrokeActive = true;
    onMove(downEvent);
  }
}
