// A starter tool. Change it, copy it or delete it: the hub follows as soon as you save.
//
// Its state is {version: 1, characters: {Mira: {hp: {value: 15, max: 20}, gold: 5, mood: 'wary', bag: {items: {rope: 1}}}}}.
// SillyTavern shows that beside the chat, and sends the user's corrections as `who.what = value`.

const VERSION = 1;
const MAX_NAME_LENGTH = 60;
const MAX_TEXT_LENGTH = 500;
const MAX_NUMBER = 1e12;

const NUMBER = String.raw`[+-]?\d+(?:,\d{3})*(?:\.\d+)?`;
const VALUE = new RegExp(`^(${NUMBER})(?: ?/ ?(${NUMBER}))?$`);
/** A unit may follow, as in "5 coins". */
const AMOUNT = new RegExp(`^(${NUMBER})(?: \\p{L}+| ?\\(.*\\))?$`, 'u');
/** A hyphen inside a name is no minus. */
const SIGN = /[+-]?=|\+|(?<= )-|-(?= ?[\d.]+$)/;
/** A line, or a semicolon or comma before the next `who.what`. */
const NEXT_CHANGE = /\n|\\n|[;,] *(?=remove |[^;,=+\n]{1,60}\.[^\s\d.][^;,=+\n]{0,60}(?:[=+]| -|-\d))/i;

