// The fields for a flow's variables.

import { fill, h } from "../dom.js";

/** A variable's value is JSON, or else a string, as on the command line. */
function valueOf(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export function variableFields() {
  const element = h(".variables");
  const changed = () => [...element.querySelectorAll("input")].filter((input) => input.value !== input.defaultValue);

  /** What was typed stays for as long as its variable does. */
  function show(declared) {
    const typed = new Map(changed().map(({ name, value }) => [name, value]));
    const field = ([name, value]) => {
      const input = h("input", { name, value: JSON.stringify(value) });
      if (typed.has(name)) input.value = typed.get(name);
      return h("label.labelled", h("span", name), input);
    };
    fill(element, Object.entries(declared).map(field));
  }

  const values = () => Object.fromEntries(changed().map(({ name, value }) => [name, valueOf(value)]));
  return { element, show, values };
}
