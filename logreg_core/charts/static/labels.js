// Wraps and truncates axis titles and tick labels to the rendered size, which Python cannot know.

const MAX_Y_LABEL_FRACTION = 0.4; // of the chart's width
const TWO_LINE_HEIGHT_EM = 2.3;
const MAX_ROTATED_WIDTH_EM = 8;
const MIN_CHARACTERS = 6;
const measuringContext = document.createElement("canvas").getContext("2d");

/** Split escaped `text` into characters. An HTML entity counts as one. */
const splitCharacters = (text) => text.match(/&#?\w+;|[^]/gu) ?? [];

/** Return the width in pixels of HTML-escaped `text` at `fontSize` in the font of `theme`. */
export function measureText(text, fontSize, theme) {
  measuringContext.font = `500 ${fontSize}px ${theme.font}`;
  return measuringContext.measureText(text.replace(/&#?\w+;/g, "%")).width;
}

/**
 * Return the longest truncation of `text` that satisfies the predicate `doesFit`. `tailFraction`
 * of the retained characters come from the end, because long names often differ only there.
 */
export function truncateText(text, doesFit, tailFraction = 1 / 3) {
  const characters = splitCharacters(text);
  let truncated = text;
  for (let count = characters.length - 2; count >= MIN_CHARACTERS && !doesFit(truncated); count--) {
    const tailCount = Math.floor(count * tailFraction);
    const head = characters.slice(0, count - tailCount).join("");
    const tail = characters.slice(characters.length - tailCount).join("");
    truncated = `${head}…${tail}`.replace(/….*…/u, "…");
  }
  return truncated;
}

/** Truncate `labels` in the middle or, if that keeps more of them distinct, at either end. */
function truncateDistinctly(labels, doesFit) {
  const candidates = [1 / 3, 1, 0].map((tailFraction) =>
    labels.map((label) => truncateText(label, doesFit, tailFraction)),
  );
  return candidates.reduce((best, next) => (new Set(next).size > new Set(best).size ? next : best));
}

function wrapText(text, doesFit) {
  const lines = [""];
  for (const word of text.split(/(?<=[ _=]|\D-)/)) {
    if (lines.at(-1) && !doesFit((lines.at(-1) + word).trimEnd())) lines.push("");
    lines[lines.length - 1] += word;
  }
  return lines.map((line) => line.trimEnd());
}

function canWrapText(text, maxLines, doesFit) {
  const lines = wrapText(text, doesFit);
  return lines.length <= maxLines && lines.every(doesFit);
}

/** Wrap and truncate the axis titles and tick labels of the Plotly `layout` in place, to `size`. */
export function fitLabels(layout, size, theme) {
  const { xaxis, yaxis, margin, font } = layout;
  const measureLabel = (text) => measureText(text, font.size, theme);
  const createWidthTest = (maxWidth) => (text) => measureLabel(text) <= maxWidth;
  const plotHeight = size.height - margin.t - margin.b;
  let leftMargin = margin.l;
  if (yaxis.automargin) {
    const doesFit = createWidthTest(MAX_Y_LABEL_FRACTION * size.width);
    const maxLines = plotHeight / yaxis.ticktext.length >= TWO_LINE_HEIGHT_EM * font.size ? 2 : 1;
    const labels = truncateDistinctly(yaxis.ticktext, (text) =>
      canWrapText(text, maxLines, doesFit),
    );
    const wrappedLabels = labels.map((label) => wrapText(label, doesFit));
    leftMargin = Math.max(leftMargin, ...wrappedLabels.flat().map(measureLabel));
    yaxis.ticktext = wrappedLabels.map((lines) => lines.join("<br>"));
  }
  const plotWidth = size.width - leftMargin - margin.r;
  if (xaxis.automargin) {
    // Plotly rotates labels that do not fit side by side.
    const labels = xaxis.ticktext;
    const doesFit = createWidthTest(plotWidth / labels.length - 4);
    xaxis.ticktext = labels.every((label) => canWrapText(label, 3, doesFit))
      ? labels.map((label) => wrapText(label, doesFit).join("<br>"))
      : truncateDistinctly(labels, createWidthTest(MAX_ROTATED_WIDTH_EM * font.size));
  }
  xaxis.title.text = truncateText(xaxis.title.text, createWidthTest(plotWidth + 2 * margin.r));
  yaxis.title.text = truncateText(yaxis.title.text, createWidthTest(plotHeight + 2 * margin.t));
}
