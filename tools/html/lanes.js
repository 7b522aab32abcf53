// Charts that share one axis, with a cursor that the pointer or the arrow keys move.
'use strict';

/**
 * @typedef {object} Lane
 * @property {string} title
 * @property {string} top What its full height stands for.
 * @property {SVGElement[]} shapes
 * @property {(at: number | null) => Child[]} read The values at one place, or of the whole.
 * @property {string} [size]
 *
 * @typedef {object} Axis
 * @property {number} count Of places.
 * @property {[number, string][]} ticks Each at a share of the width.
 * @property {(at: number) => string} name
 */

/** @type {(colour: string, name: string, value: string) => HTMLElement} */
const reading = (colour, name, value) =>
  html('span', {}, colour && swatch(colour), `${name} `, html('b', {}, value));

/**
 * A few round numbers from `from` to `to`.
 * @type {(from: number, to: number) => number[]}
 */
const roundNumbers = (from, to) => {
  const least = Math.max((to - from) / 8, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) || 10);
  const first = Math.ceil(from / step);
  return Array.from({length: Math.floor(to / step) - first + 1}, (_, n) => (first + n) * step);
};

/**
 * Draws each layer on top of those before it.
 * @param {[string, number[]][]} layers Colours and values.
 * @param {number} top
 * @param {number} [gap]
 */
function stacked(layers, top, gap) {
  /** @type {number[]} */
  let sums = [];
  return layers.map(([colour, values]) => {
    sums = values.map((value, at) => value + (sums[at] || 0));
    return bars(colour, sums.map((all, at) => values[at] && Math.min(all / top, 1)), gap);
  }).reverse();
}

/**
 * @param {string} label
 * @param {Axis} axis
 * @param {Lane[]} lanes
 */
function lanesView(label, axis, lanes) {
  const readings = lanes.map(() => html('div', {class: 'readings'}));
  const position = html('output');
  const ticks = axis.ticks.map(([at, text]) => {
    const tick = html('span', {class: at < 0.02 ? 'first' : at > 0.96 ? 'last' : ''}, text);
    tick.style.left = `${100 * at}%`;
    return tick;
  });
  const grid = axis.ticks.map(([at]) => `M${at * axis.count} 0v100`).join('');
  const view = html('div',
    {class: 'lanes', tabindex: 0, role: 'slider', 'aria-label': label},
    ...lanes.map((lane, n) => html('div', {class: 'lane'},
      html('div', {class: 'caption'},
        html('h3', {}, lane.title), html('small', {}, `0 to ${lane.top}`), readings[n]),
      html('div', {class: `plot ${lane.size || ''}`},
        drawing(axis.count, svg('path', {class: 'grid', d: grid}), ...lane.shapes)))),
    html('div', {class: 'ticks'}, ...ticks, position));
  view.setAttribute('aria-valuemax', String(axis.count - 1));
  view.style.setProperty('--places', String(axis.count));

  /** @type {number | null} */
  let cursor = null;
  /** @param {number | null} to */
  function move(to) {
    // Shorter readings must not move the chart away from under the pointer.
    const heights = readings.map((each) => (to === null ? '' : `${each.offsetHeight}px`));
    readings.forEach((each, n) => each.style.setProperty('min-height', heights[n]));
    cursor = to === null ? null : Math.max(0, Math.min(to, axis.count - 1));
    lanes.forEach((lane, n) => readings[n].replaceChildren(html('div', {}, ...lane.read(cursor))));
    position.textContent = cursor === null ? '' : axis.name(cursor);
    view.classList.toggle('pointed', cursor !== null);
    view.style.setProperty('--cursor', String(cursor));
    const spoken = [position, ...readings].map((each) => each.textContent).join('; ');
    fill(view, {'aria-valuenow': cursor || 0, 'aria-valuetext': spoken}, []);
  }

  view.addEventListener('pointermove', (event) => {
    const {left, width} = view.getBoundingClientRect();
    move(Math.floor(((event.clientX - left) / width) * axis.count));
  });
  view.addEventListener('pointerleave', () => move(null));
  view.addEventListener('blur', () => move(null));
  view.addEventListener('keydown', (event) => {
    const stride = event.shiftKey ? 10 : 1;
    const to = new Map([
      ['ArrowRight', cursor === null ? 0 : cursor + stride],
      ['ArrowLeft', cursor === null ? axis.count : cursor - stride],
      ['Home', 0],
      ['End', axis.count],
      ['Escape', null],
    ]).get(event.key);
    if (to === undefined || event.altKey) return;
    event.preventDefault();
    move(to);
  });
  move(null);
  return view;
}
