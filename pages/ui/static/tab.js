// The browser tab owns the workspace. It stores the state that Python last sent, without parsing
// it, and returns it to a server that has lost its session. Events stay in one queue until Python
// acknowledges them. pages/ui/sync.py mounts this twice: without data to send, with data to receive.

import {
  hasOpenPopup,
  hasProgressBar,
  isScriptRunning,
  observeConnectionState,
  observeScriptState,
  startUnescapingLabels,
} from "./streamlit.js";

const STORAGE_KEY = "logreg-lab";
const MAX_ADDRESS_LENGTH = 2000; // the server may have received a longer address truncated
const FLUSH_RETRY_MS = 100;
const OWN_COMPONENTS_SELECTOR = ".lab-setting, .lab-board, .lab-lesson";

const getCurrentAddress = () => location.search + location.hash;

/** Synchronizes the tab with its server session. `sendMessage(message)` triggers a rerun. */
class TabClient {
  constructor(sendMessage) {
    // Session storage survives a reload, and ends with the tab. It also survives an upgrade, so its
    // keys are fixed: `kept` is the session state, `seen` its acknowledged ID, `at` an event's ID.
    const stored = JSON.parse(sessionStorage.getItem(STORAGE_KEY)) ?? {};
    this.sendMessage = sendMessage;
    this.sessionState = stored.kept;
    this.address = stored.address;
    this.pendingEvents = stored.pending ?? [];
    this.lastEventId = this.pendingEvents.at(-1)?.at ?? this.sessionState?.seen ?? 0;
    this.lastSentId = 0;
    const currentAddress = getCurrentAddress();
    // The address of a link that was opened in this tab, or null after a reload.
    this.openedAddress = currentAddress === this.address ? null : currentAddress;
    // Also on disconnection, so that the first request of the next connection has the handshake.
    observeConnectionState(() => this.sendHandshake());
    observeScriptState(() => this.flush());
    // Back and Forward move between pages, and keep the current experiment.
    addEventListener("popstate", () => this.updateAddressBar());
    // Streamlit's widgets send at once, and must not overtake an event that is deferred.
    const trackInteraction = ({ target }) => {
      this.isUsingOtherWidget = !target.closest?.(OWN_COMPONENTS_SELECTOR);
      if (this.isUsingOtherWidget) this.flush();
    };
    for (const type of ["pointerdown", "keydown"]) addEventListener(type, trackInteraction, true);
    bindEventButtons(this.sendEvent);
    bindUndoShortcuts(this.sendEvent);
    bindEscapeKey(this.sendEvent);
    acceptDecimalComma();
    startUnescapingLabels();
    const serverLacksAddress =
      currentAddress.length > MAX_ADDRESS_LENGTH || /[?&]packed=/.test(currentAddress);
    if (this.sessionState || serverLacksAddress) this.sendHandshake();
  }

  sendHandshake() {
    this.handshake = {
      id: String(Math.random()),
      session_state: this.sessionState,
      address: this.openedAddress || this.address || getCurrentAddress(),
      is_link_opened: this.openedAddress !== null,
    };
    this.sendPendingEvents();
  }

  /**
   * Queue `event` and return its ID, which Python acknowledges once it has applied it. With
   * the promise `deferUntil`, it is sent when that resolves, or earlier with another event.
   */
  sendEvent = (event, deferUntil) => {
    this.pendingEvents.push({ ...event, at: ++this.lastEventId });
    this.saveToStorage();
    this.updateStatusAttributes();
    if (event.kind === "cancel") this.sendPendingEvents();
    else if (deferUntil && !this.isUsingOtherWidget) deferUntil.then(() => this.flush());
    else this.flush();
    return this.lastEventId;
  };

  /**
   * Send unsent events, one request at a time: a second would carry the widgets' old values and
   * revert them. Work with a progress bar runs after the widgets, so an event may interrupt it.
   */
  flush() {
    if ((!isScriptRunning() || hasProgressBar()) && !this.isAwaitingAcknowledgement())
      this.isRequestActive = false;
    clearTimeout(this.retryTimeoutId);
    if (this.lastEventId > this.lastSentId && this.pendingEvents.length) {
      if (this.isRequestActive)
        this.retryTimeoutId = setTimeout(() => this.flush(), FLUSH_RETRY_MS);
      else this.sendPendingEvents();
    }
    this.updateStatusAttributes();
  }

