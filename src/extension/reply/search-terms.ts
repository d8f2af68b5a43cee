// Turns text in any script into the terms by which it is found.
import { stemmer } from 'stemmer';

/** Scripts that put no spaces between words, and Korean, whose particles cling to theirs. */
const UNSPACED =
  '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}ー\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}';
const RUN = new RegExp(`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])+`, 'gu');
/** Accents, and the vowel points of Hebrew and Arabic, which writers leave out. Other marks make another letter. */
const OPTIONAL_MARKS = /[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f]/g;
/** In `getHTTPStatus`, but not in `URLs`. */
const CASE_CHANGE = /(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;

const STOP_WORDS = new Set(
  `a about also an and any are as at be been but by can could do does for from had has have how i if in into is it its
  me my of on or our s should so some such than that the their them then there these they this those to was we were
  what when where which while who with would you your`.split(/\s+/),
);

/** Each two neighbours, and each Chinese character or Korean syllable, since one alone may be a word. */
function pairs(run: string): string[] {
  const letters = Array.from(run);
  const alone = letters.filter((letter) => letters.length === 1 || /[\p{sc=Han}\p{sc=Hangul}]/u.test(letter));
  return [...letters.slice(1).map((letter, index) => letters[index] + letter), ...alone];
}

function stems(word: string): string[] {
  const parts = word.split(CASE_CHANGE);
  // "GitHub" is also written "github".
  return (parts.length > 1 ? [word, ...parts] : parts)
    .map((part) => part.toLowerCase())
    .filter((part) => !STOP_WORDS.has(part))
    .map(stemmer);
}

export function searchTerms(text: string): string[] {
  const plain = text.normalize('NFKD').replace(OPTIONAL_MARKS, '').normalize('NFC');
  return Array.from(plain.matchAll(RUN), ([run, unspaced]) => (unspaced ? pairs(run) : stems(run))).flat();
}
