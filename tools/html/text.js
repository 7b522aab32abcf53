// Numbers and names as people read them, in the units of the command's own tables.
'use strict';

const COUNTS = new Intl.NumberFormat('en-US');

/**
 * `steps[n]` of unit n make one of unit n + 1.
 * @param {number} value
 * @param {string[]} units
 * @param {number[]} steps
 */
function scaled(value, units, steps) {
  let unit = 0;
  for (; unit < steps.length && value >= Math.max(steps[unit] - 0.5, 599.5); unit++) {
    value /= steps[unit];
  }
  const decimals = !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)} ${units[unit]}`;
}

/** @type {Record<Unit, (value: number) => string>} */
const readable = {
  text: String,
  id: String,
  count: (count) => COUNTS.format(count),
  ns: (ns) => scaled(ns, ['ns', 'µs', 'ms', 's', 'min', 'h'], [1000, 1000, 1000, 60, 60]),
  bytes: (bytes) => scaled(bytes, ['B', 'KiB', 'MiB', 'GiB', 'TiB'], [1024, 1024, 1024, 1024]),
  percent: (percent) => `${percent.toFixed(1)}%`,
  rate: (gb) => scaled(gb * 1e6, ['kB/s', 'MB/s', 'GB/s', 'TB/s'], [1000, 1000, 1000]),
};

/** @type {(part: number, whole: number) => string} */
const share = (part, whole) => readable.percent(whole ? (100 * part) / whole : 0);

/** @type {(count: number, one: string, many?: string) => string} */
const counted = (count, one, many = `${one}s`) =>
  `${readable.count(count)} ${count === 1 ? one : many}`;

/** @param {number} ns A round time on an axis, which needs no zeroes after its point. */
const roundTime = (ns) => (ns ? readable.ns(ns).replace(/\.0+ |(\.\d)0 /, '$1 ') : '0');

/** @param {number[]} values */
const sum = (values) => values.reduce((all, value) => all + value, 0);

/**
 * In the order in which they are stacked.
 * @type {Record<string, string>}
 */
const CATEGORIES = {
  build: 'builds',
  launch: 'launches',
  memcpy: 'copies',
  memset: 'fills',
  memory: 'memory',
  collective: 'collectives',
  sync: 'waiting',
  other: 'other calls',
};

/** @type {Record<string, string | undefined>} */
const DIRECTIONS = {
  h2d: 'host to device',
  d2h: 'device to host',
  d2d: 'device to device',
  h2h: 'host to host',
};

/** @param {string} name A column's name in CSV. Each value carries its own unit. */
const heading = (name) =>
  name === 'gb_per_s' ? 'rate' : name.replace(/_ns$|^percent_/, '').replace(/_/g, ' ');
