// Building elements, and bringing the page into line with them. A string is only ever text, never markup.

const SVG = "http://www.w3.org/2000/svg";
const HANDLERS = ["onclick", "oninput", "onpointermove", "onpointerleave"];

export const h = (tag, properties, ...children) => fill(document.createElement(tag), properties, children);
export const svg = (tag, properties, ...children) =>
  fill(document.createElementNS(SVG, tag), properties, children);

const present = (value) => value !== null && value !== undefined && value !== false;
const nodes = (children) => children.flat(Infinity).filter((child) => present(child) && child !== "");

function fill(element, properties, children) {
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (!present(value)) continue;
    if (name === "style") {
      for (const [key, each] of Object.entries(value)) element.style.setProperty(key, each);
    } else if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of nodes(children)) element.append(child);
  return element;
}

/** Changes only what differs, so that focus, a half-made click and loaded pictures all survive an update. */
export function show(parent, ...children) {
  patchChildren(parent, h("div", {}, children));
}

function patchChildren(parent, fresh) {
  const old = identified(parent);
  const wanted = identified(fresh);
  for (const [identity, node] of old) if (!wanted.has(identity)) node.remove();
  let next = parent.firstChild;
  for (const [identity, node] of wanted) {
    const kept = old.get(identity);
    if (kept) patch(kept, node);
    if (kept === next) next = next.nextSibling;
    else parent.insertBefore(kept ?? node, next);
  }
}

/** A node is known by its `data-key`, or else by its place among its unkeyed siblings of the same tag. */
function identified(parent) {
  const counts = new Map();
  const found = new Map();
  for (const node of parent.childNodes) {
    const kind = `${node.nodeName} ${node.getAttribute?.("data-key") ?? ""}`;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    found.set(`${counts.get(kind)} ${kind}`, node);
  }
  return found;
}

function patch(node, fresh) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return;
  }
  for (const name of node.getAttributeNames()) if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const name of fresh.getAttributeNames()) {
    const value = fresh.getAttribute(name);
    if (node.getAttribute(name) === value) continue;
    if (name === "style") node.style.cssText = value; // The content security policy forbids the attribute.
    else node.setAttribute(name, value);
  }
  for (const name of HANDLERS) if (node[name] || fresh[name]) node[name] = fresh[name];
  if (!node.localName.includes("-")) patchChildren(node, fresh); // Our own elements draw themselves.
}

/** Asks for the page to be drawn again. */
export const redraw = () => dispatchEvent(new Event("redraw"));
