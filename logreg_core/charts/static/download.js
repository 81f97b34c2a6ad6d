// Downloads a panel as one image: its title, legend, Plotly figure and SVG layers.

import { createHtml, createSvg, setAttributes } from "./dom.js";

const PNG_SCALE = 3;
const URL_LIFETIME_MS = 60_000;

async function renderSvg(panel) {
  const { theme, Plotly, control } = panel.board;
  const { clientWidth: width, clientHeight: height } = panel.chartArea;
  const plotSource = await Plotly.toImage(panel.plot, {
    format: "svg",
    width,
    height,
    imageDataOnly: true,
  });
  const plot = new DOMParser().parseFromString(plotSource, "image/svg+xml").documentElement;
  const createText = (text, x, y, fontSize, fontWeight = 400) =>
    createSvg(
      "text",
      {
        x,
        y,
        fill: theme.foreground,
        "font-size": fontSize * theme.zoom,
        "font-weight": fontWeight,
      },
      text,
    );
  const legendBox = panel.legend.getBoundingClientRect();
  const plotTop = 44 * theme.zoom + legendBox.height;
  const legendNodes = [...panel.legend.children].flatMap((entry) => {
    const box = entry.firstChild.getBoundingClientRect();
    const [x, y] = [box.left - legendBox.left, box.top - legendBox.bottom + plotTop];
    return [
      setAttributes(entry.firstChild.cloneNode(true), {
        x,
        y,
        width: box.width,
        height: box.height,
      }),
      createText(entry.textContent, x + box.width + 3, y + 0.8 * box.height, 11),
    ];
  });
  const caption = [panel.spec.note, panel.spec.snapshot ? "" : control?.caption]
    .filter(Boolean)
    .join(" · ");
  const captionSize = Math.min(11, (2 * width) / theme.zoom / (caption.length + 4));
  const root = createSvg(
    "svg",
    { width, height: height + plotTop + 6, "font-family": theme.font },
    createSvg("rect", { width: "100%", height: "100%", fill: theme.background }),
    createText(panel.spec.title, 10, 20 * theme.zoom, 14, 600),
    createText(caption, 10, 36 * theme.zoom, captionSize),
    ...legendNodes,
    setAttributes(plot, { y: plotTop }),
    ...[panel.underlay, panel.overlay].map((layer) =>
      setAttributes(layer.cloneNode(true), { y: plotTop, width, height }),
    ),
  );
  return new Blob([new XMLSerializer().serializeToString(root)], { type: "image/svg+xml" });
}

async function convertToPng(svgBlob) {
  const image = createHtml("img", { src: URL.createObjectURL(svgBlob) });
  await image.decode();
  const canvas = createHtml("canvas", {
    width: image.width * PNG_SCALE,
    height: image.height * PNG_SCALE,
  });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

/** Download `panel`, as currently rendered, in the `format` "png" or "svg". */
export async function downloadImage(panel, format) {
  const svgBlob = await renderSvg(panel);
  const href = URL.createObjectURL(format === "png" ? await convertToPng(svgBlob) : svgBlob);
  createHtml("a", { href, download: `${panel.spec.name}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFETIME_MS);
}
