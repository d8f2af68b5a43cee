// A starter tool. Change it, copy it or delete it: the hub follows as soon as you save.
import { randomInt } from 'node:crypto';

const MAX_DICE = 1000;
const MAX_NUMBER = 1_000_000;
const MAX_LENGTH = 200;
const EXAMPLES = 'Write it like 2d6+3, d20, 4d6kh3 (keep the highest 3) or 2d20kl1 (keep the lowest).';

const DICE = /^(\d*) ?d ?(\d+|%)(?: ?(kh|kl|k|dh|dl) ?(\d*))?$/;

function inRange(value, least, most, what) {
  if (value >= least && value <= most) return value;
  throw new Error(`${what} must be from ${least} to ${most}.`);
}

/** Reads one part of a sum, such as "4d6kh3" or "2". */
function parseTerm(text, sign) {
  if (/^\d+$/.test(text))
    return { sign, count: 0, value: inRange(Number(text), 0, MAX_NUMBER, 'A modifier') };
  const match = DICE.exec(text);
  if (!match)
    throw new Error(`${text ? `"${text}" is not dice notation` : 'A term is missing'}. ${EXAMPLES}`);
  const [, countText, sidesText, rule = '', amountText] = match;
  const count = inRange(Number(countText || 1), 1, MAX_DICE, 'The number of dice');
  const sides = inRange(sidesText === '%' ? 100 : Number(sidesText), 1, MAX_NUMBER, 'The number of sides');
  const amount = Number(amountText || 1);
  let keep = count;
  if (rule.startsWith('k')) keep = inRange(amount, 1, count, 'The number of dice to keep');
  if (rule.startsWith('d')) keep = count - inRange(amount, 0, count - 1, 'The number of dice to drop');
  const dice = `${count}d${sides}${rule && rule + amount}`;
  return { sign, count, sides, keep, keepsLowest: rule === 'kl' || rule === 'dh', dice };
}

function parse(notation) {
  // East Asian keyboards type full-width characters.
  const text = notation
    .replace(/[！-～]/g, (wide) => wide.normalize('NFKC'))
    .toLowerCase()
    .replace(/[−–]/g, '-')
    .replace(/\s+/g, ' ')
    .trim();
  const signed = /^[+-]/.test(text) ? text : `+${text}`;
  const terms = signed
    .split(/(?=[+-])/)
    .map((part) => parseTerm(part.slice(1).trim(), part[0] === '-' ? -1 : 1));
  const count = terms.reduce((sum, term) => sum + term.count, 0);
  if (count === 0) throw new Error(`"${text}" has no dice. ${EXAMPLES}`);
  inRange(count, 1, MAX_DICE, 'The number of dice');
  return terms;
}

function roll({ sign, count, sides, keep, keepsLowest, dice }) {
  const rolls = Array.from({ length: count }, () => randomInt(1, sides + 1));
  const kept = rolls.toSorted((a, b) => (keepsLowest ? a - b : b - a)).slice(0, keep);
  const subtotal = kept.reduce((sum, value) => sum + sign * value, 0);
  return { dice: sign < 0 ? `-${dice}` : dice, rolls, ...(keep < count && { kept }), subtotal };
}

export default {
  name: 'roll_dice',
  description: 'Rolls dice and returns each roll and the total. Use it whenever chance decides something.',
  schema: {
    type: 'object',
    properties: {
      notation: { type: 'string', maxLength: MAX_LENGTH, description: `The dice to roll. ${EXAMPLES}` },
    },
    required: ['notation'],
  },
  execute({ notation }, { display }) {
    const terms = parse(notation);
    const groups = terms.filter((term) => term.count > 0).map(roll);
    const modifier = terms.reduce((sum, { sign, value = 0 }) => sum + sign * value, 0);
    const total = groups.reduce((sum, { subtotal }) => sum + subtotal, modifier);
    display(`🎲 ${notation.trim()} = ${total}`);
    return { notation, total, rolls: groups.flatMap(({ rolls }) => rolls), modifier, groups };
  },
};
