// Keeps each call's card in its place in the message, however often SillyTavern writes that anew.
import type { OpenQuestion } from '../question/open.js';
import { readRecord, splitAroundCards, type Place, type StoredRound } from '../reply/record.js';
import { toolOf, type Call, type Round } from '../reply/transcript.js';
import type { Preferences } from '../tools/preferences.js';
import { drawCards, type Activity } from '../ui/call-card.js';
import { context } from './context.js';

/** Of its own kind, so that no element of the story is taken for it. */
const HOLDER = 'mcp-hub-calls';
/** Stands for a round while the story is still Markdown. Private characters, which that leaves alone. */
const tokenOf = (round: number): string => `\n\n\ue000${round}\ue001\n\n`;
const TOKEN = /<p>\ue000(\d+)\ue001<\/p>|\ue000(\d+)\ue001/g;
/** After other extensions' hooks, which should see the story alone. */
const LAST = 100;
const DRAWN_AT_ONCE = 10;

/** SillyTavern fills this one list for every chat, and asking for it each time is slow. */
const { chat } = context();
/** The rounds of the reply in progress. Any other call that says it is running was cut off by a reload. */
let liveRounds: readonly Round[] = [];
/** Where those are drawn. Not always in the last message: a script may have added one since. */
const liveMessages = new Set<Element>();
/** By the call's id. */
const activities = new Map<string, Activity>();
/** What had the focus in a card when SillyTavern took that out of the page. */
let focused: HTMLElement | undefined;
/** Kept from one drawing to the next, so that an open card stays open. */
const holders = new WeakMap<Element, Map<string, Element>>();
let isHidden: (tool: string) => boolean = () => false;

function roundsOf(index: unknown): StoredRound[] {
  const { swipe_id: swipe = 0, swipes, extra } = chat[Number(index)] ?? {};
  // A new swipe shows "..." and still has the `extra` of the one before.
  return swipes && swipe >= swipes.length ? [] : readRecord(extra?.mcpHub);
}

const activityOf = ({ id, status }: Call): Activity | undefined =>
  status === 'running' ? activities.get(id) : undefined;

function newHolder(): Element {
  const holder = document.createElement(HOLDER);
  holder.addEventListener('focusin', ({ target }) => (focused = target as HTMLElement));
  // Chromium also sends this as it removes an element, and only afterwards can the two be told apart.
  holder.addEventListener('focusout', () =>
    queueMicrotask(() => {
      if (focused?.isConnected && focused !== document.activeElement) focused = undefined;
    }),
  );
  return holder;
}

/** The text that is shown may be a translation, and so much longer or shorter than the story. */
function placesIn(shown: string, index: unknown): Place[] {
  const scale = shown.length / (context().chat[Number(index)]?.mes.length || 1);
  return roundsOf(index).map(({ at, after }) => ({ at: at * scale, after }));
}

function draw(message: Element): void {
  const text = message.querySelector('.mes_text');
  const rounds = roundsOf(message.getAttribute('mesid'));
  if (!text || rounds.length === 0 || text.querySelector('.edit_textarea')) return;
  const live = new Set(liveRounds.flatMap(({ calls }) => calls.map(({ id }) => id)));
  const [before, now] = [holders.get(message), new Map<string, Element>()];
  holders.set(message, now);
  for (const [index, round] of rounds.entries()) {
    const key = `${index} ${round.calls[0]!.id}`;
    const holder = before?.get(key) ?? newHolder();
    now.set(key, holder);
    if (round.calls.some(({ id, status }) => status === 'running' && live.has(id))) liveMessages.add(message);
    const calls = round.calls
      .filter((call) => !isHidden(toolOf(call)) || activityOf(call)?.questions.size)
      .map((call) =>
        call.status === 'running' && !live.has(call.id) ? { ...call, status: 'stopped' as const } : call,
      );
    drawCards(calls, activityOf, holder);
    const place = text.querySelector(`span[data-mcp-hub-round="${index}"]`);
    if (place) place.replaceWith(holder);
    else if (!text.contains(holder)) text.append(holder);
    if (focused && holder.contains(focused) && document.activeElement === document.body)
      focused.focus({ preventScroll: true });
  }
}

const nearView = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter(({ isIntersecting }) => isIntersecting)) {
      nearView.unobserve(target);
      draw(target);
    }
  },
  { root: document.querySelector('#chat'), rootMargin: '200% 0px' },
);

/** A long chat opens with a hundred messages, so the older ones get their cards as they come near. */
function drawInTime(messages: Iterable<Element>): void {
  const { length } = chat;
  for (const message of messages) {
    if (Number(message.getAttribute('mesid')) >= length - DRAWN_AT_ONCE || holders.has(message))
      draw(message);
    else nearView.observe(message);
  }
}

function drawChanged(changes: MutationRecord[]): void {
  const messages = new Set<Element>();
  for (const { target, addedNodes, removedNodes } of changes) {
    const element = target as Element;
    if (element.matches('.mes_text')) messages.add(element.closest('.mes')!);
    if (element.id !== 'chat') continue;
    for (const node of removedNodes)
      if (node instanceof Element && !node.isConnected) nearView.unobserve(node);
    for (const node of addedNodes) if (node instanceof Element && node.matches('.mes')) messages.add(node);
  }
  if (messages.size > 0) drawInTime(messages);
}

export function showCards(preferences: Preferences): void {
  const { messageFormatter } = context();
  messageFormatter.addHook(
    (story, { messageId, isReasoning }) => {
      const pieces = splitAroundCards(story, isReasoning ? [] : placesIn(story, messageId));
      return pieces.reduce((text, piece, index) => text + tokenOf(index - 1) + piece);
    },
    { stage: 'afterRegex', order: LAST },
  );
  messageFormatter.addHook((html) => html.replace(TOKEN, '<span data-mcp-hub-round="$1$2"></span>'), {
    stage: 'afterMarkdown',
    order: 0,
  });
  const observer = new MutationObserver((changes) => {
    drawChanged(changes);
    // Our own changes need no second drawing.
    observer.takeRecords();
  });
  observer.observe(document.querySelector('#chat')!, { childList: true, subtree: true });
  const readMarks = (): void => {
    isHidden = preferences.marks('cardsHidden');
    drawInTime(document.querySelectorAll('#chat .mes'));
  };
  preferences.changed.listen(readMarks);
  readMarks();
}

/** Returns the function to call when the reply has ended. */
export function followCalls(rounds: readonly Round[]): () => void {
  liveRounds = rounds;
  return () => {
    liveRounds = [];
    liveMessages.clear();
    activities.clear();
  };
}

/** A streamed reply that has no story yet stays empty, so the page shows no change that would draw its cards. */
export function showCallsOf(index: number): void {
  const message = document.querySelector(`#chat .mes[mesid="${index}"]`);
  if (message && !liveMessages.has(message)) draw(message);
}

function changeActivity(callId: string, change: (activity: Activity) => unknown): void {
  if (!activities.has(callId)) activities.set(callId, { progress: '', questions: new Set() });
  change(activities.get(callId)!);
  liveMessages.forEach(draw);
}

export function showProgress(callId: string, text: string): void {
  changeActivity(callId, (activity) => (activity.progress = text));
}

export function showQuestion(callId: string, open: OpenQuestion): void {
  changeActivity(callId, ({ questions }) => questions.add(open));
  open.closed.addEventListener('abort', () =>
    changeActivity(callId, ({ questions }) => questions.delete(open)),
  );
}
