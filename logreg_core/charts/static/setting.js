// Controls for one setting, in lessons and the sidebar. charts/setting_controls.py builds the specs.

import { createButton, createHtml, setAttributes, setText } from "./dom.js";
import { SliderDrag, ValueField } from "./inputs.js";

/**
 * A slider with a text field for the exact value, appended to `parent`. It calls `onInput(value)`
 * at each step of a drag, and `onCommit(value)` once at its end.
 */
export class SettingSlider {
  constructor(parent, { onInput, onCommit }) {
    Object.assign(this, { onInput, onCommit });
    this.range = createHtml("input", { type: "range", min: 0, step: 1 });
    this.drag = new SliderDrag(this.range, {
      onInput: () => this.changeValue(this.spec.values[this.range.valueAsNumber]),
      onRelease: () => this.commitValue(),
    });
    this.field = new ValueField({
      onCommit: (value) => {
        this.changeValue(
          this.spec.snaps ? this.spec.values[this.findNearestPosition(value)] : value,
        );
        this.commitValue();
      },
      onKeyDown: (event) => this.drag.handleFieldKey(event),
    });
    this.label = createHtml("span", { class: "lab-setting-label" });
    this.node = parent.appendChild(
      createHtml("div", { class: "lab-setting" }, this.label, this.range, this.field.node),
    );
  }

  /** Apply `spec`, unless a drag has changed the value and not yet committed it. */
  setSpec(spec) {
    if (this.isDirty) return;
    this.spec = spec;
    const { name, label, help, values, disabled = false } = spec;
    setAttributes(this.node, { "data-setting": name, title: help });
    setText(this.label, label);
    setAttributes(this.range, {
      max: values.length - 1,
      "aria-label": label,
      "aria-description": help,
    });
    setAttributes(this.field.node, {
      "aria-label": `Exact value of ${label}`,
      inputmode: values[0] === null ? "text" : "decimal",
    });
    this.range.disabled = this.field.node.disabled = disabled;
    this.showValue(spec.value);
  }

  showValue(value) {
    const position = this.findNearestPosition(value);
    const text = this.field.showValue(this.spec, value);
    const fraction = position / Math.max(1, this.spec.values.length - 1);
    this.value = value;
    this.range.value = position;
    setAttributes(this.range, { "aria-valuetext": text, style: `--fill-fraction: ${fraction}` });
  }

  findNearestPosition(value) {
    const distances = this.spec.values.map((step) =>
      step === value ? -1 : step === null ? Infinity : Math.abs(step - value),
    );
    return distances.indexOf(Math.min(...distances));
  }

  changeValue(value) {
    this.field.setEditing(false);
    const isUnchanged = value === this.value;
    this.showValue(value);
    if (isUnchanged) return;
    this.isDirty = true;
    this.onInput(value);
  }

  commitValue() {
    if (!this.isDirty) return;
    this.isDirty = false;
    this.onCommit(this.value);
  }

  remove() {
    this.drag.release();
    this.node.remove();
  }
}

/** One toggle button for each value, appended to `parent`. A click calls `onCommit(value)`. */
export class SettingButtons {
  constructor(parent, { onCommit }) {
    this.onCommit = onCommit;
    this.label = createHtml("span", { class: "lab-setting-label" });
    this.group = createHtml("div", { role: "group" });
    this.node = parent.appendChild(
      createHtml("div", { class: "lab-choice" }, this.label, this.group),
    );
  }

  setSpec({ name, label, help, values: options, labels, value, disabled = false }) {
    setAttributes(this.node, { "data-setting": name, title: help });
    setText(this.label, label);
    setAttributes(this.group, { "aria-label": label });
    const buttons = this.group.children;
    const showValue = (selected) =>
      options.forEach((option, i) =>
        setAttributes(buttons[i], { "aria-pressed": option === selected }),
      );
    const createOption = (option, i) =>
      createButton(labels[i], "", () => {
        showValue(option);
        this.onCommit(option);
      });
    if (!buttons.length) this.group.append(...options.map(createOption));
    for (const button of buttons) button.disabled = disabled;
    showValue(value);
  }

  remove() {
    this.node.remove();
  }
}
