// The only script that depends on Streamlit's private DOM, which any release may change.
// tests/browser/test_streamlit_dom.py checks each selector here and in streamlit.css.

const CONNECTION_STATE = "data-test-connection-state";
const SCRIPT_STATE = "data-test-script-state";
const LABEL_DEBOUNCE_MS = 30;

const findAppRoot = () => document.querySelector(`[${CONNECTION_STATE}]`);

function observeAppAttribute(name, callback) {
  new MutationObserver(callback).observe(findAppRoot(), { attributeFilter: [name] });
}

/** Call `callback` whenever the connection to the server is lost or established. */
export const observeConnectionState = (callback) => observeAppAttribute(CONNECTION_STATE, callback);

/** Call `callback` whenever a run of the Python script is requested, starts or ends. */
export const observeScriptState = (callback) => observeAppAttribute(SCRIPT_STATE, callback);

/** Return whether a run of the Python script is requested or in progress. */
export const isScriptRunning = () => findAppRoot().getAttribute(SCRIPT_STATE) !== "notRunning";

/** Return whether the page shows the progress bar of a long computation. */
export const hasProgressBar = () => Boolean(document.querySelector(".st-key-progress .stProgress"));

/** Return whether a dialog, list box or popover is open. */
export const hasOpenPopup = () =>
  Boolean(
    document.querySelector('[role="dialog"], [role="listbox"], [data-testid="stPopoverBody"]'),
  );

/** Return the ancestors of `element` that scroll and hold the page, as a `Board` host has them. */
export function findPageContainers(element) {
  return {
    scrollContainer: element.closest('[data-testid="stMain"]'),
    contentContainer: element.closest('[data-testid="stMainBlockContainer"]'),
  };
}

/**
 * Remove Markdown escapes and word joiners from ARIA labels, now and after every DOM change.
 * Streamlit uses a label's Markdown source as its accessible name, such as "column\_2".
 */
export function startUnescapingLabels() {
  const selector = '[aria-label*="\\\\"]:not(.lab-board *), [aria-label*="\u2060"]';
  const unescapedLabels = new WeakMap();
  let timeoutId = null;
  const unescapeLabels = () => {
    timeoutId = null;
    for (const node of document.querySelectorAll(selector)) {
      const label = node.getAttribute("aria-label");
      if (label === unescapedLabels.get(node)) continue;
      unescapedLabels.set(node, label.replace(/\\([!-/:-@[-`{-~])|\u2060/g, "$1"));
      node.setAttribute("aria-label", unescapedLabels.get(node));
    }
  };
  const observer = new MutationObserver((mutations) => {
    if (timeoutId || mutations.every(({ target }) => target.closest?.(".lab-board, .lab-setting")))
      return;
    timeoutId = setTimeout(unescapeLabels, LABEL_DEBOUNCE_MS);
  });
  observer.observe(document.body, {
    subtree: true,
    childList: true,
    attributeFilter: ["aria-label"],
  });
  unescapeLabels();
}
