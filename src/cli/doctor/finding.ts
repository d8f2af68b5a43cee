export interface Finding {
  /** `node`, `config`, `files`, `hub`, `engine`, `port` or `server`. */
  readonly check: string;
  readonly verdict: 'ok' | 'note' | 'problem';
  readonly summary: string;
  /** The cause, and how to mend it. */
  readonly details?: readonly string[];
}
