// How long each function's calls took: small in its row, and large on request.
'use strict';

const BUCKETS_PER_DOUBLING = 4;

/** @param {number} bucket */
const bucketStart = (bucket) => 2 ** (bucket / BUCKETS_PER_DOUBLING);

/**
 * Roots, so that the one slow call shows beside a million fast ones.
 * @param {number[]} counts
 * @param {number} least
 */
function countHeights(counts, least) {
  const most = Math.max(...counts);
  return counts.map((count) => count && Math.max(Math.sqrt(count / most), least));
}

/**
 * @param {Run} run
 * @param {Table} functions
 * @returns {{chart: HTMLElement, column: ShownColumn} | undefined}
 */
function latencies(run, functions) {
  const known = run.histograms.flatMap((histogram) => histogram || []);
  if (!known.length) return undefined;
  const from = Math.min(...known.map(({first}) => first)) - 3;
  const count = Math.max(...known.map(({first, counts}) => first + counts.length)) + 3 - from;

  /** @type {Axis} */
  const axis = {
    count,
    ticks: [],
    name: (at) =>
      `${readable.ns(bucketStart(from + at))} to ${readable.ns(bucketStart(from + at + 1))}`,
  };
  for (let power = 1; power < bucketStart(from + count); power *= 10) {
    for (const ns of count < 40 ? [power, 2 * power, 5 * power] : [power]) {
      const at = (BUCKETS_PER_DOUBLING * Math.log2(ns) - from) / count;
      if (at >= 0 && at <= 1) axis.ticks.push([at, roundTime(ns)]);
    }
  }

  /** @param {Histogram} histogram */
  const onAxis = ({first, counts}) =>
    Array.from({length: count}, (_, at) => counts[from + at - first] || 0);
  const wholeNames = columnOf(functions, 'function').map(String);
  const names = shortNamesOf(functions, 'function').map((name, row) => name ?? wholeNames[row]);
  const colours = columnOf(functions, 'category').map(String);
  const chart = html('div', {class: 'latency'});

  /** @type {(row: number, counts: number[]) => void} */
  const enlarge = (row, counts) => {
    const overall = ['min_ns', 'p50_ns', 'p90_ns', 'p99_ns', 'max_ns'].map((name) =>
      reading('', heading(name), readable.ns(numbersOf(functions, name)[row])));
    chart.replaceChildren(lanesView(`Durations of ${names[row]}`, axis, [{
      title: names[row],
      top: counted(Math.max(...counts), 'call'),
      size: 'tall',
      shapes: [bars(colours[row], countHeights(counts, 0), 0.15)],
      read: (at) => at === null ? overall
        : [reading('', counted(counts[at], 'call'), share(counts[at], sum(counts)))],
    }]));
  };

  /** @param {number} row */
  const cell = (row) => {
    const histogram = run.histograms[row];
    if (!histogram) return html('td');
    const counts = onAxis(histogram);
    const button = html('button',
      {type: 'button', class: 'spark', 'aria-label': `Enlarge the histogram of ${names[row]}`},
      drawing(count, bars(colours[row], countHeights(counts, 0.08))));
    button.addEventListener('click', () => {
      enlarge(row, counts);
      chart.scrollIntoView({block: 'nearest'});
    });
    return html('td', {}, button);
  };

  const first = run.histograms.indexOf(known[0]);
  if (first < names.length) enlarge(first, onAxis(known[0]));
  return {chart, column: {name: 'latency', cell}};
}
