import type { Figures } from '../measure.js';
import { duration, figure, mebibytes } from '../table.js';

export const LOAD_COLUMNS = ['CPU a call', 'Calls/s', 'p50', 'p99', 'RSS'];

export function loadCells({ cpuMs, perSecond, p50Ms, p99Ms, rssMiB }: Figures) {
  return [duration(cpuMs), figure(perSecond), duration(p50Ms), duration(p99Ms), mebibytes(rssMiB)];
}
