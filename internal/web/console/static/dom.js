// Building and updating elements. Every string becomes a text node here, so no
// other file can turn a name or a file's contents into markup.

// Characters that show nothing or reorder their neighbours. U+FE0F only colours an emoji.
const invisible = /((?!\uFE0F)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])/gu;
const shortNames = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };
const svgTags = new Set(["svg", "path", "rect", "line", "title"]);

const nameOf = (char) => shortNames[char] ?? "U+" + char.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");

// visible is for places that take only a string, such as attributes.
export const visible = (text) => text.replace(invisible, (char) => `‹${nameOf(char)}›`);

function textNodes(text, keepsLines) {
  const nodes = [""];
  for (const [i, part] of text.split(invisible).entries()) {
    if (i % 2 === 0 || (keepsLines && "\n\t".includes(part))) nodes[nodes.length - 1] += part;
    else nodes.push(h("span.invisible", nameOf(part)), "");
  }
  return nodes.filter(Boolean);
}

// h makes an element, as in h("a.button", {href}, "Open"). Attributes may be left
// out, and those that start with "on" are handlers. False and null add nothing.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = svgTags.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  element.classList.add(...classes);
  element.handlers = {};
  for (const [name, value] of Object.entries(children[0]?.constructor === Object ? children.shift() : {})) {
    if (name.startsWith("on")) element[name] = element.handlers[name] = value;
    else if (value !== false && value != null) element.setAttribute(name, /^(title|aria-label)$/.test(name) ? visible(value) : value);
  }
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) element.append(child);
    else if (child !== false && child != null) textNodes(String(child), tag === "pre").forEach((node) => element.append(node));
  }
  return element;
}

// update gives parent these children. It changes only what differs, so that focus,
// selection and scrolling outlast a refresh.
export const update = (parent, ...children) => patchChildren(parent, h("div", children));

function patchChildren(old, fresh) {
  const wanted = [...fresh.childNodes];
  const present = [...old.childNodes];
  wanted.forEach((node, i) => (present[i] ? patch(present[i], node) : old.append(node)));
  present.slice(wanted.length).forEach((node) => node.remove());
}

function patch(old, fresh) {
  if (old.nodeName !== fresh.nodeName) return old.replaceWith(fresh);
  if (old instanceof Text) return old.data === fresh.data || (old.data = fresh.data);
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  for (const name in { ...old.handlers, ...fresh.handlers }) old[name] = fresh.handlers[name] ?? null;
  old.handlers = fresh.handlers;
  patchChildren(old, fresh);
}
