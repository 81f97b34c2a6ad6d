// A board: a grid of charts that one control updates together. The app and the exports mount it.

import { createHtml, setText } from "./dom.js";
import { DrawingTools } from "./drawing.js";
import { Panel } from "./panel.js";
import { Player } from "./player.js";
import { ThresholdControl } from "./threshold.js";

const CONTROL_CLASSES = { threshold: ThresholdControl, player: Player };
const BASE_FONT_SIZE = 14;

export class Board {
  /**
   * Append a board to `parent`. `host.sendEvent(event)` sends an event to Python and returns its
   * ID, and `host.requestPreview(event)` reports one during a drag. `host.scrollContainer` and
   * `host.contentContainer` are the elements that scroll and hold the page. All are optional.
   */
  constructor(parent, Plotly, host = {}) {
    Object.assign(this, { Plotly, host, panels: [], lastEventIds: {}, highlight: null });
    this.drawingTools = new DrawingTools(this);
    this.notice = createHtml("p", { class: "lab-notice", role: "status" });
    this.grid = createHtml("div", { class: "lab-grid" }, this.notice);
    this.node = parent.appendChild(
      createHtml("div", { class: "lab-board" }, this.drawingTools.node, this.grid),
    );
    this.resizeObserver = new ResizeObserver(this.scheduleDraw);
    this.resizeObserver.observe(this.node);
    // The content above the board determines how much of the viewport is left for it.
    this.resizeObserver.observe(host.contentContainer ?? document.body);
    window.addEventListener("resize", this.scheduleDraw);
  }

  /** Render `data` from Python. A preview replaces only the scene, and keeps the axis ranges. */
  update(data) {
    // The axes must not change during a stroke, even when the first model arrives.
    if (this.drawingTools.isStrokeActive) {
      this.drawingTools.deferredData = data;
      return;
    }
    const {
      scene,
      current_snapshot: currentSnapshot,
      is_preview: isPreview = false,
      stale_panels: stalePanels = [],
      pause_message: pauseMessage = "",
    } = data;
    this.showNotice(pauseMessage);
    this.node.classList.toggle("lab-paused", Boolean(pauseMessage));
    if (pauseMessage) return;
    if (!isPreview) this.applyPageState(data);
    if (scene !== this.sceneJson || isPreview !== this.isPreview)
      this.setScene(scene, isPreview, stalePanels);
    for (const panel of this.panels) this.drawingTools.attachToPanel(panel);
    this.snapshot = this.control?.selectSnapshot(currentSnapshot && JSON.parse(currentSnapshot));
    this.control?.paint(this.snapshot);
    if (this.draw(isPreview)) this.dispatchSnapshot();
    else this.paint();
  }

  showNotice(message) {
    setText(this.notice, message);
  }

  applyPageState({
    drawing_tools: drawingTools,
    event_context: eventContext,
    acknowledged_id: acknowledgedId = 0,
    is_presenting: isPresenting = false,
  }) {
    Object.assign(this, { eventContext, acknowledgedId });
    this.node.classList.toggle("lab-large", isPresenting);
    this.drawingTools.setSpec(drawingTools);
  }

  /** The boundary chart's [xRange, yRange], which a preview must cover. */
  get boundaryRanges() {
    const axes = this.panels.find(({ spec }) => spec.row_set_id)?.axes;
    return axes && [axes.xRange, axes.yRange];
  }

  /** Replace the scene. The panels named in `stalePanels` keep their figure, dimmed. */
  setScene(sceneJson, isPreview, stalePanels) {
    Object.assign(this, { sceneJson, isPreview });
    this.node.toggleAttribute("data-preview", isPreview);
    this.node.toggleAttribute("data-partial-preview", stalePanels.length > 0);
    this.scene = JSON.parse(sceneJson);
    const { panels, control, row_height: rowHeight } = this.scene;
    if (control?.kind !== this.control?.spec.kind) {
      this.control?.stop();
      this.panelSizes = null;
      this.control = control && new CONTROL_CLASSES[control.kind](this);
      const children = [
        this.control?.header,
        this.drawingTools.node,
        this.grid,
        this.control?.footer,
      ];
      this.node.replaceChildren(...children.filter(Boolean));
    }
    this.control?.setSpec(control);
    for (const panel of this.panels.splice(panels.length)) panel.remove();
    panels.forEach((spec, i) => {
      if (!this.panels[i]) this.grid.append((this.panels[i] = new Panel(this)).node);
      const panel = this.panels[i];
      const isStale = stalePanels.includes(spec.name) && panel.spec?.name === spec.name;
      panel.node.classList.toggle("lab-stale", isStale);
      if (!isStale) panel.setSpec(spec);
    });
    this.node.style.setProperty("--row-height", rowHeight);
    this.node.classList.toggle("lab-fill", this.scene.fill);
    this.drawCacheKey = null;
  }

