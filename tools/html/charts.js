// The charts of where wall time went, and of what happened when.
'use strict';

/** @type {Record<string, string[]>} */
const METRICS = {
  frequency_mhz: ['Clock', 'MHz'],
  power_w: ['Power', 'W'],
  temperature_c: ['Temperature', '°C'],
};

/**
 * @param {string} title
 * @param {Record<string, number>} inCalls By category.
 * @param {number} ns
 * @param {number} wholeNs
 * @param {number} ownNs
 */
function partsBar(title, inCalls, ns, wholeNs, ownNs = 0) {
  const outsideNs = ns - sum(Object.values(inCalls)) - ownNs;
  const parts = Object.entries(CATEGORIES)
    .map(([colour, name]) => ({colour, name, ns: inCalls[colour] || 0}))
    .sort((one, other) => other.ns - one.ns)
    .concat({colour: 'outside', name: 'acceltap\'s timing', ns: ownNs})
    .concat({colour: 'outside', name: 'outside calls', ns: outsideNs})
    .filter((part) => part.ns > 0);
  const bar = html('div', {class: 'parts'}, ...parts.map((part) => {
    const piece = html('i', {class: part.colour, title: `${part.name} ${readable.ns(part.ns)}`});
    piece.style.flexGrow = String((1000 * part.ns) / ns);
    return piece;
  }));
  bar.style.width = `${(100 * ns) / wholeNs}%`;
  const ofWhole = ns < wholeNs && ` · ${share(ns, wholeNs)}`;
  return html('div', {class: 'phase'},
    html('h3', {}, `${title} `, html('span', {}, readable.ns(ns), ofWhole)),
    bar,
    html('div', {class: 'legend'},
      ...parts.map((part) => reading(part.colour, part.name, readable.ns(part.ns)))));
}

/** @param {Run} run */
function wallView({wall, recorded_ns: wallNs, tables}) {
  if (wall && wall.first_launch_ns === 0) {
    return [partsBar('In all', wall.after_ns, wallNs, wallNs, wall.own_ns)];
  }
  if (wall && wall.first_launch_ns !== undefined) {
    return [
      partsBar('Before the first launch', wall.before_ns, wall.first_launch_ns, wallNs),
      partsBar('From then on', wall.after_ns, wallNs - wall.first_launch_ns, wallNs, wall.own_ns),
    ];
  }
  if (wall) return [partsBar('In all', wall.before_ns, wallNs, wallNs, wall.own_ns)];
  if (!tables.function) return [];
  /** @type {Record<string, number>} */
  const sums = {};
  const selfNs = numbersOf(tables.function, 'self_ns');
  columnOf(tables.function, 'category').map(String).forEach((category, row) => {
    sums[category] = (sums[category] || 0) + selfNs[row];
  });
  return [partsBar('In calls, summed over threads', sums, sum(selfNs), sum(selfNs))];
}

/**
 * Time, as a share of each bin.
 * @param {Run} run
 * @param {string} title
 * @param {[string, string, number[]][]} layers Colours, names and times.
 * @param {number} sharers How many processes or devices the times are summed over.
 * @returns {Lane}
 */
function shareLane(run, title, layers, sharers) {
  const full = run.series.bin_ns * sharers;
  return {
    title,
    top: '100%',
    shapes: stacked(layers.map(([colour, , values]) => [colour, values]), full),
    read: (at) => layers.map(([colour, name, values]) => {
      const part = at === null ? sum(values) : values[at];
      const whole = at === null ? run.recorded_ns * sharers : full;
      if (colour === 'paused') {
        return part > 0 && reading(colour, name, readable.ns(part / sharers));
      }
      const isShown = part >= whole / 2000 || layers.length === 1;
      return isShown && reading(colour, name, share(part, whole));
    }),
  };
}

/** @type {(series: Series) => Lane} */
const copyLane = ({bytes, bin_ns: binNs}) => {
  const layers = Object.entries(bytes);
  const most = Math.max(...layers[0][1].map((_, at) => sum(layers.map(([, bins]) => bins[at]))));
  return {
    title: 'Copy bandwidth',
    top: readable.rate(most / binNs),
    shapes: stacked(layers.map(([direction, bins]) => [`copy ${direction}`, bins]), most),
    read: (at) => layers.map(([direction, bins]) =>
      reading(`copy ${direction}`, DIRECTIONS[direction] || 'direction not known',
        at === null ? readable.bytes(sum(bins)) : readable.rate(bins[at] / binNs))),
  };
};

