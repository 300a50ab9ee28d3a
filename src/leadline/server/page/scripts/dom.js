// Building elements. A string always becomes text, so nothing from a document or a model can become markup.

const SVG = "http://www.w3.org/2000/svg";

/** h("button.primary", {onclick}, "Ask"). Children may nest in arrays; null, undefined and false are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
      else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
    }
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, children);
}

const ICONS = {
  add: "M12 5v14M5 12h14",
  alert: "M12 4 2.5 20h19zM12 10v4.5M12 17.3v.2",
  attach: "m20 11-8.5 8.5a5 5 0 0 1-7-7L13 4a3.3 3.3 0 0 1 4.7 4.7L9.2 17.2a1.7 1.7 0 0 1-2.4-2.4L14.5 7",
  check: "m5 12.5 4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6 6 18",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  edit: "m8 7-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14",
  folder: "M3 6h6l2 2.5h10V19H3z",
  history: "M12 7v5l3 2M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0",
  next: "m9 6 6 6-6 6",
  open: "M14 4h6v6M20 4l-9 9M18 14v6H4V6h6",
  previous: "m15 6-6 6 6 6",
  send: "M5 12h14M13 6l6 6-6 6",
  signOut: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  stop: "M7 7h10v10H7z",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
  trash: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13",
  upload: "M12 16V5M7.5 9 12 4.5 16.5 9M5 20h14",
};

export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: ICONS[name] }));

export const iconButton = (name, label, onclick) =>
  h("button.bare", { type: "button", title: label, "aria-label": label, onclick }, icon(name));

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Sets an ARIA or data attribute on each element to whether the test holds for it. */
export function flagEach(elements, attribute, holds) {
  for (const element of elements) element.setAttribute(attribute, holds(element));
}

/** Hands out turns. A reply that arrives after a later request was made finds that its turn is over. */
export function turns() {
  let latest = 0;
  return () => {
    const mine = ++latest;
    return () => mine === latest;
  };
}

export function debounced(action, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}
