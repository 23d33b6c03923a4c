// The webcam stops with its page, so leaving the page is asked about first.
import { ask } from "../shared/dom.js";

const TEXT = "Leaving this page stops the camera. Nobody is then watched for or stored until you start it again.";

export function guardLeaving(root, signal, webcam) {
  let agreed = false;
  const guarded = () => webcam.isOn && !agreed;

  function question(address, leave) {
    if (root.querySelector("dialog[open]")) return;
    ask(root, "The camera is on", TEXT, [
      { label: "Open in a new tab", run: () => open(address, "_blank", "noopener") },
      { label: "Stop the camera and leave", run: () => ((agreed = true), leave()) },
    ]);
  }

  function clicked(event) {
    const link = event.composedPath().find((each) => each.matches?.("a[href], [data-testid=stLogoLink]"));
    if (!guarded() || !link || link.target === "_blank" || link.download || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const address = new URL(link.href ?? ".", location.href);
    if (address.pathname === location.pathname) return;
    event.preventDefault();
    event.stopPropagation();
    question(address, () => (link.isConnected ? link.click() : location.assign(address)));
  }

  function wentBack(event) {
    if (!guarded() || event.navigationType !== "traverse" || !event.cancelable) return;
    event.preventDefault();
    question(event.destination.url, () => navigation.traverseTo(event.destination.key));
  }

  addEventListener("click", clicked, { capture: true, signal });
  addEventListener("beforeunload", (event) => guarded() && event.preventDefault(), { signal });
  window.navigation?.addEventListener("navigate", wentBack, { signal });
}
