// Streamlit calls a component again on each change of its data. A module is started once, then updated.
import { session } from "./session.js";
import { h } from "./dom.js";
import "./once.js"; // Every page has the status bar, so every page has this.

const started = new WeakMap();

/** A module exports `start(root, signal, rerun)`, which returns `update(props)`. The signal fires when it leaves the page.
 * `rerun()` has Streamlit run the page's script again. */
export async function mount(parent, { module, props, store, user, signedIn, rerun }) {
  session.open(store, user, signedIn);
  if (!started.has(parent)) {
    const root = parent.appendChild(h("div.root"));
    const life = new AbortController();
    const watch = setInterval(() => {
      if (root.isConnected) return;
      clearInterval(watch);
      life.abort();
    }, 250);
    started.set(parent, import(`../${module}.js`).then(({ start }) => start(root, life.signal, rerun)));
  }
  (await started.get(parent))(props);
}
