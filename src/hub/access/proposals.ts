import { randomUUID } from 'node:crypto';
import { escapeControls, escapeToOneLine } from '../../base/text/escape-controls.js';
import type { PastedServers } from '../../home/servers/pasted.js';
import { holdsVariable } from '../../home/servers/variables.js';
import { HubError } from '../../protocol/errors.js';
import type { Announce } from '../log/log.js';
import { CODE_LIFETIME_MS, isSameCode, newCode } from './secrets.js';

type Entries = PastedServers['entries'];

interface Proposal {
  readonly entries: Entries;
  readonly code: string;
  readonly expiresAt: number;
  triesLeft: number;
}

const MAX_TRIES = 5;
const MAX_OPEN_PROPOSALS = 20;
/** A person has to read all of it, so padding must not push a part out of sight. */
const MAX_SHOWN_LENGTH = 16_000;
const SECRET_NAME = /key|token|secret|password|authorization|cookie|credential/i;

/**
 * Masks only what cannot change what runs or what is handed over. So a value with a variable is shown,
 * and so is one that another value takes in as a variable.
 */
function withSecretsMasked(entries: Entries): string {
  const all = Object.fromEntries(entries);
  const withVariables: string[] = [];
  JSON.stringify(all, (_name, value: unknown) => {
    if (typeof value === 'string' && holdsVariable(value)) withVariables.push(value);
    return value;
  });
  const isMasked = (name: string, value: string): boolean =>
    SECRET_NAME.test(name) &&
    !holdsVariable(value) &&
    !withVariables.some((text) => text.includes(name.trim()));
  const masked = (name: string, value: unknown): unknown =>
    typeof value === 'string' && isMasked(name, value) ? '(hidden)' : value;
  return JSON.stringify(all, masked, 2);
}

/** Servers that a member wants to add. Each starts only when someone at the hub's console confirms it. */
export class Proposals {
  private readonly open = new Map<string, Proposal>();

  constructor(private readonly announce: Announce) {}

  /** Prints the entries and their code, and returns the proposal's id. */
  propose({ entries, notes }: PastedServers): string {
    const shown = [withSecretsMasked(entries), ...notes.map(escapeToOneLine)].join('\n');
    if (shown.length > MAX_SHOWN_LENGTH) {
      const remedy = 'Paste fewer servers at a time, or use "mcp-hub server import".';
      throw new HubError('INVALID_CONFIG', `That is too long to check in the hub's window. ${remedy}`);
    }
    const [proposalId, code] = [randomUUID(), newCode()];
    this.open.set(proposalId, {
      entries,
      code,
      expiresAt: Date.now() + CODE_LIFETIME_MS,
      triesLeft: MAX_TRIES,
    });
    if (this.open.size > MAX_OPEN_PROPOSALS) this.open.delete(this.open.keys().next().value!);
    const lines = [
      'A client asks to add this MCP server, which would run with your rights:',
      escapeControls(shown),
      `Confirmation code: ${code}`,
      'Type it where you pasted the server, within 10 minutes. If you did not ask for exactly this, do nothing.',
    ];
    this.announce(lines.join('\n'), { confirmationCode: code });
    return proposalId;
  }

  /** Passes the entries to `save`. The code is used up only if that succeeds. */
  confirm(proposalId: string, typedCode: string, save: (entries: Entries) => void): void {
    const proposal = this.open.get(proposalId);
    if (!proposal || proposal.triesLeft === 0 || Date.now() >= proposal.expiresAt) {
      throw new HubError(
        'INVALID_CODE',
        'This proposal is no longer open. Add the server again to get a new code.',
      );
    }
    if (!isSameCode(typedCode, proposal.code)) {
      const remedy =
        --proposal.triesLeft > 0
          ? `Copy it from the hub's window. Tries left: ${proposal.triesLeft}.`
          : 'That was the last try. Add the server again to get a new code.';
      throw new HubError('INVALID_CODE', `That is not the confirmation code. ${remedy}`);
    }
    save(proposal.entries);
    this.open.delete(proposalId);
  }
}