  isAwaitingAcknowledgement() {
    return Boolean(this.handshake) || this.pendingEvents.some(({ at }) => at <= this.lastSentId);
  }

  sendPendingEvents() {
    Object.assign(this, { lastSentId: this.lastEventId, isRequestActive: true });
    this.sendMessage({ handshake: this.handshake, events: this.pendingEvents });
    this.updateStatusAttributes();
  }

  handleResponse({ session_state: sessionState, address, handshake_id: handshakeId }) {
    if (this.handshake && handshakeId !== this.handshake.id) return; // predates the handshake
    const isNewSession = this.sessionState && sessionState.token !== this.sessionState.token;
    if (!this.handshake && isNewSession) return this.sendHandshake();
    Object.assign(this, { sessionState, address, handshake: undefined, openedAddress: null });
    this.pendingEvents = this.pendingEvents.filter(({ at }) => at > sessionState.seen);
    this.saveToStorage();
    this.updateAddressBar();
    this.flush();
  }

  saveToStorage() {
    const stored = { kept: this.sessionState, address: this.address, pending: this.pendingEvents };
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(stored));
  }

  /** Streamlit's `st.query_params` would add a history entry for every change. */
  updateAddressBar() {
    if (this.address) history.replaceState(history.state, "", location.pathname + this.address);
  }

  /** A new session knows a widget only once its first run reaches it, so CSS disables the rest. */
  updateStatusAttributes() {
    const root = document.documentElement;
    this.isFirstRun = Boolean(this.handshake || (this.isFirstRun && isScriptRunning()));
    root.toggleAttribute("data-first-run", this.isFirstRun);
    root.dataset.tab = this.handshake
      ? "connecting"
      : this.pendingEvents.length
        ? "sending"
        : "ready";
  }
}

/** Send the `data-event` of each clicked element as an event's kind. */
function bindEventButtons(sendEvent) {
  addEventListener("click", ({ target }) => {
    const kind = target.closest?.("[data-event]")?.dataset.event;
    if (kind) sendEvent({ kind });
  });
}

/** Bind Ctrl+Z, Ctrl+Shift+Z and Ctrl+Y, except while a text field is being edited. */
function bindUndoShortcuts(sendEvent) {
  let isEditing = false;
  const handleKey = (event) => {
    if (event.key === "Enter" && !event.target.matches("textarea")) isEditing = false;
    const kindsByKey = { z: event.shiftKey ? "redo" : "undo", y: event.ctrlKey && "redo" };
    const kind = kindsByKey[event.key?.toLowerCase()];
    if (!kind || isEditing || event.altKey || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    sendEvent({ kind });
  };
  addEventListener("input", (event) => (isEditing = event instanceof InputEvent), true);
  for (const type of ["change", "focusout", "click"])
    addEventListener(type, () => (isEditing = false), true);
  addEventListener("keydown", handleKey, true);
}

/** Make Escape leave presentation mode, unless it closes a popup or discards an edit. */
function bindEscapeKey(sendEvent) {
  let wasPopupOpen = false;
  const recordPopupState = ({ key }) => {
    if (key === "Escape") wasPopupOpen = hasOpenPopup();
  };
  addEventListener("keydown", recordPopupState, true);
  addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || wasPopupOpen || event.defaultPrevented) return;
    if (document.querySelector(".lab-presenting")) sendEvent({ kind: "leave" });
  });
}

/** A number input drops commas, so "0,3" would be 3. Below 1,000 a comma is a decimal separator. */
function acceptDecimalComma() {
  const replaceComma = (event) => {
    const { type, max } = event.target;
    if (event.data !== "," || type !== "number" || !(parseFloat(max) < 1000)) return;
    event.preventDefault();
    document.execCommand("insertText", false, ".");
  };
  addEventListener("beforeinput", replaceComma, true);
}

// The two mounts start in either order.
let resolveClient;
const clientPromise = new Promise((resolve) => (resolveClient = resolve));

/** Pass the server's `data` to the tab's client or, in the mount without data, create it. */
export default function renderComponent({ data, setStateValue }) {
  if (data) {
    clientPromise.then((client) => client.handleResponse(data));
  } else {
    window.labTab ??= new TabClient((message) => setStateValue("client_message", message));
    resolveClient(window.labTab);
  }
}
