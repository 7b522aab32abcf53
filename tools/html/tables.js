// Any view, as a table that can be sorted and filtered.
'use strict';

const FIRST_ROWS = 12;
const MORE_ROWS = 200;

/**
 * @typedef {object} ShownColumn
 * @property {string} name
 * @property {Unit} [unit] Without one it cannot be sorted.
 * @property {(row: number) => HTMLElement} cell
 */

/** @type {(table: Table, name: string) => Cell[]} */
const columnOf = (table, name) => {
  const at = table.columns.findIndex((column) => column.name === name);
  return table.rows.map((row) => (at < 0 ? null : row[at]));
};

/** @type {(table: Table, name: string) => (string | undefined)[]} */
const shortNamesOf = (table, name) =>
  table.rows.map((row) => Object(row[table.columns.length])[name]);

/** @type {(table: Table, name: string) => number[]} */
const numbersOf = (table, name) => columnOf(table, name).map(Number);

/**
 * @param {Table} table
 * @param {{name: string, unit: Unit}} column
 * @param {boolean} hasBar
 * @returns {ShownColumn}
 */
function shownColumn(table, {name, unit}, hasBar) {
  const values = columnOf(table, name);
  const shortNames = shortNamesOf(table, name);
  const largest = hasBar ? Math.max(...values.map(Number), 1) : 0;
  /** @param {number} row */
  const cell = (row) => {
    const value = values[row];
    if (value === null) return html('td');
    if (typeof value === 'string') {
      const mark = name === 'category' && value in CATEGORIES && swatch(value);
      const text = name === 'file' ? value.replace(/^.+(?=(\/[^/]+){2}$)/, '…') : value;
      const shown = html('div', {title: value}, mark, shortNames[row] ?? text);
      return html('td', {class: 'text'}, shown);
    }
    if (name === 'outlier') return html('td', {class: 'alert'}, value ? 'slow' : '');
    const shown = html('td', {title: `${name} = ${value}`}, readable[unit](value));
    shown.classList.toggle('alert', name === 'errors' && value > 0);
    shown.classList.toggle('measured', hasBar);
    if (hasBar) shown.style.setProperty('--share', `${(100 * value) / largest}%`);
    return shown;
  };
  return {name, unit, cell};
}

/**
 * What is not known comes last in either direction.
 * @type {(one: Cell, other: Cell, direction: number) => number}
 */
const compareCells = (one, other, direction) =>
  one === null || other === null
    ? Number(one === null) - Number(other === null)
    : direction * (Number(one > other) - Number(one < other));

/**
 * @param {Table} table
 * @param {string} title
 * @param {object} layout
 * @param {string[]} layout.bar The first of these columns that has values gets bars.
 * @param {string[]} [layout.lead] The columns that come before the others.
 * @param {ShownColumn} [layout.extra] One more, which comes third.
 */
function tableView(table, title, {bar, lead = [], extra}) {
  const known = table.columns.filter(({name}) => columnOf(table, name).some((v) => v !== null));
  const barred = bar.find((name) => known.some((column) => column.name === name));
  /** @param {{name: string}} column */
  const place = ({name}) => (lead.includes(name) ? lead.indexOf(name) : lead.length);
  const columns = known
    .sort((one, other) => place(one) - place(other))
    .map((column) => shownColumn(table, column, column.name === barred));
  if (extra) columns.splice(2, 0, extra);

  const texts = table.rows.map((row) =>
    row.filter((cell, at) => cell !== null && ['text', 'id'].includes(table.columns[at]?.unit))
      .join('\n').toLowerCase());
  const order = table.rows.map((_, row) => row);
  let limit = FIRST_ROWS;

  const body = html('tbody');
  const filter =
    html('input', {type: 'search', placeholder: 'Filter', 'aria-label': `Filter ${title}`});
  const status = html('span', {role: 'status'});
  const more = html('button', {type: 'button', class: 'more'});

  function show() {
    const words = filter.value.toLowerCase().split(' ');
    const found = order.filter((row) => words.every((word) => texts[row].includes(word)));
    const shown = found.slice(0, limit);
    body.replaceChildren(...shown.map((row) => html('tr', {}, ...columns.map((c) => c.cell(row)))));
    const some = shown.length < found.length ? `${readable.count(shown.length)} of ` : '';
    status.textContent = some + counted(found.length, filter.value ? 'matching row' : 'row');
    more.textContent = `Show ${Math.min(found.length - shown.length, MORE_ROWS)} more`;
    more.hidden = !some;
  }

  const headers = columns.map(({name, unit}) => {
    const header = html('th', {scope: 'col', class: !unit || unit === 'text' ? 'text' : ''});
    if (!unit) return fill(header, {}, [name]);
    const button = html('button', {type: 'button'}, heading(name));
    button.addEventListener('click', () => {
      const was = header.getAttribute('aria-sort');
      const ascends = was ? was === 'descending' : unit === 'text' || unit === 'id';
      headers.forEach((each) => each.removeAttribute('aria-sort'));
      header.setAttribute('aria-sort', ascends ? 'ascending' : 'descending');
      const values = columnOf(table, name);
      order.sort((one, other) => compareCells(values[one], values[other], ascends ? 1 : -1));
      show();
    });
    return fill(header, {}, [button]);
  });

  filter.addEventListener('input', show);
  more.addEventListener('click', () => {
    limit += MORE_ROWS;
    show();
  });
  show();
  return html('div', {class: 'table'},
    table.rows.length > 1 && html('div', {class: 'tools'}, filter, status),
    html('div', {class: 'scroller', tabindex: 0, role: 'region', 'aria-label': `Table of ${title}`},
      html('table', {}, html('thead', {}, html('tr', {}, ...headers)), body)),
    more);
}
