// Lays out the page. It comes last, and uses what the other scripts declare.
'use strict';

const LABEL_WIDTH = 9; // in the lines of the summary

/** @param {string} selector */
const inPage = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @type {(id: string, title: string, ...children: Child[]) => void} */
const addSection = (id, title, ...children) => {
  if (!children.some(Boolean)) return;
  inPage('main').append(html('section', {id}, html('h2', {}, title), ...children));
  inPage('#links').append(html('a', {href: `#${id}`}, title));
};

/** @type {(name: string, value: string, detail: string, isAlert?: boolean) => HTMLElement} */
const figure = (name, value, detail, isAlert) =>
  html('div', {}, html('dt', {}, name), html('dd', {}, value),
    html('dd', {class: isAlert ? 'alert' : ''}, detail));

/** @type {(run: Run, ns: number) => string} */
const shareOfRun = (run, ns) =>
  `${share(ns, run.recorded_ns)} of ${run.from_ns !== undefined ? 'the window'
    : run.recorded_ns < run.wall_ns ? 'recorded' : 'wall'}`;

/** @param {Run} run */
function header(run) {
  const {series, from_ns: fromNs} = run;
  const part = fromNs === undefined ? 'the steady state' : 'the window';
  const mean = series.device_count > 1 ? `mean of ${counted(series.device_count, 'device')}` : '';
  const started = `${new Date(run.start_unix_ms).toISOString().slice(0, 19).replace('T', ' ')} UTC`;
  const busyNs = sum(series.all_devices_ns) / series.device_count;
  const copied = sum(Object.values(series.bytes).map(sum));
  const findings = run.tables.finding;
  const savingNs = findings ? Math.max(...numbersOf(findings, 'saving_ns')) : 0;
  return html('header', {},
    html('h1', {}, run.program),
    html('p', {}, `${started} · ${run.host}${run.has_one_host ? '' : ' and other hosts'}`),
    html('dl', {class: 'figures'},
      fromNs === undefined
        ? figure('Wall time', `${run.knows_wall ? '' : '≥ '}${readable.ns(run.wall_ns)}`,
          counted(run.processes, 'process', 'processes'))
        : figure('Window', readable.ns(run.wall_ns - fromNs), `from ${readable.ns(fromNs)}`),
      run.recorded_ns < run.wall_ns - (fromNs || 0) &&
        figure('Recorded', readable.ns(run.recorded_ns), 'shares are of this'),
      run.step_ns !== undefined && figure('Step', readable.ns(run.step_ns), `mean in ${part}`),
      figure('Calls', `${run.knows_calls ? '' : '≥ '}${readable.count(run.calls)}`,
        `${readable.count(run.failed)} failed${run.knows_calls ? '' : ', an unknown number lost'}`,
        run.failed > 0 || !run.knows_calls),
      series.device_count > 0 && (run.steady_ns
        ? figure('Device busy', share(run.steady_busy_ns || 0, run.steady_ns),
          `${mean && `${mean} `}in ${part}`)
        : figure('Device busy', share(busyNs, run.recorded_ns), mean || readable.ns(busyNs))),
      copied > 0 && figure('Copied', readable.bytes(copied), 'in all directions'),
      savingNs > 0 && figure('Could save', readable.ns(savingNs),
        `by the largest fix, ${shareOfRun(run, savingNs)}`)));
}

/**
 * The first paragraph says how the run ended. The page itself has the rest in more detail.
 * @param {Run} run
 */
function summaryView(run) {
  const missing = run.missing_rows;
  const lines = run.summary.split('\n\n')[0].trimEnd().split('\n').flatMap((line, at) => {
    const [label, text] =
      at ? [line.slice(0, LABEL_WIDTH), line.slice(LABEL_WIDTH)] : ['run', line];
    return [html('dt', {}, label), html('dd', {}, text.replace(/ \| | {3}/g, ' · '))];
  });
  return [
    html('dl', {class: 'lead'}, ...lines),
    html('details', {}, html('summary', {}, 'As the terminal shows it'),
      html('pre', {tabindex: 0}, run.summary)),
    missing > 0 && (run.rows
      ? note(`${counted(missing, 'call')} without a row: only the totals of functions count them.`)
      : note('No call has a row, so there are only totals. ', code('--level calls'),
        ' adds kernels, copies and charts over time.')),
    run.untimed > 0 && note(`${counted(run.untimed, 'operation')} whose device time never came.`),
    !run.has_device_time && note('Only host times were recorded. ',
      code('acceltap run --device-time'), ' adds those of kernels and copies on the device.'),
  ];
}

/** @type {(view: string, table: Table, kept?: string) => Child} */
const leftOut = (view, table, kept = 'first') =>
  table.rows.length < table.row_count && note(
    `This page has only the ${kept} ${readable.count(table.rows.length)} of `,
    `${counted(table.row_count, 'row')}. `,
    code(`acceltap report --by ${view}`), ' lists them all.');

