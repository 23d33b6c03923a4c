// What is wrong with the page's layout, in words. The tests run this in the browser.
globalThis.layoutFaults = (longName) => {
  const CONTROLS = "button, a[href], input, select, textarea, [data-testid=complete], [data-testid=saving]";
  // These lie over something by design: a card's tools, and the mark on a video.
  const LAID_OVER = ".tools *, .more, .marked";
  const parentOf = (node) => node.parentElement ?? node.getRootNode().host;
  const lineOf = (element) => (element ? [element, ...lineOf(parentOf(element))] : []);
  const within = (root) => [...root.querySelectorAll("*")].flatMap((each) => [each, ...(each.shadowRoot ? within(each.shadowRoot) : [])]);
  const nameOf = (element) => `<${element.localName}> ${(element.ariaLabel ?? element.textContent).slice(0, 40)}`;
  const common = (a, b) => ({ left: Math.max(a.left, b.left), right: Math.min(a.right, b.right), top: Math.max(a.top, b.top), bottom: Math.min(a.bottom, b.bottom) });
  const hasArea = ({ left, right, top, bottom }) => right - left > 2 && bottom - top > 2;

  const [header, main] = ["stHeader", "stMain"].map((id) => document.querySelector(`[data-testid=${id}]`));
  const shown = [header, main].flatMap(within).filter((each) => each.checkVisibility({ opacityProperty: true, visibilityProperty: true }));
  const faults = main.scrollWidth > main.clientWidth ? ["the page scrolls sideways"] : [];

  /** What is left of it by the parts of the page that scroll or clip. */
  function placeOf(element) {
    const line = lineOf(parentOf(element));
    const clips = line.slice(0, line.findIndex((each) => each === main || each === header)).filter((each) => getComputedStyle(each).overflow !== "visible");
    return clips.reduce((place, clip) => common(place, clip.getBoundingClientRect()), element.getBoundingClientRect());
  }

  const controls = shown.filter((each) => each.matches(CONTROLS) && !each.matches(LAID_OVER)).map((each) => [each, placeOf(each)]).filter(([, place]) => hasArea(place));
  const { left, right } = main.getBoundingClientRect();
  controls.forEach(([one, place], index) => {
    if (place.left < left - 1 || place.right > right + 1) faults.push(`${nameOf(one)} is off the page`);
    for (const [other, its] of controls.slice(index + 1)) {
      if (hasArea(common(place, its)) && !one.contains(other)) faults.push(`${nameOf(one)} overlaps ${nameOf(other)}`);
    }
  });

  for (const element of shown) {
    if (element.matches("button, .bar, .card") && element.getRootNode() !== document && getComputedStyle(element).overflow === "visible") {
      if (element.scrollWidth > element.clientWidth + 2) faults.push(`${nameOf(element)} spills out`);
    }
    // A long name may break anywhere, but must not squeeze its neighbours until they do.
    if (!element.matches("td, th, td *, th *")) continue;
    for (const text of [...element.childNodes].filter((node) => node instanceof Text && !node.data.includes(longName))) {
      for (const { 0: word, index } of text.data.matchAll(/\w+/g)) {
        const range = new Range();
        range.setStart(text, index);
        range.setEnd(text, index + word.length);
        if (range.getClientRects().length > 1) faults.push(`the word "${word}" is broken in a table`);
      }
    }
  }
  return [...new Set(faults)];
};
