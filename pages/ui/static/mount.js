// The Streamlit component for a board, a lesson or a group of controls. It loads live.js.

const viewPromises = new WeakMap();

function showLoadError(parent, data) {
  const textContent =
    `The ${data.settings ? "controls" : "charts"} could not be loaded. Reload the page; ` +
    "if this stays, a proxy may be keeping the app's “lab/” addresses from the browser.";
  parent.replaceChildren(
    Object.assign(document.createElement("p"), {
      className: "lab-load-error",
      role: "alert",
      textContent,
    }),
  );
}

async function mountView(parent, data) {
  if (data.settings) parent.style.setProperty("--control-count", data.settings.length);
  // Streamlit's own scripts also resolve against the URL at load time, as `location` changes.
  const baseUrl = performance.getEntriesByType("navigation")[0]?.name ?? location.href;
  try {
    const { mount } = await import(new URL(`${data.assets}/live.js`, baseUrl));
    return await mount(parent, data);
  } catch {
    showLoadError(parent, data);
  }
}

/**
 * Render `data` in `parentElement`, and return the cleanup function.
 * Streamlit calls this again whenever the data or the theme changes.
 */
export default function renderComponent({ data, parentElement }) {
  if (!viewPromises.has(parentElement))
    viewPromises.set(parentElement, mountView(parentElement, data));
  const viewPromise = viewPromises.get(parentElement);
  viewPromise.then((view) => view?.update(data));
  return () => {
    viewPromises.delete(parentElement);
    viewPromise.then((view) => view?.remove());
  };
}
