// The three ways in which tools and calls stand in a prompt.
import type { Provider } from './native/provider.js';
import { nativeMessages } from './native/write.js';
import { defuse, listTools, teachTools, writeCall, writeResponse } from './text/write.js';
import type { Definition, Message, Round } from './transcript.js';

export interface Dialect {
  /** Definitions, and their servers' instructions, as the model gets them. */
  readonly describe: (definitions: readonly Definition[], instructions?: string) => string;
  /** What a search answers. Native definitions join the next request, so their names are enough. */
  describeFound(definitions: readonly Definition[], instructions: string): string;
  write(round: Round): Message[];
}

const followedBy = (text: string, instructions = '', turnMarkers: readonly string[] = []): string =>
  instructions ? `${text}\n${defuse(instructions, turnMarkers)}` : text;

export const nativeDialect = (provider: Provider): Dialect => ({
  describe: (definitions, instructions) =>
    followedBy(
      JSON.stringify(definitions.map((definition) => ({ type: 'function', function: definition }))),
      instructions,
    ),
  describeFound: (definitions, instructions) =>
    followedBy(definitions.map(({ name }) => name).join(', '), instructions),
  // A call that could not be read has no native form.
  write: (round) =>
    round.calls.length > 0 ? nativeMessages(round, provider) : taughtChatDialect.write(round),
});

/** The model's own spelling where it is known: a local model then has nothing to read again. */
function said({ story, calls, written }: Round): string {
  if (written === undefined) return [story.trimEnd(), ...calls.map(writeCall)].filter(Boolean).join('\n');
  const isOpen = written.lastIndexOf('<tool_call>') > written.lastIndexOf('</tool_call>');
  return isOpen ? `${written}</tool_call>` : written;
}

function heard({ calls, notes = [] }: Round, turnMarkers: readonly string[]): string {
  const results = calls.map(({ result }) => writeResponse(result, turnMarkers));
  return [...results, ...notes.map((note) => `[${note}]`)].join('\n');
}

const taught = (turnMarkers: readonly string[]): Omit<Dialect, 'write'> => ({
  describe: (definitions, instructions) =>
    followedBy(teachTools(definitions, turnMarkers), instructions, turnMarkers),
  describeFound: (definitions, instructions) =>
    followedBy(listTools(definitions, turnMarkers), instructions, turnMarkers),
});

/** Chat Completion without native calls: results come as the user's turn. */
export const taughtChatDialect: Dialect = {
  ...taught([]),
  write(round) {
    const text = heard(round, []);
    const images = (round.images ?? []).map((url) => ({ type: 'image_url', image_url: { url } }));
    return [
      { role: 'assistant', content: said(round) || '…' },
      { role: 'user', content: images.length > 0 ? [{ type: 'text', text }, ...images] : text },
    ];
  },
};

/** Text Completion: calls and results stand inside the character's turn, so the prompt only ever grows. */
export const plainTextDialect = (
  turnMarkers: readonly string[],
  asSystemTurn: (text: string) => string,
): Dialect => ({
  ...taught(turnMarkers),
  describe: (...tools) => asSystemTurn(taught(turnMarkers).describe(...tools)),
  write: (round) => [{ role: 'assistant', content: `${said(round)}\n${heard(round, turnMarkers)}\n` }],
});
