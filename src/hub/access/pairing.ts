import { createHash } from 'node:crypto';
import { messageOf } from '../../base/errors.js';
import type { Home } from '../../home/home.js';
import { readText, writePrivateFile } from '../../home/private-file.js';
import { HOW_TO_PAIR } from '../../protocol/messages.js';
import type { Log } from '../log/log.js';
import { CODE_LIFETIME_MS, isSameCode, newCode } from './secrets.js';
import type { Token } from './token.js';

const MAX_WRONG_CODES = 20;
const MAX_CURRENT_CODES = 20;
const PRINT_INTERVAL_MS = 3000;

/** Single-use codes that a browser trades for the token. */
export class Pairing {
  usedCodes = 0;
  private codes: { code: string; expiresAt: number }[] = [];
  private wrongCodes = 0;
  private lastRequestAt = -Infinity;

  constructor(
    private readonly home: Home,
    private readonly token: Token,
    private readonly log: Log,
  ) {
    token.rotated.listen(() => {
      this.codes = [];
      this.lastRequestAt = -Infinity;
    });
  }

  issue(): string {
    const code = newCode();
    if (!this.codes.some(({ expiresAt }) => Date.now() < expiresAt)) this.wrongCodes = 0;
    this.codes = [...this.codes, { code, expiresAt: Date.now() + CODE_LIFETIME_MS }].slice(
      -MAX_CURRENT_CODES,
    );
    return code;
  }

  printUnlessPaired(): void {
    if (readText(this.home.paired) !== this.tokenFingerprint()) this.print();
  }

  /** Anyone may ask, so this is rationed. Says whether it printed a code. */
  printOnRequest(): boolean {
    if (performance.now() - this.lastRequestAt < PRINT_INTERVAL_MS) return false;
    this.lastRequestAt = performance.now();
    this.print();
    return true;
  }

  redeem(typed: string): boolean {
    const index = this.codes.findIndex(
      ({ code, expiresAt }) => isSameCode(typed, code) && Date.now() < expiresAt,
    );
    if (index >= 0) {
      this.codes.splice(index, 1);
      this.usedCodes++;
      // The code that was just printed may be this one, so the next browser must not be sent to read it.
      this.lastRequestAt = -Infinity;
      this.rememberPaired();
    } else if (this.codes.length > 0 && ++this.wrongCodes >= MAX_WRONG_CODES) {
      this.codes = [];
      this.wrongCodes = 0;
      this.log.logger.warn(
        'Too many wrong pairing codes, so the current ones are void. "mcp-hub pair" gives a new one.',
      );
    }
    return index >= 0;
  }

  private print(): void {
    const pairingCode = this.issue();
    this.log.announce(`Pairing code: ${pairingCode}\n${HOW_TO_PAIR}`, { pairingCode });
  }

  /** Tied to the token, since a new token unpairs every browser. */
  private tokenFingerprint(): string {
    return createHash('sha256').update(this.token.value).digest('hex').slice(0, 8);
  }

  private rememberPaired(): void {
    try {
      writePrivateFile(this.home.paired, this.tokenFingerprint());
    } catch (error) {
      this.log.logger.warn(messageOf(error));
    }
  }
}
