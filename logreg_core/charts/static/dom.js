// DOM helpers. Strings are always inserted as text, never parsed as markup.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

/** Set `attributes` on `node` and return `node`. Names that start with "on" are event handlers. */
export function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    // Setting an unchanged value would still make the browser lay out SVG text in every frame.
    else if (node.getAttribute(name) !== String(value)) node.setAttribute(name, value);
  }
  return node;
}

/** Set the text content of `node`, unless it already equals `text`. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Return a new HTML element `tag` with `attributes` and `children` (nodes or strings). */
export function createHtml(tag, attributes = {}, ...children) {
  const node = setAttributes(document.createElement(tag), attributes);
  node.append(...children);
  return node;
}

/** Return a new SVG element `tag` with `attributes` and `children` (nodes or strings). */
export function createSvg(tag, attributes = {}, ...children) {
  const node = setAttributes(document.createElementNS(SVG_NAMESPACE, tag), attributes);
  node.append(...children);
  return node;
}

/** Return a new button with the text `label`, the tooltip `title` and the handler `onclick`. */
export const createButton = (label, title, onclick) =>
  createHtml("button", { type: "button", class: "lab-button", title, onclick }, label);

/** Return a random element ID that starts with `prefix`, for SVG `url(#id)` references. */
export const createId = (prefix) => `${prefix}-${Math.random().toString(36).slice(2)}`;

/** Return attributes that call `callback(value)` on hover or focus, and `callback(null)` after. */
export function createHoverHandlers(callback, value) {
  const onEnter = () => callback(value);
  const onLeave = () => callback(null);
  return { onpointerenter: onEnter, onpointerleave: onLeave, onfocus: onEnter, onblur: onLeave };
}

/**
 * Capture the pointer of `downEvent` on `node`, and call `onMove(event)` for each move and
 * `onEnd(isCancelled)` once. Return a function that ends the drag early.
 */
export function trackPointer(node, downEvent, onMove, onEnd) {
  const endDrag = (event) => {
    setAttributes(node, { onpointermove: null, onpointerup: null, onpointercancel: null });
    onEnd(event?.type === "pointercancel");
  };
  node.setPointerCapture(downEvent.pointerId);
  setAttributes(node, { onpointermove: onMove, onpointerup: endDrag, onpointercancel: endDrag });
  return endDrag;
}

/** Return `value` limited to the interval [`min`, `max`]. */
export const clamp = (value, min, max) => Math.max(min, Math.min(max, value));
