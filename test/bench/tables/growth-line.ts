import { duration, verdict, type Line } from '../table.js';

export const GROWTH_COLUMNS = ['Case', 'Small', 'Ten times larger', 'Growth', 'Goal'];

/** A line for each figure that has a label. */
export function growthLines(
  [small, large]: Record<string, number>[],
  labels: Record<string, string>,
  show = duration,
): Line[] {
  return Object.entries(labels).map(([key, label]) => {
    // Rounded up, so that a miss never reads as its goal.
    const growth = Math.ceil((large![key]! / small![key]!) * 10) / 10;
    const sizes = [show(small![key]!), show(large![key]!)];
    return { cells: [label, ...sizes, `${growth.toFixed(1)}x`, verdict('10x at most', growth <= 10)] };
  });
}
