// A reply's calls as the chat keeps them, in the `extra` of its swipe. The story itself stays in `mes`.
import { isObject, listOf, stringOf, type JsonObject } from '../../base/json/values.js';
import { CALL_STATUSES, type Call, type Echo, type Media, type Round } from './transcript.js';

export const RECORD_VERSION = 1;
const ANCHOR_LENGTH = 32;

/** Where in the story some calls happened. The story may be edited or translated later, so this is a hint. */
export interface Place {
  /** The length of the story before them. */
  readonly at: number;
  /** The last words of that. */
  readonly after: string;
}

export interface StoredRound extends Place {
  readonly calls: readonly Call[];
  readonly echo?: Echo | undefined;
}

/** Whether the last line has opened italics or a quotation, which Markdown ends with its paragraph. */
function isInMidPhrase(text: string): boolean {
  const line = text.slice(text.lastIndexOf('\n') + 1).replace(/^\s*\* /, '');
  return ['*', '"'].some((mark) => line.split(mark).length % 2 === 0);
}

/** The story of some rounds, after `start`, which is the text of a message that is being continued. */
export function joinStories(start: string, stories: readonly string[]): string {
  const [first = '', ...later] = stories;
  const paragraphs = later.map((story) => story.trimStart()).filter(Boolean);
  return paragraphs.reduce((text, next) => {
    const before = text.trimEnd();
    const goesOn = isInMidPhrase(before) && isInMidPhrase(next.split('\n', 1)[0]!);
    return before ? `${before}${goesOn ? ' ' : '\n\n'}${next}` : next;
  }, start + first);
}

export function placeAfter(story: string): Place {
  const before = story.trim();
  return { at: before.length, after: before.slice(-ANCHOR_LENGTH).replace(/^\p{Cs}/u, '') };
}

const kept = (echo: Echo | undefined): Echo | undefined =>
  echo && Object.keys(echo.fields).length > 0 ? { model: echo.model, fields: echo.fields } : undefined;

/** The rounds that had calls, each with its place in the joined story. */
export function storeRounds(start: string, rounds: readonly Round[]): StoredRound[] {
  const stories = rounds.map(({ story }) => story);
  return rounds.flatMap(({ calls, echo }, index) =>
    calls.length > 0
      ? [{ ...placeAfter(joinStories(start, stories.slice(0, index + 1))), calls, echo: kept(echo) }]
      : [],
  );
}

function nearest(offsets: Iterable<number>, wanted: number): number | undefined {
  let best: number | undefined;
  for (const offset of offsets) {
    if (best === undefined || Math.abs(offset - wanted) < Math.abs(best - wanted)) best = offset;
  }
  return best;
}

function* endsOf(part: string, text: string): Iterable<number> {
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1)) yield at + part.length;
}

function offsetOf({ at, after }: Place, story: string): number {
  if (!after) return 0;
  // "Collapse Consecutive Newlines" leaves no empty line between paragraphs.
  const end = story.includes('\n\n') ? /(?<!\n)(?=\n\n)|$/g : /(?=\n)|$/g;
  const paragraphEnds = (): number[] => [...story.matchAll(end)].map(({ index }) => index);
  return nearest(endsOf(after, story), at) ?? nearest(paragraphEnds(), at)!;
}

/** The story in pieces: one before each place, and the rest. Joined, they are the story again. */
export function splitStory(story: string, places: readonly Place[]): string[] {
  let start = 0;
  const pieces = places.map((place) => story.slice(start, (start = Math.max(start, offsetOf(place, story)))));
  return [...pieces, story.slice(start)];
}

/** As `splitStory`, but a place in mid-phrase moves to the end of its line, since a card would break the phrase. */
export function splitAroundCards(story: string, places: readonly Place[]): string[] {
  const moved = places.map((place) => {
    const offset = offsetOf(place, story);
    if (!isInMidPhrase(story.slice(0, offset))) return place;
    const lineEnd = story.indexOf('\n', offset);
    return placeAfter(lineEnd < 0 ? story : story.slice(0, lineEnd));
  });
  return splitStory(story, moved);
}

const optionalText = (value: unknown): string | undefined => stringOf(value) || undefined;

/** Any other address could tell a stranger that the chat was opened, or call one of SillyTavern's routes. */
const OWN_FILE = /^\/characters\/mcp-hub-media\/\w+\.\w+$/;

const isMedia = (item: unknown): item is Media =>
  isObject(item) && (item.type === 'image' || item.type === 'audio') && OWN_FILE.test(stringOf(item.url));

const isEcho = (echo: unknown): echo is Echo =>
  isObject(echo) && typeof echo.model === 'string' && isObject(echo.fields);

function readCall(stored: JsonObject): Call {
  return {
    ...stored,
    id: stringOf(stored.id),
    name: stringOf(stored.name),
    tool: optionalText(stored.tool),
    title: optionalText(stored.title),
    args: stringOf(stored.args),
    status: CALL_STATUSES.find((status) => status === stored.status) ?? 'failed',
    result: stringOf(stored.result),
    display: optionalText(stored.display),
    media: listOf(stored.media).filter(isMedia),
    found: listOf(stored.found).map(stringOf),
    links: Array.isArray(stored.links) ? stored.links.map(stringOf) : undefined,
    deed: optionalText(stored.deed),
  };
}

/** A chat file may come from anyone, so this takes any value. */
export function readRecord(record: unknown): StoredRound[] {
  if (!isObject(record) || record.version !== RECORD_VERSION) return [];
  return listOf(record.rounds)
    .filter(isObject)
    .map(({ at, after, calls, echo }) => ({
      at: typeof at === 'number' ? at : 0,
      after: stringOf(after).slice(-ANCHOR_LENGTH),
      calls: listOf(calls).filter(isObject).map(readCall),
      echo: isEcho(echo) ? kept(echo) : undefined,
    }))
    .filter(({ calls }) => calls.length > 0);
}

/** SillyTavern's own tool loop saves a round as a message of its own, before the reply. */
export function readInvocations(invocations: unknown): StoredRound[] {
  const calls = listOf(invocations)
    .filter(isObject)
    .map(({ id, name, parameters, result, error }) => ({
      id,
      name,
      args: parameters,
      result,
      status: error ? 'failed' : 'done',
    }));
  return readRecord({ version: RECORD_VERSION, rounds: [{ calls }] });
}
