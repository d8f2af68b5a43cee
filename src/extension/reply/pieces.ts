// SillyTavern's finished prompt, in the pieces that may make way or get their calls back.
import { listOf } from '../../base/json/values.js';
import { splitStory, type StoredRound } from './record.js';
import type { Message, Round } from './transcript.js';

export interface Piece {
  /** For Text Completion, a stretch of the prompt as its content. */
  readonly message: Message;
  /** Examples make way first, and then the oldest story. What is `fixed` never does. */
  readonly kind: 'fixed' | 'example' | 'story';
  /** Of a reply that keeps its calls. */
  readonly rounds?: readonly StoredRound[] | undefined;
  /** Where that reply's story is in the content, between the opening and the closing of its turn. */
  readonly storyStart?: number | undefined;
  readonly storyEnd?: number | undefined;
}

export interface Pieces {
  readonly pieces: readonly Piece[];
  /** Where the opening instructions end. */
  readonly chatStart: number;
}

/** A message of the chat as it went into the prompt. */
export interface Said {
  readonly name: string;
  readonly mes: string;
  readonly isUser: boolean;
  readonly rounds?: readonly StoredRound[] | undefined;
}

const isText = (part: unknown): part is { text: string } => (part as { type?: unknown }).type === 'text';

export const textOf = ({ content }: Message): string =>
  typeof content === 'string' ? content : (listOf(content).find(isText)?.text ?? '');

function withText(message: Message, text: string): Message {
  const { content } = message;
  if (typeof content !== 'object') return { ...message, content: text };
  return { ...message, content: content.map((part) => (isText(part) ? { ...part, text } : part)) };
}

/** A reply with its calls back in their places: the rounds, and the message for the story after them. */
export function unfold({ message, rounds = [], storyStart = 0, storyEnd = Infinity }: Piece): {
  rounds: Round[];
  rest: Message[];
} {
  const text = textOf(message);
  const stories = splitStory(text.slice(storyStart, storyEnd), rounds).map((story, index) =>
    index === 0 ? text.slice(0, storyStart) + story : story.replace(/^\n\n?/, ''),
  );
  const rest = stories.pop()! + text.slice(storyEnd);
  return {
    rounds: rounds.map(({ calls, echo }, index) => ({ story: stories[index]!, calls: [...calls], echo })),
    rest: rest ? [withText(message, rest)] : [],
  };
}

/** The user's last message and what follows must stay, unless characters have talked on long since. */
function firstFixed(history: readonly Said[]): number {
  const question = history.findLastIndex(({ isUser }) => isUser);
  return Math.max(0, question, history.length - 4);
}

/** SillyTavern may have put the name in front, and run macros such as {{user}}. */
function isSaid(message: Message, { name, mes, isUser }: Said): boolean {
  if (isUser !== (message.role === 'user')) return false;
  const [text, wanted] = [textOf(message).trim(), mes.replaceAll('\r', '').trim()];
  const parts = wanted.split(/\{\{.*\}\}|<(?:user|bot|char|group)>/is);
  const bare =
    text.startsWith(`${name}: `) && !wanted.startsWith(`${name}: `) ? text.slice(name.length + 2) : text;
  if (parts.length === 1) return bare === wanted;
  return message.role !== 'system' && bare.startsWith(parts[0]!) && bare.endsWith(parts.at(-1)!);
}

/** How many of the chat's messages in a row may be missing from a prompt before its start counts as reached. */
const MOST_MISSING = 20;

/** Finds the chat in a Chat Completion prompt. What is not recognised stays as it is. */
export function chatPieces(
  messages: readonly Message[],
  history: readonly Said[],
  areExamplesFixed: boolean,
): Pieces {
  const pieces = messages.map((message): Piece => ({
    message,
    kind: !areExamplesFixed && message.name?.startsWith('example_') ? 'example' : 'fixed',
  }));
  const fixedFrom = firstFixed(history);
  let end = messages.length;
  for (let index = history.length - 1, missing = 0; index >= 0 && missing < MOST_MISSING; index--) {
    const said = history[index]!;
    let at = end - 1;
    while (at >= 0 && !isSaid(messages[at]!, said)) at--;
    missing = at < 0 ? missing + 1 : 0;
    if (at >= 0) {
      pieces[at] = {
        message: messages[at]!,
        kind: index < fixedFrom ? 'story' : 'fixed',
        rounds: said.rounds,
      };
      end = at;
    } else if (said.rounds && index === history.length - 1) {
      // A message without text is being continued, and SillyTavern has left it out.
      pieces.push({ message: { role: 'assistant', content: '' }, kind: 'fixed', rounds: said.rounds });
    }
  }
  const chatStart = messages.findIndex(({ role, name }) => role !== 'system' || name);
  return { pieces, chatStart: Math.max(0, chatStart) };
}

/** What SillyTavern joins into a Text Completion prompt. */
export interface TextParts {
  readonly examples: string;
  /** The chat's messages with the template's sequences around them, and instructions that are dressed as such. */
  readonly turns: readonly string[];
}

/** Cuts a Text Completion prompt into pieces. Joined, they are the prompt again. */
export function textPieces(prompt: string, { examples, turns }: TextParts, history: readonly Said[]): Pieces {
  const backwards: Piece[] = [];
  let end = prompt.length;
  const add = (start: number, piece: Omit<Piece, 'message'> = { kind: 'fixed' }): void => {
    const content = prompt.slice(start, end);
    if (content || piece.rounds) backwards.push({ ...piece, message: { role: 'assistant', content } });
    end = start;
  };
  const take = (text: string, piece: Omit<Piece, 'message'>): void => {
    const start = end < text.length ? -1 : prompt.lastIndexOf(text, end - text.length);
    if (start < 0) return;
    add(start + text.length);
    add(start, piece);
  };
  const fixedFrom = firstFixed(history);
  let index = history.length - 1;
  for (const turn of turns.toReversed()) {
    const said = history[index];
    const story = said?.mes.trim() ?? '';
    const storyStart = said ? turn.lastIndexOf(story) : -1;
    const place = { storyStart, storyEnd: storyStart + story.length };
    if (storyStart < 0) take(turn, { kind: 'fixed' });
    else take(turn, { kind: index-- < fixedFrom ? 'story' : 'fixed', rounds: said!.rounds, ...place });
  }
  const chatLength = backwards.length;
  take(examples, { kind: 'example' });
  add(0);
  return { pieces: backwards.toReversed(), chatStart: chatLength && backwards.length - chatLength };
}
