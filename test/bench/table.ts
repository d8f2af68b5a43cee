import type { Scope } from '../support/hub.js';

/** What a row is given to run with. All that it starts is stopped when it ends. */
export interface Run extends Scope {
  rounds: number;
  /** The length of one round under load. */
  seconds: number;
  /** Set when the hub is to be profiled: the file's path, without its extension. */
  profile?: string;
  /** The path of a file with servers' tools, and queries for them. */
  toolList?: string;
}

export interface Ratio {
  label: string;
  value: number;
  floor: number;
}

export interface Line {
  cells: string[];
  /** For the chart. */
  ratio?: Ratio;
}

export interface Table {
  title: string;
  method: string;
  columns: string[];
  /** Its rounds' share of the usual length, where a table has many rows. */
  roundShare?: number;
  rows: Record<string, (run: Run) => Promise<Line[]>>;
}

const threeDigits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

export const figure = (value: number) => threeDigits.format(value);

export function duration(ms: number) {
  if (ms < 1) return `${figure(ms * 1000)} µs`;
  return ms < 1000 ? `${figure(ms)} ms` : `${figure(ms / 1000)} s`;
}

export const mebibytes = (value: number) => `${figure(value)} MiB`;

/** Rounded down, so that a miss never reads as its goal. */
export const times = (ratio: number) => `${(Math.floor(ratio * 100) / 100).toFixed(2)}x`;

export const verdict = (goal: string, isMet: boolean) => `${goal}: ${isMet ? 'met' : '**missed**'}`;

export function markdown({ title, method, columns }: Table, lines: Line[]) {
  const row = (cells: string[]) => `| ${columns.map((_, index) => cells[index] ?? '').join(' | ')} |`;
  const rows = [columns, columns.map(() => '---'), ...lines.map((line) => line.cells)].map(row);
  return [`## ${title}`, '', method, '', ...rows, ''].join('\n');
}
