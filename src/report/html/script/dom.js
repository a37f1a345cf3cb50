// Finding and making elements.

/**
 * An element that the templates always write.
 * @param {string} selector
 * @param {ParentNode} [root]
 */
export function one(selector, root = document) {
  const found = root.querySelector(selector);
  if (!(found instanceof HTMLElement)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * @param {string} selector
 * @param {ParentNode} [root]
 */
export function all(selector, root = document) {
  return [...root.querySelectorAll(selector)].filter((found) => found instanceof HTMLElement);
}

/**
 * The nearest such element at or above a node.
 * @param {EventTarget | null | undefined} node
 * @param {string} selector
 */
export function above(node, selector) {
  const start = node instanceof Text ? node.parentElement : node;
  const found = start instanceof Element ? start.closest(selector) : null;
  return found instanceof HTMLElement ? found : undefined;
}

/**
 * Strings become text, and never markup.
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function make(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * A `data-` attribute that is percent-encoded, so that it holds any character.
 * @param {HTMLElement} element
 * @param {string} name
 */
export function decoded(element, name) {
  return decodeURIComponent(element.dataset[name] ?? "");
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * Keeps the height of a bar that stays in sight in a property of the page's style.
 * @param {HTMLElement} bar
 * @param {string} property
 */
export function measure(bar, property) {
  const update = () => {
    const height = getComputedStyle(bar).position === "sticky" ? bar.offsetHeight : 0;
    document.documentElement.style.setProperty(property, `${height + 4}px`);
  };
  new ResizeObserver(update).observe(bar);
  return update;
}
