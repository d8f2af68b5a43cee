// Which memories bear on some text. It keeps no index, which would take too long to build when a chat opens.
import { unique } from '../model/json-value.js';
import { searchTerms } from '../reply/search-terms.js';

/** Of each message or query, the end counts. */
const LONGEST_TEXT = 2000;
/** Each message counts for this share of the one after it. */
const FADING = 0.5;
/** A memory that scores less than this share of the best only has a common word in it. */
const LEAST_SHARE = 0.25;
/** Stories are full of these, unlike descriptions of tools. */
const FILLERS = new Set(
  searchTerms(
    `he she him her his us not no yes did don t m d ll re ve am up out just very now here all one
    de la el los las un una en que y le les du et der die das und ist и в не на
    的 了 是 在 我 你 他 她 它 们 們 这 這 那 有 不 和 吗 嗎 呢 吧 一 个 個 です ます した
    は が を に の と で 은 는 이 가 을 를 의 에 다 요`,
  ),
);
/** One character, or two of hiragana, is more often part of another word than a word. */
const WEAK = /^(.|\p{sc=Hiragana}{2})$/u;

/** So is a pair of them, such as 我的. */
const isFiller = (term: string): boolean =>
  FILLERS.has(term) ||
  (term.length === 2 && !/[a-z]/.test(term) && FILLERS.has(term[0]!) && FILLERS.has(term[1]!));

const termsOf = (text: string): string[] => searchTerms(text).filter((term) => !isFiller(term));

export class Relevance {
  private readonly byText = new Map<string, string[]>();
  /** Words repeat, and stemming is most of the work. */
  private readonly byWord = new Map<string, string[]>();

  /** Remembered, so asking ahead of time makes `rank` quick. */
  terms(text: string): string[] {
    let terms = this.byText.get(text);
    if (terms) return terms;
    const found = new Set<string>();
    for (const word of text.split(' ')) {
      let ofWord = this.byWord.get(word);
      if (!ofWord) this.byWord.set(word, (ofWord = termsOf(word)));
      for (const term of ofWord) found.add(term);
    }
    this.byText.set(text, (terms = [...found]));
    return terms;
  }

  /** Those that have every word of `query`. */
  containing(texts: readonly string[], query: string): string[] {
    const wanted = termsOf(query);
    return wanted.length === 0
      ? []
      : texts.filter((text) => wanted.every((term) => this.terms(text).includes(term)));
  }

  /** The best first, and of equals the later. Rare words count most, and the last text of `scene`. */
  rank(texts: readonly string[], scene: readonly string[]): string[] {
    const wanted = new Map<string, { weight: number; holders: number }>();
    for (const [index, said] of scene.entries()) {
      const weight = FADING ** (scene.length - 1 - index);
      for (const term of unique(termsOf(said.slice(-LONGEST_TEXT))))
        wanted.set(term, { weight: WEAK.test(term) ? weight / 3 : weight, holders: 0 });
    }
    const hits = texts.map((text) => this.terms(text).filter((term) => wanted.has(term)));
    for (const terms of hits) for (const term of terms) wanted.get(term)!.holders++;
    const worth = (sum: number, term: string): number => {
      const { weight, holders } = wanted.get(term)!;
      return sum + weight * Math.log(1 + texts.length / holders);
    };
    const scored = texts
      .map((text, index) => ({ text, score: hits[index]!.reduce(worth, 0) }))
      .filter(({ score }) => score > 0)
      .reverse()
      .sort((a, b) => b.score - a.score);
    return scored.filter(({ score }) => score >= scored[0]!.score * LEAST_SHARE).map(({ text }) => text);
  }
}
