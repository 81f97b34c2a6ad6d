// The sidebar's custom controls, several in each component. charts/setting_controls.py builds their specs.

import { clamp, createButton, createHtml, setAttributes, setText } from "./dom.js";
import { ValueField } from "./inputs.js";
import { SettingSlider } from "./setting.js";

/** A labeled `input`, appended to `parent`. Subclasses call `onCommit(value)` at each change. */
class Control {
  constructor(parent, input, ...buttons) {
    this.input = input;
    this.label = createHtml("span", { class: "lab-setting-label" });
    this.node = parent.appendChild(
      createHtml(buttons.length ? "div" : "label", {}, this.label, input, ...buttons),
    );
  }

  setSpec(spec) {
    this.spec = spec;
    const { kind, name, label, help, disabled = false } = spec;
    setAttributes(this.node, {
      class: `lab-setting lab-${kind}`,
      "data-setting": name,
      title: help,
    });
    setAttributes(this.input, { "aria-label": label, "aria-description": help });
    this.input.disabled = disabled;
    setText(this.label, label);
    this.showValue(spec.value);
  }

  remove() {
    this.node.remove();
  }
}

class Menu extends Control {
  constructor(parent, { onCommit }) {
    const onchange = () => onCommit(this.spec.values[this.input.selectedIndex]);
    super(parent, createHtml("select", { onchange }));
  }

  showValue(value) {
    const { values, labels, disabled_label: disabledLabel } = this.spec;
    const cacheKey = JSON.stringify([labels, disabledLabel]);
    if (cacheKey !== this.optionsCacheKey) {
      const options = labels.map((label) => new Option(label));
      if (disabledLabel) options.push(setAttributes(new Option(disabledLabel), { disabled: "" }));
      // In a customizable select, this button is the closed state, and can truncate a long label.
      this.input.replaceChildren(
        createHtml("button", {}, createHtml("selectedcontent")),
        ...options,
      );
      this.optionsCacheKey = cacheKey;
    }
    // Assigning the same index would move the active option of an open list.
    const index = values.indexOf(value);
    if (this.input.selectedIndex !== index) this.input.selectedIndex = index;
  }
}

class Switch extends Control {
  constructor(parent, { onCommit }) {
    const onchange = () => onCommit(this.input.checked);
    super(parent, createHtml("input", { type: "checkbox", role: "switch", onchange }));
  }

  showValue(value) {
    this.input.checked = value;
  }
}

class Counter extends Control {
  constructor(parent, { onCommit }) {
    const field = new ValueField({
      onCommit: (value) => this.changeValue(value),
      onKeyDown: (event) => {
        const delta = { ArrowDown: -1, ArrowUp: 1 }[event.key];
        if (!delta) return;
        event.preventDefault();
        if (!event.repeat) this.stepValue(delta); // key repeat would flood the undo history
      },
    });
    const createStepButton = (text, title, delta) =>
      setAttributes(
        createButton(text, title, () => this.stepValue(delta)),
        { tabindex: -1 },
      );
    const buttons = [createStepButton("−", "Previous", -1), createStepButton("+", "Next", 1)];
    super(
      parent,
      setAttributes(field.node, { role: "spinbutton", inputmode: "numeric" }),
      ...buttons,
    );
    Object.assign(this, { field, buttons, onCommit });
  }

  showValue(value) {
    const { label, low, high } = this.spec;
    this.value = value;
    this.field.showValue(this.spec, value);
    setAttributes(this.input, {
      "aria-valuenow": value,
      "aria-valuemin": low,
      "aria-valuemax": high,
    });
    this.buttons.forEach((button, i) => {
      setAttributes(button, { "aria-label": `${button.title} ${label.toLowerCase()}` });
      button.disabled = value === [low, high][i];
    });
  }

  stepValue(delta) {
    this.field.commitEdit();
    this.changeValue(clamp(this.value + delta, this.spec.low, this.spec.high));
  }

  changeValue(value) {
    if (value === this.value) return;
    this.showValue(value);
    this.onCommit(value);
  }
}

const CONTROL_CLASSES = { slider: SettingSlider, menu: Menu, switch: Switch, counter: Counter };

/** A list of controls, appended to `parent`. `host` has the two callbacks of a `Board` host. */
export class ControlGroup {
  constructor(parent, host) {
    Object.assign(this, { host, controls: new Map(), lastEventIds: {} });
    this.node = parent.appendChild(createHtml("div", { class: "lab-controls" }));
  }

  /** Add, update and remove controls. Existing ones are not moved, which would drop their focus. */
  update({ settings: specs, acknowledged_id: acknowledgedId, event_context: eventContext }) {
    this.eventContext = eventContext;
    for (const [name, control] of this.controls) {
      if (specs.some((spec) => spec.name === name)) continue;
      control.remove();
      this.controls.delete(name);
    }
    specs.forEach((spec, index) => {
      const control = this.controls.get(spec.name);
      // Python's value applies only once Python has acknowledged the control's last event.
      const hasPendingEvent = acknowledgedId < this.lastEventIds[spec.name];
      if (!control) this.insertControl(spec, index).setSpec(spec);
      else if (!hasPendingEvent) control.setSpec(spec);
    });
  }

  insertControl({ kind, name }, index) {
    const createEvent = (value) => ({ kind: "setting", name, value, ...this.eventContext });
    const nextSibling = this.node.children[index];
    const control = new CONTROL_CLASSES[kind](this.node, {
      onInput: (value) => this.host.requestPreview(createEvent(value)),
      onCommit: (value) => (this.lastEventIds[name] = this.host.sendEvent(createEvent(value))),
    });
    nextSibling?.before(control.node);
    this.controls.set(name, control);
    return control;
  }

  remove() {
    for (const control of this.controls.values()) control.remove();
    this.node.remove();
  }
}
