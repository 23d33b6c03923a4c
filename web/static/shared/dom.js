// Building elements. Strings become text nodes, never markup.

/** `h("div.card.wide", {title}, ...children)`. Names with a dash are attributes, and the rest properties. */
export function h(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.includes("-")) element.setAttribute(name, value);
      else element[name] = value;
    }
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(2).filter(Boolean));
  return element;
}

const STEP_SIGNS = ["‹", "›", "−", "+"];

/** A click does not take the focus, so Enter and Space keep their meaning afterwards. With `repeats`, a double click counts twice. */
export function button(label, onclick, { key, kind, repeats = STEP_SIGNS.includes(label), ...rest } = {}) {
  const options = { type: "button", onclick, onmousedown: (event) => event.preventDefault(), ...(repeats && { "data-repeats": "" }), ...rest };
  return h(kind ? `button.${kind}` : "button", options, label, key && h("kbd", { "aria-hidden": true }, key));
}

export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString()} ${count === 1 ? one : many}`;

/** Something to say in place of the work, with the ways on. */
export function notice(title, text, ...buttons) {
  return h("div.notice", h("h3", title), text && h("p", text), h("div.bar", buttons));
}

export function modal(root, ...children) {
  const dialog = root.appendChild(h("dialog", { onclose: () => dialog.remove() }, ...children));
  dialog.showModal();
  return dialog;
}

/** Choices are `{label, key, run}`. The first has the focus, and Escape cancels. */
export function ask(root, title, text, choices) {
  const choose = (choice) => {
    dialog.close();
    choice?.run();
  };
  const buttons = choices.map((choice, index) =>
    button(choice.label, () => choose(choice), { key: choice.key, kind: index ? null : "primary" }),
  );
  const dialog = modal(root, notice(title, text, ...buttons, button("Cancel", () => choose(), { key: "Esc" })));
  dialog.onkeydown = (event) => {
    event.stopPropagation();
    if (event.repeat) return event.preventDefault();
    const choice = choices.find(({ key }) => key === event.key.toUpperCase());
    if (choice) choose(choice);
  };
}

/** One run at a time, so that requests do not pile up on a slow server. */
export function every(ms, signal, task) {
  let running = false;
  const timer = setInterval(async () => {
    if (running || document.hidden) return;
    running = true;
    try {
      await task();
    } finally {
      running = false;
    }
  }, ms);
  signal.addEventListener("abort", () => clearInterval(timer));
}