/** @param {Run} run */
function findingsView(run) {
  const table = run.tables.finding;
  if (!table) {
    return [note(run.missing_rows ? 'None, but most rules need every call to have its row.'
      : 'None of the rules found anything to fix.')];
  }
  const [rules, places, evidence, advice] = ['rule', 'where', 'evidence', 'advice']
    .map((name) => columnOf(table, name).map((cell) => String(cell || '')));
  const leastNs = numbersOf(table, 'least_saving_ns');
  const items = numbersOf(table, 'saving_ns').map((ns, row) => html('li', {},
    html('div', {class: 'saving'}, html('b', {}, ns ? readable.ns(ns) : '–'),
      ns ? `${leastNs[row] < ns * 2 / 3 ? 'at most ' : ''}to save, ${shareOfRun(run, ns)}`
        : 'no saving estimated'),
    html('div', {},
      html('h3', {}, html('span', {class: 'rule'}, rules[row]), ' ', code(places[row])),
      html('p', {}, evidence[row]),
      html('p', {class: 'advice'}, advice[row]))));
  const rest = items.splice(5);
  return [
    html('ol', {class: 'findings'}, ...items),
    rest.length > 0 && html('details', {}, html('summary', {}, `${rest.length} more`),
      html('ol', {class: 'findings'}, ...rest)),
    leftOut('finding', table),
  ];
}

/** @type {(run: Run, table: Table) => Child[]} */
const functionsView = (run, table) => {
  const {chart, column: extra} = latencies(run, table) || {};
  const lead = ['function', 'total_ns', 'percent', 'calls', 'errors', 'category', 'p50_ns',
    'p99_ns', 'max_ns', 'bytes', 'device_ns'];
  return [
    chart,
    chart && note('Choose a small histogram to see it here. Heights are square roots of counts. ',
      run.histograms.length < table.rows.length &&
        `Only the first ${counted(run.histograms.length, 'function')} have one.`),
    tableView(table, 'Functions', {bar: ['total_ns'], lead, extra}),
    leftOut('function', table),
  ];
};

/** @param {Run} run */
function layOut(run) {
  document.title = `${run.program} · acceltap report`;
  inPage('main').append(header(run));
  addSection('summary', 'Summary', ...summaryView(run));
  addSection('finding', 'Findings', ...findingsView(run));
  addSection('wall', 'Wall time', ...wallView(run), run.wall && run.processes > 1 &&
    note('Where processes overlap, an instant belongs to the call that began first.'));
  addSection('time', 'Over time', ...timeView(run));

  const {tables, steps} = run;
  /** @type {(view: string, title: string, bar: string[], chart?: Child, kept?: string) => void} */
  const addTable = (view, title, bar, chart, kept) => {
    const table = tables[view];
    if (!table) return;
    addSection(view, title, chart, tableView(table, title, {bar}), leftOut(view, table, kept));
  };
  addTable('step', 'Steps', ['duration_ns'], steps && stepsView(steps), 'longest');
  if (tables.rank) {
    const isJob = columnOf(tables.rank, 'rank').some((rank) => rank !== null);
    const chart = ranksView(tables.rank);
    addTable('rank', isJob ? 'Ranks' : 'Processes', ['total_ns'], chart, 'most unusual');
  }
  if (tables.function) addSection('function', 'Functions', ...functionsView(run, tables.function));
  addTable('kernel', 'Kernels', ['total_ns', 'calls']);
  addTable('copy', 'Copies', ['device_ns', 'host_ns']);
  /** @type {(table?: Table) => Child} */
  const elsewhere = (table) => table && sum(numbersOf(table, 'elsewhere')) > 0 &&
    note('"elsewhere" is the kernels, copies and fills that other threads asked for meanwhile. ',
      'The other columns leave them out.');
  addTable('range', 'Ranges', ['total_ns'], elsewhere(tables.range));
  addTable('model', 'Models', ['total_ns'], elsewhere(tables.model));
  addTable('caller', 'Callers', ['total_ns']);
  addTable('operator', 'Operators', ['device_ns', 'host_ns']);
  addTable('idle', 'Idle time', ['idle_ns'], !run.has_device_time &&
    note('Without device times, the device may have been at work in these gaps.'));
  addTable('memory', 'Memory at the peak', ['peak_bytes']);
  addTable('device', 'Devices', ['busy_ns']);
  addTable('thread', 'Threads', ['total_ns']);
  inPage('main').append(html('footer', {}, `Made by acceltap ${run.version}`));
}

const preference = matchMedia('(prefers-color-scheme: dark)');
const followPreference = () => inPage('html').classList.toggle('dark', preference.matches);
preference.addEventListener('change', followPreference);
followPreference();
inPage('#theme').addEventListener('click', () => inPage('html').classList.toggle('dark'));

layOut(JSON.parse(String(inPage('#data').textContent)));
