// The calls of earlier replies. SillyTavern builds its prompt from the story alone, and they are put back after.
import { safeName } from '../../../protocol/safe-name.js';
import { repliesThatKeepCalls } from '../../reply/expiry.js';
import type { Said } from '../../reply/pieces.js';
import { readInvocations, readRecord, type StoredRound } from '../../reply/record.js';
import { toolOf, type Call } from '../../reply/transcript.js';
import { context, type ChatMessage } from '../context.js';
import { currentAvatar } from '../open-chat.js';

/** A message in the copy of the chat that an interceptor gets. Its `extra` is the chat's own. */
export interface HistoryEntry extends ChatMessage {
  /** Set on those that come from the chat, as against lore and notes. */
  index?: number;
  mcpHubRounds?: StoredRound[];
}

/** How far back the tools that a character has used are looked for. */
const REPLIES_SEARCHED = 200;
const INTERRUPTED = 'The reply was stopped before this call finished.';

const isOldRecord = ({ extra }: ChatMessage): boolean => Array.isArray(extra?.tool_invocations);

function speakersOwn(): (message: ChatMessage) => boolean {
  const avatar = context().groupId ? currentAvatar() : undefined;
  return (message) =>
    !message.is_user &&
    !message.is_system &&
    !message.extra?.type &&
    (!avatar || message.original_avatar === avatar);
}

/** What SillyTavern's own tool loop saved before a reply, in messages of their own. */
function oldRecordsBefore({ extra }: HistoryEntry): ChatMessage[] {
  const { chat } = context();
  const end = extra ? chat.findLastIndex((message) => message.extra === extra) : 0;
  let start = end;
  while (start > 0 && isOldRecord(chat[start - 1]!)) start--;
  return chat.slice(start, Math.max(end, 0));
}

/** An old record that no reply follows, as after Stop, becomes a reply without text. The others go. */
function dropOldRecords(history: HistoryEntry[]): void {
  const { chat, groupId, name2 } = context();
  const unanswered = new Set<unknown>();
  for (let index = chat.length - 1, isAnswered = false; index >= 0 && !groupId; index--) {
    const message = chat[index]!;
    if (!isOldRecord(message)) isAnswered = !message.is_user;
    else if (!isAnswered) unanswered.add(message.extra);
  }
  const entries = history.flatMap((entry): HistoryEntry[] => {
    if (!isOldRecord(entry)) return [entry];
    const mcpHub = { version: 1, rounds: readInvocations(entry.extra!.tool_invocations) };
    const reply = { index: entry.index, name: name2, is_user: false, mes: '…', extra: { mcpHub } };
    return unanswered.has(entry.extra) ? [reply] : [];
  });
  history.splice(0, Infinity, ...entries);
}

/**
 * Marks the speaker's latest replies with those of their calls that `isAllowed`. Returns the names of the tools that
 * the speaker has used or found, the latest first.
 */
export function recallCalls(
  history: HistoryEntry[],
  options: { repliesKept: number; isContinued: boolean; isAllowed: (call: Call) => boolean },
): string[] {
  if (history.some(isOldRecord)) dropOldRecords(history);
  const replies = history.filter(speakersOwn());
  const continued = options.isContinued ? history.at(-1) : undefined;
  const finished = replies.length - Number(replies.at(-1) === continued);
  for (const entry of replies.slice(finished - repliesThatKeepCalls(finished, options.repliesKept))) {
    const old = oldRecordsBefore(entry).flatMap(({ extra }) => readInvocations(extra!.tool_invocations));
    const rounds = [...old, ...readRecord(entry.extra?.mcpHub)]
      .map((round) => ({
        ...round,
        calls: round.calls
          .filter(options.isAllowed)
          .map((call) => (call.status === 'running' ? { ...call, result: INTERRUPTED } : call)),
      }))
      .filter(({ calls }) => calls.length > 0);
    if (rounds.length === 0) continue;
    entry.mcpHubRounds = rounds;
    // SillyTavern leaves out a message without text. That of a continued one goes back into the chat.
    if (entry !== continued && !entry.mes.trim()) entry.mes = '…';
  }
  return replies
    .slice(-REPLIES_SEARCHED)
    .toReversed()
    .flatMap(({ extra }) => {
      const calls = readRecord(extra?.mcpHub).flatMap((round) => round.calls);
      return [...calls.map((call) => safeName(toolOf(call))), ...calls.flatMap(({ found = [] }) => found)];
    });
}

/** Ask once the prompt is built: other extensions may have changed the history until then. */
export function saidIn(history: readonly HistoryEntry[]): Said[] {
  const { ignore } = context().symbols;
  return history
    .filter(({ index, extra }) => index !== undefined && !extra?.[ignore])
    .map(({ name, mes, is_user: isUser, mcpHubRounds: rounds }) => ({ name, mes, isUser, rounds }));
}
