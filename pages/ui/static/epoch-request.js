// The Streamlit component that forwards the player's request for an epoch that its scene lacks.

/** Send each "lab-epoch" event to Python as the trigger "epoch". Return the cleanup function. */
export default function renderComponent({ setTriggerValue }) {
  const forwardRequest = (event) => {
    event.preventDefault();
    setTriggerValue("epoch", event.detail);
  };
  document.addEventListener("lab-epoch", forwardRequest);
  return () => document.removeEventListener("lab-epoch", forwardRequest);
}
