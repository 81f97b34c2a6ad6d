// The marks of a confusion matrix: its cells and class labels. marks.js describes the interface.

import { createHoverHandlers, createSvg, setAttributes, setText } from "./dom.js";
import { measureText, truncateText } from "./labels.js";
import { buildOutlineAttributes } from "./markers.js";

const MIN_FONT_SIZE = 9;
const LONGEST_CELL_LABEL = "false negatives";

/** Return "numerator", "denominator" or "none" for `cell` in `highlight`, or "" if it is null. */
function getHighlightRole(cell, highlight) {
  if (!highlight) return "";
  if (highlight.numerator.includes(cell)) return "numerator";
  return highlight.denominator.includes(cell) ? "denominator" : "none";
}

/** Append the cell `mark` to `layer`, and return the painter of its count, shade and highlight. */
export function createCellMark(layer, mark, { board }) {
  const { theme } = board;
  const errorStyle = mark.error_style;
  const box = createSvg("rect", { rx: 6, fill: mark.color });
  const textStyle = { "text-anchor": "middle", fill: theme.foreground };
  const count = createSvg("text", { ...textStyle, "font-weight": 700, "data-metric": mark.name });
  const label = createSvg("text", textStyle, mark.label);
  const labelWidthEm = measureText(LONGEST_CELL_LABEL, 100, theme) / 100;
  const badge = createSvg("path");
  const isClickable = mark.is_clickable && board.eventContext; // an export has no server to list the rows
  const attributes = {
    class: "lab-cell",
    "data-cell": mark.name,
    tabindex: 0,
    role: isClickable ? "button" : "img",
    ...createHoverHandlers(board.setHighlight, {
      numerator: [mark.cell],
      denominator: [mark.cell],
    }),
  };
  // The space makes the visible text equal to the accessible name.
  const group = layer.appendChild(createSvg("g", attributes, box, count, " ", label, badge));
  if (isClickable) {
    group.onclick = () => board.sendEvent({ kind: "cell", cell: mark.name });
    group.onkeydown = (event) => {
      if (["Enter", " "].includes(event.key)) group.onclick();
    };
  }
  return (snapshot, axes, highlight) => {
    const [width, height] = [axes.width / 2, axes.height / 2];
    const [x, y] = [axes.x(mark.x), axes.y(mark.y)];
    const [left, top] = [x - width / 2 + 2.5, y - height / 2 + 2.5];
    const countText = snapshot[mark.name];
    const countSize = Math.min(
      52 * theme.zoom,
      height * 0.38,
      (width * 1.45) / Math.max(countText.length, 4),
    );
    const labelSize = Math.min(12 * theme.zoom, (width - 12) / labelWidthEm, height / 3.6);
    const role = getHighlightRole(mark.cell, highlight);
    setAttributes(box, {
      x: left,
      y: top,
      width: width - 5,
      height: height - 5,
      "fill-opacity": snapshot[`${mark.name}_shade`],
      stroke: role === "numerator" ? theme.foreground : (errorStyle?.color ?? "none"),
      "stroke-width": role === "numerator" ? 3 : 2,
    });
    if (errorStyle) {
      const center = [left + labelSize, top + labelSize];
      setAttributes(badge, buildOutlineAttributes(errorStyle, [center], 0.42 * labelSize, theme));
    }
    setAttributes(count, { x, y: y + countSize * 0.12, "font-size": countSize });
    setAttributes(label, { x, y: y + countSize * 0.12 + 1.25 * labelSize, "font-size": labelSize });
    setAttributes(group, {
      "aria-label": `${countText} ${mark.label}`,
      "data-highlight": role,
      opacity: role === "none" && highlight.denominator.length > 1 ? 0.2 : 1,
    });
    setText(count, countText);
  };
}

/** Append the class label `mark` to `layer`, and return a painter that fits it to one cell. */
export function createClassLabelMark(layer, mark, { board }) {
  const { theme } = board;
  const label = layer.appendChild(
    createSvg("text", { "text-anchor": "middle", fill: theme.muted }),
  );
  const isVertical = mark.side === "left";
  let lastMaxWidth;
  return (_, axes) => {
    const maxWidth = (isVertical ? axes.height : axes.width) / 2 - 4;
    if (maxWidth !== lastMaxWidth) {
      const fittingSize = (12 * maxWidth) / measureText(mark.text, 12, theme);
      const fontSize = Math.max(MIN_FONT_SIZE, Math.min(12 * theme.zoom, fittingSize));
      const doesFit = (text) => measureText(text, fontSize, theme) <= maxWidth + 1;
      setAttributes(label, { "font-size": fontSize });
      setText(label, truncateText(mark.text, doesFit));
      lastMaxWidth = maxWidth;
    }
    const transform = isVertical
      ? `translate(${axes.left - 4} ${axes.y(mark.position)}) rotate(-90)`
      : `translate(${axes.x(mark.position)} ${axes.top + axes.height + 12 * theme.zoom})`;
    setAttributes(label, { transform });
  };
}
