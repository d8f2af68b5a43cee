// A bar for each ratio. It brings its own background, so that it reads the same on light and dark pages.
import { times, type Ratio } from './table.js';

export interface Group {
  title: string;
  ratios: Ratio[];
}

const WIDTH = 760;
const MARGIN = 24;
const BARS_LEFT = 230;
const BARS_WIDTH = 430;
const ROW = 30;
const COLOURS = {
  page: '#ffffff',
  edge: '#d0d7de',
  ink: '#1f2328',
  faint: '#59636e',
  met: '#2f81f7',
  missed: '#e8a33d',
};

function text(x: number, y: number, words: string, attributes = '') {
  const escaped = words.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return `<text x="${x}" y="${y}" ${attributes}>${escaped}</text>`;
}

export function chart(groups: Group[]): string {
  const all = groups.flatMap(({ ratios }) => ratios);
  const largest = Math.max(...all.flatMap(({ value, floor }) => [value, floor]));
  const xOf = (ratio: number) => Math.round(BARS_LEFT + (ratio / largest) * BARS_WIDTH);
  const faint = `fill="${COLOURS.faint}"`;
  const title = 'How many times less CPU a call takes in mcp-hub';
  const parts = [
    text(MARGIN, 38, title, 'font-size="18" font-weight="600"'),
    text(MARGIN, 60, 'Longer is better. A tick marks the floor; an amber bar falls short of it.', faint),
  ];
  let y = 70;
  for (const group of groups) {
    y += ROW + 4;
    parts.push(text(MARGIN, y, group.title, 'font-weight="600"'));
    for (const { label, value, floor } of group.ratios) {
      y += ROW;
      const fill = value >= floor ? COLOURS.met : COLOURS.missed;
      parts.push(
        text(BARS_LEFT - 12, y, label, 'text-anchor="end"'),
        `<rect x="${BARS_LEFT}" y="${y - 14}" width="${xOf(value) - BARS_LEFT}" height="18" rx="2" fill="${fill}"/>`,
        `<rect x="${xOf(floor) - 1}" y="${y - 17}" width="2" height="24"/>`,
        text(xOf(Math.max(value, floor)) + 10, y, times(value), 'font-weight="600"'),
      );
    }
  }
  const height = y + MARGIN + 4;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img" font-family="system-ui, sans-serif" font-size="14" fill="${COLOURS.ink}">`,
    `<title>${title}</title>`,
    `<rect x="0.5" y="0.5" width="${WIDTH - 1}" height="${height - 1}" rx="8" fill="${COLOURS.page}" stroke="${COLOURS.edge}"/>`,
    ...parts,
    '</svg>\n',
  ].join('\n');
}
