export interface Finding {
  readonly check: 'node' | 'config' | 'files' | 'hub' | 'engine' | 'port' | 'server';
  readonly verdict: 'ok' | 'note' | 'problem';
  readonly summary: string;
  /** The cause, and how to mend it. */
  readonly details?: readonly string[];
}
