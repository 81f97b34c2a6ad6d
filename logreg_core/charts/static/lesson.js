// A lesson: its text, prediction question and goal beside its controls and boards. The app and the
// static site mount it. lessons/state.py builds its data, and the snapshots hold its numbers.

import { Board } from "./board.js";
import { createButton, createHoverHandlers, createHtml, setAttributes, setText } from "./dom.js";
import { SettingButtons, SettingSlider } from "./setting.js";

const SECTION_NAMES = ["text", "question", "answer", "then", "goal"];
// A link to one of these fragments, such as "#recall", highlights its confusion-matrix cells.
const TERM_HIGHLIGHTS = {
  tp: { numerator: ["tp"], denominator: ["tp"] },
  fp: { numerator: ["fp"], denominator: ["fp"] },
  fn: { numerator: ["fn"], denominator: ["fn"] },
  tn: { numerator: ["tn"], denominator: ["tn"] },
  precision: { numerator: ["tp"], denominator: ["tp", "fp"] },
  recall: { numerator: ["tp"], denominator: ["tp", "fn"] },
};

/** Set the HTML of `node` and return whether it changed. Python escapes user text in `markup`. */
function setMarkup(node, markup = "") {
  if (node.markup === markup) return false;
  node.innerHTML = node.markup = markup;
  return true;
}

/** Shows the `question` element, and reveals `answer` after it calls `onSubmit(prediction)`. */
class PredictionForm {
  constructor(question, answer, onSubmit) {
    Object.assign(this, { answer, onSubmit });
    this.form = createHtml("form", { class: "lab-prediction-form" });
    this.feedback = createHtml("p", { class: "lab-prediction-feedback" });
    this.result = createHtml("div", { "aria-live": "polite" });
    this.node = createHtml(
      "section",
      { class: "lab-prediction", "aria-label": "Predict" },
      createHtml("h2", {}, "Predict, then try it"),
      question,
      this.form,
      this.result,
    );
  }

  update(lesson, prediction = "") {
    if (lesson.name !== this.lesson?.name || (this.prediction && !prediction))
      this.buildForm(lesson);
    this.showPrediction(prediction);
  }

  buildForm(lesson) {
    this.lesson = lesson;
    const submitPrediction = (prediction) => {
      this.showPrediction(prediction);
      this.onSubmit(prediction);
      setAttributes(this.feedback, { tabindex: -1 }).focus({ preventScroll: true });
    };
    const field = createHtml("input", {
      type: "text",
      required: "",
      pattern: ".*\\S.*",
      maxlength: 200,
      "aria-label": "Your prediction",
      placeholder: "Your prediction",
    });
    const inputs = lesson.choices.length
      ? lesson.choices.map((choice) => createButton(choice, "", () => submitPrediction(choice)))
      : [field, createHtml("button", { class: "lab-button" }, "Show the answer")];
    this.form.replaceChildren(...inputs);
    this.form.onsubmit = (event) => {
      event.preventDefault();
      submitPrediction(field.value.trim());
    };
  }

  showPrediction(prediction) {
    if (prediction === this.prediction) return;
    this.prediction = prediction;
    const { correct } = this.lesson;
    const grade = !correct
      ? ""
      : prediction === correct
        ? " That is right."
        : ` It is “${correct}”.`;
    setText(this.feedback, `You said “${prediction}”.${grade}`);
    this.form.hidden = Boolean(prediction);
    this.result.replaceChildren(...(prediction ? [this.feedback, this.answer] : []));
  }
}

/** A lesson, appended to `parent`. `host` is as for `Board`, with both callbacks required. */
export class LessonView {
  constructor(parent, Plotly, host) {
    Object.assign(this, { Plotly, host, boards: [], controls: new Map(), lastEventId: 0 });
    const createSection = (name) => createHtml("div", { class: "lab-prose", "data-part": name });
    const createArea = (name, ...children) =>
      createHtml("div", { class: `lab-lesson-${name}` }, ...children);
    this.sections = Object.fromEntries(SECTION_NAMES.map((name) => [name, createSection(name)]));
    const { text, question, answer, then, goal } = this.sections;
    this.title = createHtml("h1", { tabindex: -1 });
    this.predictionForm = new PredictionForm(question, answer, (value) =>
      this.sendEvent({ kind: "setting", name: "predicted", value }),
    );
    this.goalStatus = createHtml("strong", { role: "status", "data-metric": "goal" });
    this.goal = createHtml("div", { class: "lab-goal" }, this.goalStatus, goal);
    this.nextButton = createButton("Next lesson", "", () =>
      this.sendEvent({ kind: "lesson", name: this.nextLesson }),
    );
    this.nextButton.classList.add("lab-next");
    const resetButton = createButton("Reset", "Go back to how the lesson opens.", () =>
      this.sendEvent({ kind: "reset" }),
    );
    this.controlsArea = createArea("controls");
    this.warning = createArea("warning");
    this.charts = createArea("charts");
    this.details = createArea("details");
    this.credit = createArea("credit");
    const workspace = createArea(
      "workspace",
      this.goal,
      this.controlsArea,
      this.warning,
      this.charts,
      this.details,
    );
    const grid = createArea(
      "grid",
      createArea("text", this.title, text, this.predictionForm.node),
      setAttributes(workspace, { "data-sticky": "" }),
      createArea("end", then, createArea("actions", this.nextButton, resetButton), this.credit),
    );
    this.node = parent.appendChild(createHtml("div", { class: "lab-lesson" }, grid));
    this.node.addEventListener("lab-snapshot", ({ detail: snapshot }) => {
      if (snapshot?.lesson_text !== undefined) this.renderText(snapshot);
    });
  }

