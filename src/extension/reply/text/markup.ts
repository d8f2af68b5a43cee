// The tags that model families put around calls, results and reasoning, in lower case.
// Reading looks for them and writing defuses them, so a new one is added here alone.

/** DeepSeek's XML has a special token in each tag, which a back end may strip, and lately a space after it. */
const withDsml = (...tags: string[]): string[] =>
  tags.flatMap((tag) =>
    ['', '｜dsml｜', '｜dsml｜ ', ' '].map((token) => tag.replace(/^<\/?/, `$&${token}`)),
  );

/** Models that lack DeepSeek's tokens imitate them in ASCII. */
const deepSeek = (...names: string[]): string[] =>
  names.flatMap((name) => [`<｜${name.replaceAll('_', '▁')}｜>`, `<|${name}|>`]);

const CALL_TAGS = [
  ...withDsml('<tool_calls>', '<function_calls>'),
  '<｜dsml｜ calls>',
  '< calls>',
  '<tool_call>',
  '<toolcall>',
  '<function_call>',
];
const closing = (tag: string): string => tag.replace(/^./, '$&/');

/** What follows one of these is meant as a call, whatever its name. */
export const CALL_OPENERS = [
  ...CALL_TAGS,
  ...deepSeek('tool_calls_begin', 'tool_call_begin'),
  '[tool_calls]',
  '<|python_tag|>',
  '<|tool_call>',
  '<|tool_call|>',
  '<start_function_call>',
  '```tool_code',
  '```tool_call',
];

export const CALL_CLOSERS = [
  ...CALL_TAGS.map(closing),
  ...deepSeek('tool_calls_end', 'tool_call_end'),
  ...withDsml('</invoke>'),
  '</function>',
  '</tools>',
  '<tool_call|>',
  '<end_function_call>',
  '<|eom_id|>',
];

/** These carry the name: `<function=roll>`, `<invoke name="roll">`. */
export const NAME_TAGS = ['<function=', '<function name=', ...withDsml('<invoke name=')];
export const PARAMETER_TAGS = ['<arg_key>', '<parameter=', ...withDsml('<parameter name=')];
export const PARAMETER_CLOSERS = ['</arg_value>', ...withDsml('</parameter>')];
export const NAME_SEPARATORS = ['[args]', ...deepSeek('tool_sep')];

type Pair = readonly [opener: string, closer: string];
const paired = (...tags: string[]): Pair[] => tags.map((tag) => [tag, closing(tag)]);

export const RESULT_TAGS: ReadonlyMap<string, string> = new Map([
  ...paired('<tool_response>', '<tool_result>', '<function_results>', '[tool_results]'),
  ['<|tool_response>', '<tool_response|>'],
  ['<start_function_response>', '<end_function_response>'],
  ['<｜tool▁outputs▁begin｜>', '<｜tool▁outputs▁end｜>'],
  ['<｜tool▁output▁begin｜>', '<｜tool▁output▁end｜>'],
  ['```tool_output', '```'],
]);

export const REASONING_TAGS: ReadonlyMap<string, string> = new Map([
  ...paired('<think>', '<thinking>', '<thought>', '<reasoning>', '<seed:think>', '[think]', '◁think▷'),
  ['<|channel>thought', '<channel|>'],
  ['<|channel|>analysis', '<|end|>'],
]);

/** The source of a pattern that matches any of the texts. */
export const anyOf = (texts: readonly string[]): string =>
  texts.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|');
