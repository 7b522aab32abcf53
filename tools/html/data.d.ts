// The object that page.c puts into the page. Times are nanoseconds.

type Unit = 'text' | 'id' | 'count' | 'ns' | 'bytes' | 'percent' | 'rate';
type Cell = string | number | null;

interface Table {
  row_count: number; // before any were left out
  columns: {name: string; unit: Unit}[];
  rows: Cell[][]; // a row may end in one more item, which shortNamesOf() reads
}

// Bucket n has the durations from 2^(n/4) ns on.
interface Histogram {
  first: number;
  counts: number[];
}

interface Device {
  host: string;
  api: string;
  device: number;
}

// Each array of numbers has one for every bin of wall time, summed over the processes.
interface Series {
  bin_ns: number;
  call_ns: Record<string, number[]>; // by category
  bytes: Record<string, number[]>; // by direction
  paused_ns: number[]; // when no process was recorded
  devices: (Device & {name: string; busy_ns: number[]})[]; // the busiest
  device_count: number;
  all_devices_ns: number[];
  gauges: (Device & {die?: number; metric: string; thousandths: (number | null)[]})[];
  has_more_gauges: boolean;
}

interface Steps {
  first: number;
  last: number;
  width: number; // the step numbers in a group
  groups: {count: number; outliers: number; sum_ns: number; min_ns: number; max_ns: number}[];
}

interface Wall {
  first_launch_ns?: number;
  own_ns: number; // of acceltap's timing, from the first launch on
  before_ns: Record<string, number>; // by category
  after_ns: Record<string, number>;
}

interface Run {
  version: string;
  program: string;
  host: string;
  has_one_host: boolean;
  processes: number;
  start_unix_ms: number;
  wall_ns: number; // or the end of the window
  from_ns?: number; // the start of the window
  step_ns?: number; // the mean in the steady state or the window
  steady_ns?: number; // that time, and the busy part of it, summed over the devices
  steady_busy_ns?: number;
  recorded_ns: number; // of that; shares are of this
  knows_wall: boolean;
  has_device_time: boolean;
  missing_rows: number; // those of getters that were only counted are not missing
  knows_calls: boolean; // or else `calls` is a lower bound
  calls: number;
  rows: number;
  failed: number;
  untimed: number; // operations whose device time never came
  summary: string;
  histograms: (Histogram | null)[]; // for the rows of the table of functions
  wall?: Wall;
  series: Series;
  steps?: Steps;
  tables: Record<string, Table | undefined>; // by view
}
