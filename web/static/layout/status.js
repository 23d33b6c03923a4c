// The bar on every page: how far the collection's job has come, whether every verdict is saved, and who is reviewing.
import { call, sleep } from "../shared/api.js";
import { button, counted, every, fill, h } from "../shared/dom.js";
import { confirmedSoFar } from "../shared/next_step.js";
import { outbox } from "../shared/outbox.js";
import { session } from "../shared/session.js";
import { tally } from "../shared/tally.js";

const LAST_SAVE_MS = 3000;

export function start(root, signal) {
  const progress = h("span.bar", { "data-testid": "complete" });
  const saving = h("span.saving", { role: "status", "data-testid": "saving" });
  const name = h("input", {
    value: session.reviewer,
    maxLength: 64,
    "aria-label": "Reviewer",
    title: "The name that goes on your verdicts",
    oninput: () => (session.reviewer = name.value),
    onblur: () => (name.value = session.reviewer),
    onkeydown: (event) => {
      event.stopPropagation();
      if (event.key === "Enter") name.blur();
    },
  });

  function showProgress() {
    const { complete, frames, purpose } = tally.counts;
    if (!frames || !tally.collection) return fill(progress);
    if (purpose === "people") return fill(progress, confirmedSoFar());
    const bar = h("progress", { value: complete, max: frames || 1 });
    fill(progress, bar, `${complete.toLocaleString()} of ${counted(frames, "frame")} complete`);
  }

  function showSaving() {
    const { size, trouble, refused } = outbox;
    saving.classList.toggle("bad", Boolean((size && trouble) || refused.length));
    saving.title = size && trouble ? `${trouble} Your verdicts are kept in this browser, and will be sent again.` : "";
    if (size) return fill(saving, trouble ? `⚠ ${size} not saved yet` : `Saving ${size}…`);
    if (!refused.length) return fill(saving, "✓ Saved");
    const dismiss = () => {
      refused.length = 0;
      showSaving();
    };
    fill(saving, button(h("span.label", `⚠ ${refused.length} not stored: ${refused[0]}`), dismiss, { title: `${refused[0]} Click to dismiss.` }));
  }

  async function signOut() {
    await Promise.race([outbox.flush(), sleep(LAST_SAVE_MS)]);
    await call("sign-out", {});
    location.reload();
  }

  const account = h("span.bar", h("b.account", { title: session.user, "data-testid": "account" }, session.user), button("Sign out", signOut));
  fill(root, h("div.bar.status", progress, saving, session.signedIn ? account : h("label.bar", h("span.wide-only", "Reviewer"), name)));
  showSaving();
  tally.addEventListener("change", showProgress, { signal });
  outbox.addEventListener("change", showSaving, { signal });
  every(2000, signal, () => tally.refresh());
  return ({ collection }) => tally.refresh(collection);
}
