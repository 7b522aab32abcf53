// Makes elements. Strings only ever become text nodes or attributes, never markup.
'use strict';

/** @typedef {Node | string | false | undefined} Child */
/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, String(value));
  }
  for (const child of children) {
    if (child) element.append(child);
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => SVGElement} */
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/**
 * A drawing that is `width` by 100 inside, and stretches to the size that the style gives it.
 * @type {(width: number, ...shapes: Child[]) => SVGElement}
 */
const drawing = (width, ...shapes) =>
  svg('svg', {viewBox: `0 0 ${width} 100`, preserveAspectRatio: 'none', 'aria-hidden': 'true'},
    ...shapes);

/**
 * One bar for each height, which is a share of the drawing's. What is not nothing stays visible.
 * @param {string} colour
 * @param {number[]} heights
 * @param {number} gap The part of each bar's place that stays empty.
 */
function bars(colour, heights, gap = 0) {
  const outlines = heights.map((height, at) => {
    const rise = Math.max(100 * height, 2).toFixed(1);
    return height > 0 ? `M${at + gap / 2} 100v-${rise}h${1 - gap}v${rise}z` : '';
  });
  return svg('path', {class: `bars ${colour}`, d: outlines.join('')});
}

/** @type {(colour: string) => HTMLElement} */
const swatch = (colour) => html('i', {class: `swatch ${colour}`});

/** @type {(...children: Child[]) => HTMLElement} */
const note = (...children) => html('p', {class: 'note'}, ...children);

/** @param {string} command */
const code = (command) => html('code', {}, command);