  update(data) {
    const { lesson, controls, boards, is_preview: isPreview, pause_message: pauseMessage } = data;
    const { acknowledged_id: acknowledgedId, is_presenting: isPresenting } = data;
    if (!isPreview) this.applyPageState(data);
    if (boards) {
      if (!isPreview && !this.hasPendingEvent(acknowledgedId)) {
        for (const spec of controls) this.getOrCreateControl(spec).setSpec(spec);
      }
      this.renderText(data.text_values);
      setMarkup(this.details, data.details);
      // The warning keeps its height once it has appeared, so the charts do not jump during a drag.
      if (setMarkup(this.warning, data.warning))
        this.warning.style.minHeight = `${this.warning.offsetHeight}px`;
      for (const board of this.boards.splice(boards.length)) board.remove();
      boards.forEach((boardData, i) => {
        this.boards[i] ??= new Board(this.charts, this.Plotly, this.host);
        this.boards[i].update({
          ...boardData,
          event_context: this.eventContext,
          acknowledged_id: acknowledgedId,
          is_presenting: isPresenting,
        });
      });
    }
    if (pauseMessage)
      for (const board of this.boards) board.update({ pause_message: pauseMessage });
    this.node.classList.toggle("lab-lesson-paused", Boolean(pauseMessage));
    this.lessonName = lesson?.name ?? this.lessonName;
  }

  applyPageState({
    lesson,
    prediction,
    event_context: eventContext,
    next_lesson: nextLesson,
    acknowledged_id: acknowledgedId,
    is_presenting: isPresenting = false,
  }) {
    Object.assign(this, { eventContext, nextLesson });
    this.node.classList.toggle("lab-large", isPresenting);
    this.nextButton.hidden = !nextLesson;
    if (lesson.name !== this.lessonName) this.openLesson(lesson);
    if (!this.hasPendingEvent(acknowledgedId)) this.predictionForm.update(lesson, prediction);
  }

  openLesson({ title, credit }) {
    this.removeBoardsAndControls();
    this.warning.style.minHeight = 0;
    setText(this.title, title);
    setMarkup(this.credit, credit);
    if (!this.lessonName) return;
    this.host.scrollContainer?.scrollTo(0, 0);
    if (document.activeElement === this.nextButton) this.title.focus({ preventScroll: true });
  }

  getOrCreateControl({ name, choice }) {
    if (!this.controls.has(name)) {
      const createEvent = (value) => ({ kind: "setting", name, value });
      const control = new (choice ? SettingButtons : SettingSlider)(this.controlsArea, {
        onInput: (value) =>
          this.host.requestPreview({ ...createEvent(value), ...this.eventContext }),
        onCommit: (value) => this.sendEvent(createEvent(value)),
      });
      this.controls.set(name, control);
    }
    return this.controls.get(name);
  }

  sendEvent(event) {
    this.lastEventId = this.host.sendEvent({ ...event, ...this.eventContext });
  }

  hasPendingEvent(acknowledgedId) {
    return acknowledgedId < this.lastEventId;
  }

  showNotice(message) {
    for (const board of this.boards) board.showNotice(message);
  }

  /** Fill the text sections, their slots and the goal from the `lesson_*` keys of `values`. */
  renderText(values) {
    for (const [name, section] of Object.entries(this.sections)) {
      if (setMarkup(section, values[`lesson_${name}`])) {
        section.slots = [...section.querySelectorAll("[data-slot]")];
        this.bindLinks(section);
      }
      for (const slot of section.slots)
        setText(slot, values[`lesson_${name}_values`][slot.dataset.slot]);
    }
    this.goal.hidden = !values.lesson_goal;
    this.goal.classList.toggle("lab-reached", values.lesson_reached);
    setText(this.goalStatus, values.lesson_reached ? "Reached" : "Goal");
  }

  /** Turn the links in `section` to TERM_HIGHLIGHTS into hover targets. Open others in a tab. */
  bindLinks(section) {
    const setHighlight = (highlight) => this.boards[0]?.setHighlight(highlight);
    const onclick = () =>
      this.charts.querySelector("[data-panel=matrix]")?.scrollIntoView({ block: "nearest" });
    for (const link of section.querySelectorAll("a")) {
      const highlight = TERM_HIGHLIGHTS[link.getAttribute("href").slice(1)];
      if (highlight) {
        const handlers = { onclick, ...createHoverHandlers(setHighlight, highlight) };
        link.replaceWith(
          createHtml("span", { class: "lab-term", tabindex: 0, ...handlers }, ...link.childNodes),
        );
      } else {
        setAttributes(link, { target: "_blank", rel: "noopener" });
      }
    }
  }

  draw() {
    for (const board of this.boards) board.draw();
  }

  removeBoardsAndControls() {
    for (const child of [...this.boards.splice(0), ...this.controls.values()]) child.remove();
    this.controls.clear();
  }

  remove() {
    this.removeBoardsAndControls();
    this.node.remove();
  }
}
