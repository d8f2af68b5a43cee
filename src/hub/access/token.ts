import { Emitter } from '../../base/emitter.js';
import type { Home } from '../../home/home.js';
import { readToken, writeNewToken } from '../../home/token.js';
import { isSameSecret } from './secrets.js';

/** The running hub's token. It follows the file, so that rotating needs no restart. */
export class Token {
  readonly rotated: Emitter = new Emitter();
  private current: string;

  constructor(private readonly home: Home) {
    this.current = readToken(home) ?? writeNewToken(home);
  }

  get value(): string {
    return this.current;
  }

  matches(offered: string): boolean {
    if (isSameSecret(offered, this.current)) return true;
    // A client may hold a new token before the file watcher has noticed it.
    this.refresh();
    return isSameSecret(offered, this.current);
  }

  refresh(): void {
    let stored: string | undefined;
    try {
      stored = readToken(this.home);
    } catch {
      // A half-saved file must not lock everyone out. The next start reports a lasting fault.
    }
    if (stored === undefined || stored === this.current) return;
    this.current = stored;
    this.rotated.emit();
  }
}
