// The browser's Back. web/shell.py puts this in the page itself, since a module would load too late.
{
  /** The address at the last press. The next page's query may be written before its path is. */
  let pressedAt = null;
  for (const type of ["pointerdown", "keydown", "click", "popstate"]) addEventListener(type, () => (pressedAt = new URL(location.href)), { capture: true });

  // Streamlit adds an entry for each change to the query, even the one that names the collection as a page opens.
  history.pushState = (state, unused, address) => {
    if (new URL(address, location.href).pathname === location.pathname) return history.replaceState(state, unused, address);
    if (pressedAt?.pathname === location.pathname) history.replaceState(history.state, unused, pressedAt);
    History.prototype.pushState.call(history, state, unused, address);
  };

  // A page that the browser kept in memory would outlast its sign-in, and hold an older undo list.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
}