  scheduleDraw = () => {
    if (!this.scene) return;
    cancelAnimationFrame(this.frameId);
    this.frameId = requestAnimationFrame(() => this.draw());
  };

  /** Draw the figures if they, their sizes or the theme changed. Return whether it drew them. */
  draw(isDragging = false) {
    // Measuring forces a layout, so a drag reuses the last sizes unless a legend changes.
    const canReuseSizes =
      isDragging && this.panelSizes?.length === this.panels.length && !this.drawLegends();
    if (!canReuseSizes) {
      if (!this.node.isConnected || !this.node.clientWidth) return false;
      this.measureLayout();
    }
    const { panelSizes, controlSize, theme } = this;
    const { revision } = this.scene;
    const cacheKey = JSON.stringify([panelSizes, controlSize, theme]);
    if (cacheKey === this.drawCacheKey) return false;
    this.drawCacheKey = cacheKey;
    this.control?.draw?.(controlSize);
    const plotPromises = this.panels.map((panel, i) => panel.draw(panelSizes[i]));
    Promise.all(plotPromises).then(() => (this.node.dataset.drawn = revision));
    return true;
  }

  /** Draw every panel's legend. Return whether any of them changed. */
  drawLegends() {
    return this.panels.filter((panel) => panel.drawLegend()).length > 0;
  }

  measureLayout() {
    const getTop = (node) => node.getBoundingClientRect().top;
    const scrollTop = this.host.scrollContainer?.scrollTop ?? window.scrollY;
    // A sticky column moves with the scroll position, which must not count as occupied height.
    const column = this.node.closest("[data-sticky]");
    const stickyOffset = column ? getTop(column) - getTop(column.parentElement) : 0;
    this.node.style.setProperty(
      "--top",
      `${Math.round(getTop(this.node) + scrollTop - stickyOffset)}px`,
    );
    this.theme = this.readTheme();
    this.drawLegends();
    this.panelSizes = this.panels.map(({ chartArea }) => ({
      width: chartArea.clientWidth,
      height: chartArea.clientHeight,
    }));
    this.controlSize = this.control?.measureSize?.();
  }

  /** Return the colors, font and zoom factor in effect. Python refers to the colors as "@name". */
  readTheme() {
    const style = getComputedStyle(this.node);
    const fadeText = (alpha) => `rgba(${style.color.match(/[\d.]+/g).slice(0, 3)},${alpha})`;
    return {
      foreground: style.color,
      muted: fadeText(0.75),
      faint: fadeText(0.4),
      grid: fadeText(0.1),
      background: style.backgroundColor,
      font: style.fontFamily.replaceAll('"', "'"),
      zoom: parseFloat(style.fontSize) / BASE_FONT_SIZE,
    };
  }

  showSnapshot(snapshot) {
    this.snapshot = snapshot;
    this.control.paint(snapshot);
    this.paint();
  }

  paint() {
    if (this.drawCacheKey) for (const panel of this.panels) panel.paint();
    this.dispatchSnapshot();
  }

  /** Fire "lab-snapshot", for text outside the board that quotes the snapshot's values. */
  dispatchSnapshot() {
    this.node.dispatchEvent(
      new CustomEvent("lab-snapshot", { bubbles: true, detail: this.snapshot }),
    );
  }

  /** Highlight the confusion-matrix cells of a ratio: {numerator, denominator}. Null clears it. */
  setHighlight = (highlight) => {
    this.highlight = highlight;
    this.control?.paint(this.snapshot);
    this.paint();
  };

  sendEvent = (event) => {
    this.lastEventIds[event.kind] = this.host.sendEvent?.({ ...event, ...this.eventContext });
  };

  requestPreview(event) {
    this.host.requestPreview?.({ ...event, ...this.eventContext });
  }

  /** Return whether Python has yet to acknowledge the last event of this `kind`. */
  hasPendingEvent(kind) {
    return this.lastEventIds[kind] > this.acknowledgedId;
  }

  remove() {
    this.drawingTools.endDrag?.();
    this.control?.stop();
    this.resizeObserver.disconnect();
    cancelAnimationFrame(this.frameId);
    window.removeEventListener("resize", this.scheduleDraw);
    for (const panel of this.panels) panel.remove();
    this.node.remove();
  }
}