const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);
const toMap = (value) => new Map(isObject(value) ? Object.entries(value) : []);
const unquote = (text) => text.trim().replace(/^(["'`])(.*)\1$/, '$2');

function fail(message) {
  throw new Error(message);
}

/** The spelling under which the map has this name, since models are careless of case. */
function keyIn(map, name) {
  const plain = (text) => text.toLowerCase().replace(/[\s_-]+/g, ' ');
  return [...map.keys()].find((key) => plain(key) === plain(name)) ?? name;
}

function toNumber(given) {
  // Rounded, so that 0.1 + 0.2 is 0.3.
  const number = Number(Number(String(given).replaceAll(',', '')).toFixed(6));
  if (Math.abs(number) > MAX_NUMBER) fail(`Keep numbers within ${MAX_NUMBER}.`);
  return number;
}

/** An entry here is {value, max?}, {text} or {items: Map}. A chat may be damaged, so anything else is dropped. */
function readEntry(stored) {
  if (typeof stored === 'string') return { text: stored };
  if (Number.isFinite(stored)) return { value: stored };
  if (Number.isFinite(stored?.value) && stored.max > 0)
    return { value: stored.value, max: Number(stored.max) };
  if (!isObject(stored?.items)) return undefined;
  return {
    items: new Map([...toMap(stored.items)].filter(([, count]) => Number.isInteger(count) && count > 0)),
  };
}

function storeEntry({ value, max, text, items }) {
  if (items) return { items: Object.fromEntries(items) };
  return text ?? (max === undefined ? value : { value, max });
}

const mapValues = (map, change) =>
  [...map].map(([key, value]) => [key, change(value)]).filter(([, value]) => value !== undefined);

function show({ value, max, text, items }) {
  if (items)
    return [...items].map(([item, count]) => (count > 1 ? `${count} ${item}` : item)).join(', ') || '(empty)';
  return text ?? (max === undefined ? `${value}` : `${value}/${max}`);
}

const showSheet = (sheet) =>
  [...sheet]
    .map(
      ([who, entries]) =>
        `[${who}] ${[...entries].map(([what, entry]) => `${what} = ${show(entry)}`).join('; ')}`,
    )
    .join('\n');

/** "rope, 3 arrows, torch x2" as names with counts. */
function parseItems(text) {
  const parts = text.replace(/^\[(.*)\]$|^\(empty\)$/, '$1').split(/[,、](?![^(]*\))/);
  return parts
    .map(unquote)
    .filter(Boolean)
    .map((part) => {
      const [, before, item, after] =
        /^(?:([1-9]\d{0,8}) ?[x×]? )?(.+?)(?: \(?[x×] ?([1-9]\d{0,8})\)?)?$/.exec(part);
      return [item, Number(before ?? after ?? 1)];
    });
}

function changeItems(old, sign, text, target) {
  const items = new Map(old);
  for (const [name, count] of parseItems(text)) {
    const spellings = [name, `${name}s`, name.replace(/s$/, '')].map((spelling) => keyIn(items, spelling));
    const item = spellings.find((spelling) => items.has(spelling)) ?? name;
    const total = (items.get(item) ?? 0) + sign * count;
    if (total < 0) fail(`${target} has only: ${show({ items })}. Take away no more than that.`);
    if (total === 0) items.delete(item);
    else items.set(item, total);
  }
  return { items };
}

const bounded = (value, max) =>
  max === undefined ? { value } : { value: Math.min(Math.max(value, 0), max), max };
const notANumber = (target, old) =>
  fail(
    `${target} is a number, now ${show(old)}. Give one plain number, as in "${target} - 3" or "${target} = 3". Roll dice first.`,
  );

function set(old, text, target) {
  if (old?.items) return changeItems([], 1, text, target);
  const [, value, max] = VALUE.exec(text) ?? [];
  if (value === undefined) {
    if (old?.value !== undefined) notANumber(target, old);
    return /^\[.*\]$/.test(text) ? changeItems([], 1, text, target) : { text };
  }
  if (max !== undefined && toNumber(max) <= 0) fail(`A maximum must be above 0, as in "${target} = 0/10".`);
  return bounded(toNumber(value), max === undefined ? old?.max : toNumber(max));
}

function add(old, sign, text, target, entries) {
  if (!old && sign < 0) {
    const known = entries.size > 0 ? ` There is: ${[...entries.keys()].join(', ')}.` : '';
    fail(`${target} is not on the sheet.${known} Set it first, as in "${target} = 10/10".`);
  }
  const isNumber = old ? old.value !== undefined : VALUE.test(text) || /^\d*d\d/.test(text);
  if (!isNumber) {
    if (VALUE.test(text))
      fail(`${target} is no number, but: ${show(old)}. Name an item, or replace it with "=".`);
    return changeItems(old?.items ?? parseItems(old?.text ?? ''), sign, text, target);
  }
  const { value = 0, max } = old ?? {};
  const amount = toNumber(AMOUNT.exec(text)?.[1] ?? notANumber(target, { value, max }));
  // "hp - -5" is a model's way to say "hp - 5".
  const total = toNumber(value + (sign < 0 ? -Math.abs(amount) : amount));
  if (max === undefined && total < 0 && value >= 0) {
    fail(`${target} is only ${value}. Take less, or if it may go below zero, write "${target} = ${total}".`);
  }
  return bounded(total, max);
}

/** Who and what, from "Mira.hp", or from "Mira's hp", "[Mira] hp" or "Mira: hp". */
function parseTarget(sheet, text) {
  const [, who, what] = /^(.+)\.(?! )(.+)$/.exec(text) ?? /^\[?(.+?)(?:\]|:|['’]s )(.+)$/.exec(text) ?? [];
  if (!what?.trim() || !who.trim()) {
    const example = `${[...sheet.keys()][0] ?? 'Name'}.${text.split(' ').at(-1) || 'hp'}`;
    fail(`Say who and what, with a dot between them, as in "${example}".`);
  }
  if (Math.max(who.length, what.length) > MAX_NAME_LENGTH)
    fail(`Keep names within ${MAX_NAME_LENGTH} characters.`);
  const name = keyIn(sheet, unquote(who));
  return [name, keyIn(sheet.get(name) ?? new Map(), unquote(what))];
}

function remove(sheet, text) {
  const whole = keyIn(sheet, text);
  if (sheet.delete(whole)) return `${whole} removed`;
  const [who, what] = parseTarget(sheet, text);
  if (!sheet.get(who)?.delete(what)) return `${who}.${what} was not on the sheet`;
  if (sheet.get(who).size === 0) sheet.delete(who);
  return `${who}.${what} removed`;
}

/** Makes one change, and returns it in words. */
function change(sheet, line) {
  const sign = SIGN.exec(line) ?? /(?<=\.\S.*):/.exec(line);
  if (!sign && /^(remove|delete) /i.test(line)) return remove(sheet, line.replace(/^\w+ /, ''));
  if (!sign) fail('Use =, + or -, as in "Mira.hp = 20/20" or "Mira.hp - 5".');
  const left = line.slice(0, sign.index).replace(/[\s:]+$/, '');
  const text = unquote(line.slice(sign.index + sign[0].length));
  const step = { '+': 1, '-': -1 }[sign[0][0]];
  if (!text) return step ? fail(`Say how much or what, after the ${sign[0]}.`) : remove(sheet, left);
  if (text.length > MAX_TEXT_LENGTH) fail(`Keep a value within ${MAX_TEXT_LENGTH} characters.`);

  const [who, what] = parseTarget(sheet, left);
  const target = `${who}.${what}`;
  const entries = sheet.get(who) ?? new Map();
  const old = entries.get(what);
  const entry = step ? add(old, step, text, target, entries) : set(old, text, target);
  sheet.set(who, entries.set(what, entry));
  if (entry.items && step) return `${target} ${sign[0][0]} ${text}`;
  return old?.value === undefined ? `${target} = ${show(entry)}` : `${target} ${old.value} → ${show(entry)}`;
}

function parseLines(changes) {
  // East Asian keyboards type full-width characters.
  const text = changes.replace(/[＋－＝．／０-９]/g, (wide) => wide.normalize('NFKC')).replace(/[−–]/g, '-');
  return text
    .split(NEXT_CHANGE)
    .map((line) =>
      line
        .replace(/\s+/g, ' ')
        .replace(/^ ?[-*] |[;,] ?$/g, '')
        .trim(),
    )
    .filter(Boolean);
}

export default {
  name: 'sheet',
  description:
    "Tracks characters' stats, items, quests and relationships. Call it whenever one changes; it does the arithmetic.",
  stateful: true,
  schema: {
    type: 'object',
    properties: {
      changes: {
        type: 'string',
        description:
          'Such as: Mira.hp = 20/20; Mira.hp - 5; Mira.items + rope; Mira.mood = wary; remove Mira.mood',
      },
    },
    required: ['changes'],
  },
  execute({ changes }, { state, display, pin }) {
    if (state.version > VERSION)
      fail('This sheet was made by a newer MCP Hub. The user must update the hub.');
    const sheet = new Map(
      mapValues(toMap(state.characters), (entries) => new Map(mapValues(toMap(entries), readEntry))),
    );
    const made = parseLines(changes).map((line) => {
      try {
        return change(sheet, line);
      } catch (error) {
        return fail(`Nothing was changed, because of "${line.slice(0, 80)}": ${error.message}`);
      }
    });
    state.version = VERSION;
    state.characters = Object.fromEntries(
      mapValues(sheet, (entries) => Object.fromEntries(mapValues(entries, storeEntry))),
    );
    pin(sheet.size > 0 ? `The sheet as it stands:\n${showSheet(sheet)}` : '');
    if (made.length === 0) return showSheet(sheet) || 'The sheet is empty.';
    display(`📋 ${made.join(' · ')}`);
    return made.join('\n');
  },
};