/** @type {(run: Run, device: Device) => string} */
const deviceName = (run, {host, api, device}) =>
  `${api} ${device}${run.has_one_host ? '' : ` on ${host}`}`;

/** @type {(run: Run, gauge: Series['gauges'][0]) => Lane} */
const gaugeLane = (run, gauge) => {
  const [metric, unit] = METRICS[gauge.metric];
  const points = gauge.thousandths.flatMap((value, at) => (value === null ? [] : {at, value}));
  const most = Math.max(...points.map(({value}) => value));
  const least = Math.min(...points.map(({value}) => value));
  /** @param {number} value */
  const text = (value) => `${readable.count(Math.round(value / 100) / 10)} ${unit}`;
  const line = points.map(({at, value}) => `${at + 0.5} ${100 - (96 * value) / (most || 1)}`);
  return {
    title: `${metric} of ${deviceName(run, gauge)}${'die' in gauge ? `, die ${gauge.die}` : ''}`,
    top: text(most),
    size: 'low',
    shapes: [svg('path', {class: 'line', d: `M${line.join('L')}h0.5`})],
    read: (at) => {
      if (at === null) return [reading('', 'min', text(least)), reading('', 'max', text(most))];
      const latest = points.filter((point) => point.at <= at).pop();
      return [latest && reading('', '', text(latest.value))];
    },
  };
};

/** @param {Run} run */
function timeView(run) {
  const {series} = run;
  /** @type {Lane[]} */
  const lanes = [];
  if (run.rows) {
    /** @type {[string, string, number[]][]} */
    const layers = Object.keys(CATEGORIES).filter((category) => category in series.call_ns)
      .map((category) => [category, CATEGORIES[category], series.call_ns[category]]);
    layers.push(['paused', run.from_ns === undefined ? 'recording paused' : 'left out',
      series.paused_ns.map((ns) => ns * run.processes)]);
    const mean = run.processes > 1 ? `, mean of ${readable.count(run.processes)} processes` : '';
    lanes.push(shareLane(run, `Host in calls${mean}`, layers, run.processes));
  }
  const isLate = run.from_ns !== undefined &&
    sum(series.all_devices_ns) < 0.9 * (run.steady_busy_ns || 0);
  const hasMany = !isLate && series.device_count > series.devices.length;
  if (hasMany) {
    lanes.push(shareLane(run, `Mean of ${readable.count(series.device_count)} devices`,
      [['device', 'busy', series.all_devices_ns]], series.device_count));
  }
  const devices = series.devices.sort((one, other) =>
    one.host.localeCompare(other.host, 'en', {numeric: true}) || one.device - other.device);
  for (const device of isLate ? [] : devices) {
    const title = `Device ${deviceName(run, device)}${device.name && ` · ${device.name}`}`;
    const lane = shareLane(run, title, [['device', 'busy', device.busy_ns]], 1);
    lanes.push({...lane, size: series.device_count > 2 ? 'low' : ''});
  }
  if (!isLate && Object.keys(series.bytes).length) lanes.push(copyLane(series));
  // Whatever a device did in a pause was not seen, which is not the same as nothing.
  const pauses = series.paused_ns.map((ns) => Number(ns >= series.bin_ns));
  lanes.forEach((lane) => lane.shapes.unshift(bars('paused', pauses)));
  lanes.push(...series.gauges.map((gauge) => gaugeLane(run, gauge)));
  if (!lanes.length) return [];

  const fromNs = run.from_ns || 0;
  const lengthNs = run.wall_ns - fromNs;
  const count = Math.min(Math.ceil(lengthNs / series.bin_ns) || 1, series.paused_ns.length);
  const unit = lengthNs >= 36e12 ? 36e11 : lengthNs >= 6e11 ? 6e10 : 1;
  /** @type {Axis} */
  const axis = {
    count,
    ticks: roundNumbers(0, lengthNs / unit).map((n) => [(n * unit) / (count * series.bin_ns),
      `${fromNs && n ? '+' : ''}${roundTime(n * unit || fromNs)}`]),
    name: (at) => `at ${readable.ns(fromNs + at * series.bin_ns)}`,
  };
  return [
    lanesView('Activity over time', axis, lanes),
    note(`Each bar is the mean over ${readable.ns(series.bin_ns)}. `,
      'Point at the chart, or use the arrow keys, for its values. ',
      isLate && 'Devices and copies have no lane, since much of their work ran after the window. ',
      hasMany && `Only the ${series.devices.length} busiest devices have their own lane. `,
      series.has_more_gauges && `Only the first ${series.gauges.length} sampled series are shown.`),
  ];
}
