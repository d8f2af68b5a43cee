// One call in each spelling, as the models' chat templates write it. `§` stands before and after a special token.
import type { ReadOptions } from '../../../../src/extension/reply/text/read.js';

const toolNames = new Set(['roll_dice', 'get_time', 'search', 'notes__read-note']);
export const final: ReadOptions = { toolNames, isFinal: true };
export const streaming: ReadOptions = { toolNames, isFinal: false };

export const ARGS = '{"formula":"1d20+3","why":"to hit"}';
const JSON_ARGS = '{"formula": "1d20+3", "why": "to hit"}';
export const TAUGHT = `<tool_call>{"name": "roll_dice", "arguments": ${JSON_ARGS}}</tool_call>`;

const dsml = (outer: string, gap: string) => {
  const token = `§｜DSML｜§${gap}`;
  const parameter = (key: string, value: string) =>
    `<${token}parameter name="${key}" string="true">${value}</${token}parameter>\n`;
  const invoke = `<${token}invoke name="roll_dice">\n${parameter('formula', '1d20+3')}${parameter('why', 'to hit')}`;
  return `<${token}${outer}>\n${invoke}</${token}invoke>\n</${token}${outer}>`;
};

const templates = {
  'Qwen 2.5 and 3': `§<tool_call>§\n{"name": "roll_dice", "arguments": ${JSON_ARGS}}\n§</tool_call>§`,
  'Qwen Coder':
    '§<tool_call>§\n<function=roll_dice>\n<parameter=formula>\n1d20+3\n</parameter>\n<parameter=why>\nto hit\n</parameter>\n</function>\n§</tool_call>§',
  'Mistral Nemo': `§[TOOL_CALLS]§[{"name": "roll_dice", "arguments": ${JSON_ARGS}, "id": "a1B2c3D4e"}]`,
  'Mistral Small 3.2': `§[TOOL_CALLS]§roll_dice§[CALL_ID]§a1B2c3D4e§[ARGS]§${JSON_ARGS}`,
  'Mistral 3': `§[TOOL_CALLS]§roll_dice§[ARGS]§${JSON_ARGS}`,
  'Llama JSON': `§<|python_tag|>§{"type": "function", "name": "roll_dice", "parameters": ${JSON_ARGS}}§<|eom_id|>§`,
  'Llama function': `<function=roll_dice>${JSON_ARGS}</function>`,
  'Llama built-in': '§<|python_tag|>§roll_dice.call(formula="1d20+3", why="to hit")§<|eom_id|>§',
  'Llama Python': `[roll_dice(formula='1d20+3', why="to hit")]`,
  'Gemma 3': '```tool_code\nprint(default_api.roll_dice(formula="1d20+3", why="to hit"))\n```',
  'Gemma 4':
    '§<|tool_call>§call:roll_dice{formula:§<|"|>§1d20+3§<|"|>§,why:§<|"|>§to hit§<|"|>§}§<tool_call|>§',
  FunctionGemma:
    '§<start_function_call>§call:roll_dice{formula:<escape>1d20+3<escape>,why:<escape>to hit<escape>}§<end_function_call>§',
  'GLM 4': `roll_dice\n${JSON_ARGS}`,
  'GLM 4.5':
    '§<tool_call>§roll_dice\n<arg_key>formula</arg_key>\n<arg_value>1d20+3</arg_value>\n<arg_key>why</arg_key>\n<arg_value>to hit</arg_value>§\n</tool_call>§',
  'DeepSeek R1': `§<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>§function§<｜tool▁sep｜>§roll_dice\n\`\`\`json\n${JSON_ARGS}\n\`\`\`§<｜tool▁call▁end｜><｜tool▁calls▁end｜>§`,
  'DeepSeek 3.1': `§<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>§roll_dice§<｜tool▁sep｜>§${JSON_ARGS}§<｜tool▁call▁end｜><｜tool▁calls▁end｜>§`,
  'DeepSeek 3.2': dsml('function_calls', ''),
  'DeepSeek 4': dsml('tool_calls', ''),
  'DeepSeek 4.1': dsml('calls', ' '),
};

export const spellings: [label: string, text: string][] = [
  ['taught', TAUGHT],
  ...Object.entries(templates).flatMap(([label, text]): [string, string][] => [
    [label, text.replaceAll('§', '')],
    [`${label}, stripped`, text.replace(/§[^§]*§/g, '').trim()],
  ]),
];
