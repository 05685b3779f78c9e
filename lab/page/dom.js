// Making elements. Strings become text nodes and never markup, so any name is safe to show.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export const seconds = (ms) => `${(ms / 1000).toFixed(2)} s`;

/** On a phone, the controls are a screen away from what they change. */
export const revealResult = () => byId("stage").scrollIntoView({ block: "nearest" });
