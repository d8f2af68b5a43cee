// Finds tools by their names or by words, for `find_tools`.
import MiniSearch from 'minisearch';
import { isObject, recordOf } from '../../base/json/values.js';
import { unique } from '../model/json-value.js';
import { shortName } from './catalog-summary.js';
import { searchTerms } from './search-terms.js';
import type { Definition } from './transcript.js';

export interface SearchedTool extends Definition {
  readonly server?: string | undefined;
}

const WEIGHTS = { name: 2, server: 1, description: 1, parameters: 0.5 };
/** Characters of a field or a query that count, so that no one text can stall the page. */
const LONGEST_TEXT = 2000;
/** No ordinary word looks like this. */
const IDENTIFIER = /\w[_-]+\w|[a-z][A-Z]/;

function parameterWords({ properties }: Definition['parameters']): string {
  return Object.entries(recordOf(properties))
    .flatMap(([key, schema]) => (isObject(schema) ? [key, schema.description, schema.enum].flat() : key))
    .filter((word) => typeof word === 'string')
    .join(' ');
}

function indexOf(tools: readonly SearchedTool[]): MiniSearch {
  const index = new MiniSearch({
    fields: Object.keys(WEIGHTS),
    tokenize: (text) => searchTerms(text.slice(0, LONGEST_TEXT)),
    searchOptions: {
      boost: WEIGHTS,
      tokenize: (query) => unique(searchTerms(query)),
      // For words that run together, and for endings in languages that the stemmer does not know.
      prefix: (term) => term.length > 3,
    },
  });
  index.addAll(
    tools.map((tool, id) => ({
      ...tool,
      id,
      name: shortName(tool),
      parameters: parameterWords(tool.parameters),
    })),
  );
  return index;
}

export class ToolSearch {
  /** Built at the first search by words, which most replies never make. */
  private index: MiniSearch | undefined;

  constructor(private readonly tools: readonly SearchedTool[]) {}

  /** The names of the best tools: those that `query` names, then those that its words fit. */
  find(query: string, limit: number): string[] {
    const text = query.slice(0, LONGEST_TEXT);
    const phrases = text.split(/[,，、;\n]/).map((phrase) => phrase.match(/[\p{L}\p{N}_-]+/gu) ?? []);
    const words = new Map(phrases.flat().map((word) => [word.toLowerCase(), [] as string[]]));
    for (const { name } of this.tools) words.get(name.toLowerCase())?.push(name);
    for (const tool of this.tools) words.get(shortName(tool).toLowerCase())?.push(tool.name);
    const namedBy = (word: string): string[] => words.get(word.toLowerCase())!;
    const isName = (word: string): boolean => namedBy(word).length > 0;

    // In a sentence, "search" is a word, however many tools have it for their name.
    const names = phrases.flatMap((phrase) =>
      phrase.every(isName) ? phrase : phrase.filter((word) => IDENTIFIER.test(word)),
    );
    const named = names.flatMap(namedBy);
    // Each further tool would cost tokens that the model did not ask for.
    const isOnlyNames = phrases.flat().every((word) => isName(word) && IDENTIFIER.test(word));
    return unique(isOnlyNames ? named : [...named, ...this.byWords(text)]).slice(0, limit);
  }

  private byWords(query: string): string[] {
    this.index ??= indexOf(this.tools);
    return this.index.search(query).map(({ id }) => this.tools[id as number]!.name);
  }
}
