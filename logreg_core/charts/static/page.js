// The entry point of a standalone page that export/page.py has written.

import { createHtml } from "./dom.js";
import { decompressText } from "./loading.js";

/**
 * Mount each of `components` ({script, data}) in its placeholder element. `compressedPlotly` is
 * the embedded plotly.js, or null if the page loads it from a file.
 */
export async function mountComponents(components, compressedPlotly) {
  if (compressedPlotly)
    document.head.append(createHtml("script", {}, await decompressText(compressedPlotly)));
  const placeholders = document.querySelectorAll(".lab-placeholder");
  if (!window.Plotly) {
    placeholders[0].append(
      "The charts could not be loaded: plotly.min.js must stand beside this page.",
    );
    return;
  }
  const mountComponent = async ({ script, data }, i) =>
    (await import(script)).mount(placeholders[i], window.Plotly, data);
  const views = await Promise.all(components.map(mountComponent));
  // An embedding page resizes its iframe to this height, which avoids a second scroll bar.
  const postHeight = () => parent.postMessage({ labHeight: document.body.offsetHeight }, "*");
  new ResizeObserver(postHeight).observe(document.body);
  const redrawViews = () => views.forEach((view) => view.draw());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redrawViews);
  // Charts do not resize for printing, so they are redrawn at the print size beforehand.
  for (const type of ["beforeprint", "afterprint"]) {
    addEventListener(type, () => {
      document.documentElement.classList.toggle("lab-printing", type === "beforeprint");
      redrawViews();
    });
  }
}
