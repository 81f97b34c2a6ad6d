// Input handling that the controls share: slider drags, and text fields for exact numbers.

import { createHtml, setAttributes } from "./dom.js";

const KEY_DEBOUNCE_MS = 400;
const SHIFT_STEP_COUNT = 10;
const VERTICAL_KEY_DIRECTIONS = { ArrowDown: -1, ArrowUp: 1 };
const KEY_DIRECTIONS = { ...VERTICAL_KEY_DIRECTIONS, ArrowLeft: -1, ArrowRight: 1 };

/**
 * Return the number in `text`, such as "0.3", "0,3", "30%" or "−0.3", or else NaN.
 * With `allowThousands`, the comma in "1,200" is a thousands separator.
 */
export function parseNumber(text, allowThousands) {
  let normalized = text.replace(/\s/g, "").replaceAll("−", "-");
  if (allowThousands && /^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(normalized))
    normalized = normalized.replaceAll(",", "");
  const [, digits, percent] =
    normalized.replace(",", ".").match(/^([-+]?[\d.]+(?:e[-+]?\d+)?)(%?)$/i) ?? [];
  return percent ? Number((digits / 100).toPrecision(15)) : Number(digits);
}

/**
 * Tracks drags of the range input `range`: `onInput()` at each change, and `onRelease()` at the
 * end. Key presses in quick succession count as one drag.
 */
export class SliderDrag {
  constructor(range, { onInput, onRelease }) {
    Object.assign(this, { range, onInput, onRelease, isPressed: false });
    setAttributes(range, {
      oninput: onInput,
      onchange: () => this.isPressed || onRelease(),
      onpointerdown: () => {
        this.press();
        // Safari does not focus a range input on a click, and blurs it first.
        setTimeout(() => range.focus({ preventScroll: true }));
      },
      onpointerup: () => this.release(),
      onpointercancel: () => this.release(),
      onkeydown: (event) => {
        this.press();
        const direction = KEY_DIRECTIONS[event.key];
        if (!event.shiftKey || !direction) return;
        event.preventDefault();
        range.stepUp(SHIFT_STEP_COUNT * direction);
        onInput();
      },
      onkeyup: () => this.scheduleRelease(),
      onblur: () => this.release(),
    });
  }

  /** Step the slider if `event`, from the text field beside it, is the Up or Down key. */
  handleFieldKey(event) {
    const direction = VERTICAL_KEY_DIRECTIONS[event.key];
    if (!direction) return;
    event.preventDefault();
    this.range.stepUp(direction);
    this.onInput();
    this.scheduleRelease();
  }

  press() {
    this.cancelScheduledRelease();
    this.isPressed = this.range.toggleAttribute("data-slider-active", true);
  }

  release() {
    this.cancelScheduledRelease();
    this.isPressed = this.range.toggleAttribute("data-slider-active", false);
    this.onRelease();
  }

  scheduleRelease() {
    this.cancelScheduledRelease();
    this.releaseTimeoutId = setTimeout(() => this.release(), KEY_DEBOUNCE_MS);
  }

  cancelScheduledRelease() {
    clearTimeout(this.releaseTimeoutId);
  }
}

/** A counter's value, such as a seed, is an identifier, so it has no thousands separators. */
const formatValue = ({ kind, percent }, value) =>
  value.toLocaleString("en", {
    maximumSignificantDigits: 12,
    style: percent ? "percent" : "decimal",
    useGrouping: kind !== "counter",
  });

/**
 * A text field for a setting's exact value. `onCommit(value)` receives only valid values, and
 * `onKeyDown(event)` receives every key.
 */
export class ValueField {
  constructor({ onCommit, onKeyDown }) {
    Object.assign(this, { onCommit, onKeyDown });
    this.node = createHtml("input", {
      type: "text",
      autocomplete: "off",
      spellcheck: false,
      oninput: () => this.setEditing(true),
      onfocus: () => this.node.select(),
      onblur: () => this.commitEdit(),
      onkeydown: (event) => this.handleKey(event),
    });
  }

  /** Show `value` of the setting `spec`, unless the user is editing. Return its formatted text. */
  showValue(spec, value) {
    const text = spec.labels[spec.values.indexOf(value)] ?? formatValue(spec, value);
    Object.assign(this, { spec, value });
    if (!this.isEditing && this.node.value !== text) this.node.value = text;
    return text;
  }

  setEditing(isEditing) {
    this.isEditing = isEditing;
    this.node.setCustomValidity("");
  }

  handleKey(event) {
    if (event.key === "Enter") this.commitEdit({ reportInvalid: true });
    if (event.key === "Escape" && this.isEditing) {
      event.preventDefault();
      this.discardEdit();
    }
    this.onKeyDown(event);
  }

  /** Return the typed value, or undefined if it is invalid for the setting. */
  parseValue() {
    const {
      values,
      labels,
      percent,
      is_integer: isInteger,
      low,
      excludes_low: excludesLow,
      high,
    } = this.spec;
    const text = this.node.value.trim().toLowerCase();
    if (labels.includes(text)) return values[labels.indexOf(text)];
    if (!text && values[0] === null) return null;
    const value = parseNumber(percent && !text.endsWith("%") ? `${text}%` : text, isInteger);
    const isInRange = (excludesLow ? value > low : value >= low) && value <= high;
    return isInRange && (!isInteger || Number.isInteger(value)) ? value : undefined;
  }

  /** Commit the typed value. An invalid one is discarded or, with `reportInvalid`, reported. */
  commitEdit({ reportInvalid = false } = {}) {
    if (!this.isEditing) return;
    const value = this.parseValue();
    if (value === undefined && reportInvalid) return this.showValidationError();
    this.discardEdit();
    if (value !== undefined) this.onCommit(value);
  }

  discardEdit() {
    this.setEditing(false);
    this.showValue(this.spec, this.value);
  }

  showValidationError() {
    const { spec } = this;
    const [low, high] = [formatValue(spec, spec.low), formatValue(spec, spec.high)];
    const range = spec.excludes_low ? `above ${low}, up to ${high}` : `from ${low} to ${high}`;
    const nullOption = spec.values[0] === null ? `, or “${spec.labels[0]}”` : "";
    this.node.setCustomValidity(
      `Type a ${spec.is_integer ? "whole " : ""}number ${range}${nullOption}.`,
    );
    this.node.reportValidity();
  }
}
