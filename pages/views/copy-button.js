// The Streamlit component for a button that copies a table as HTML, which word processors paste.

const BUTTON_LABEL = "Copy the table";

/** Copy the contents of `element` as HTML and as plain text. Return whether that succeeded. */
function copyToClipboard(element) {
  const clone = element.cloneNode(true);
  for (const table of clone.querySelectorAll("table")) table.setAttribute("border", 1);
  const handleCopy = (event) => {
    event.clipboardData.setData("text/html", clone.innerHTML);
    event.clipboardData.setData("text/plain", element.innerText);
    event.preventDefault();
  };
  // Unlike navigator.clipboard, this also works when the app is served over plain HTTP.
  document.addEventListener("copy", handleCopy, { once: true });
  return document.execCommand("copy");
}

/** Render a button that copies the odds table and its note in `data.container_selector`. */
export default function renderComponent({ data, parentElement }) {
  const button = Object.assign(document.createElement("button"), {
    type: "button",
    className: "lab-button",
    textContent: BUTTON_LABEL,
    title: "With its method, to paste into a word processor.",
    onclick() {
      const content = document.querySelector(`${data.container_selector} .lab-odds`).parentElement;
      button.textContent = copyToClipboard(content) ? "Copied" : "Select the table to copy it";
    },
    onblur: () => (button.textContent = BUTTON_LABEL),
  });
  parentElement.querySelector("button")?.remove();
  parentElement.append(button);
}
