// The charts of steps and of ranks.
'use strict';

/** @param {Steps} steps */
function stepsView({first, last, width, groups}) {
  const most = Math.max(...groups.map((group) => group.max_ns));
  const isGrouped = groups.some((group) => group.count > 1);
  const gap = groups.length > 100 ? 0 : 0.2;
  /** @type {(colour: string, ns: (group: Steps['groups'][0]) => number) => SVGElement} */
  const layer = (colour, ns) => bars(colour, groups.map((group) => ns(group) / most), gap);
  /** @param {number | null} at */
  const read = (at) => {
    const chosen = (at === null ? groups : [groups[at]]).filter((group) => group.count);
    const count = sum(chosen.map((group) => group.count));
    const slow = sum(chosen.map((group) => group.outliers));
    const mean = readable.ns(sum(chosen.map((group) => group.sum_ns)) / count);
    if (count < 2) return [count > 0 && reading(slow ? 'slow' : 'device', 'took', mean)];
    const longest = Math.max(...chosen.map((group) => group.max_ns));
    return [
      reading('', 'min', readable.ns(Math.min(...chosen.map((group) => group.min_ns)))),
      reading('device', 'mean', mean),
      reading(isGrouped ? 'faint' : '', 'max', readable.ns(longest)),
      slow > 0 && reading('slow', 'slow steps', readable.count(slow)),
    ];
  };
  return lanesView('Duration of each step', {
    count: groups.length,
    ticks: roundNumbers(first, last).map((step) =>
      [(step - first + 0.5) / (width * groups.length), String(step)]),
    name: (at) => width === 1 ? `step ${first + at}`
      : `steps ${first + at * width} to ${Math.min(first + (at + 1) * width - 1, last)}`,
  }, [{
    title: 'Duration of each step',
    top: readable.ns(most),
    size: 'tall',
    shapes: [
      layer('faint', (group) => group.max_ns),
      layer('slow', (group) => group.outliers && group.max_ns),
      layer('device', (group) => group.count > group.outliers ? group.sum_ns / group.count : 0),
    ],
    read,
  }]);
}

/** @param {Table} table */
function ranksView(table) {
  const [total, collective, waiting, pids] =
    ['total_ns', 'collective_ns', 'sync_ns', 'pid'].map((name) => numbersOf(table, name));
  const ranks = columnOf(table, 'rank');
  const hosts = columnOf(table, 'host');
  const rest = total.map((ns, row) => Math.max(ns - collective[row] - waiting[row], 0));
  /** @type {[string, string, number[]][]} */
  const layers = [
    ['other', 'other calls', rest],
    ['sync', 'waiting', waiting],
    ['collective', 'collectives', collective],
  ];
  const gap = total.length > 100 ? 0 : 0.2;
  const most = Math.max(...total);
  /** @param {number} row */
  const name = (row) => (ranks[row] === null ? `pid ${pids[row]}` : `rank ${ranks[row]}`);
  return lanesView('Time in calls of each rank', {
    count: total.length,
    ticks: roundNumbers(0, total.length - 1).map((row) => [(row + 0.5) / total.length, name(row)]),
    name: (row) => `${name(row)} on ${hosts[row]}`,
  }, [{
    title: 'Time in calls',
    top: readable.ns(most),
    size: 'tall',
    shapes: stacked(layers.map(([colour, , ns]) => [colour, ns]), most, gap),
    read: (row) => layers.map(([colour, label, ns]) => sum(ns) > 0 &&
      reading(colour, row === null ? `${label}, mean` : label,
        readable.ns(row === null ? sum(ns) / ns.length : ns[row]))),
  }]);
}
