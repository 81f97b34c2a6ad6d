// The metric tiles and table above a threshold board. `data-metric` names a snapshot key.

import { createHoverHandlers, createHtml, setAttributes } from "./dom.js";

/** Return the tile for one metric. Hover or focus passes its matrix cells to `setHighlight`. */
export function createTile(spec, setHighlight) {
  const { name, label, help, highlight, detail = `${name}_detail` } = spec;
  const tile = createHtml(
    "div",
    { class: "lab-tile", title: help, "data-tile": name },
    createHtml("span", { class: "lab-tile-label" }, label),
    createHtml("span", { class: "lab-tile-value", "data-metric": name }),
    createHtml("span", { class: "lab-tile-detail", "data-metric": detail }),
  );
  if (highlight)
    setAttributes(tile, { tabindex: 0, ...createHoverHandlers(setHighlight, highlight) });
  return tile;
}

/** Return a table with the column titles `head`, whose `rows` have fixed text and metric cells. */
export function createMetricsTable({ head, rows }) {
  const createHeaderCell = (text) => createHtml("th", { title: text }, text);
  const createMetricCell = (name) =>
    createHtml(
      "td",
      {},
      createHtml("strong", { "data-metric": name }),
      " ",
      createHtml("span", { class: "lab-muted", "data-metric": `${name}_detail` }),
    );
  const createRow = ({ texts: [title, ...texts], metric_names: metricNames }) =>
    createHtml(
      "tr",
      {},
      createHeaderCell(title),
      ...texts.map((text) => createHtml("td", {}, text)),
      ...metricNames.map(createMetricCell),
    );
  const table = createHtml(
    "table",
    {},
    createHtml("thead", {}, createHtml("tr", {}, ...head.map(createHeaderCell))),
    createHtml("tbody", {}, ...rows.map(createRow)),
  );
  return createHtml("div", { class: "lab-table lab-metrics-table", tabindex: 0 }, table);
}
