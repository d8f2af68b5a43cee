import { NO_SERVER, startLlamaStage } from '../../browser/support/llama/stage.js';
import { verdict, type Line, type Run, type Table } from '../table.js';

async function reuse(run: Run): Promise<Line[]> {
  if (!process.env.LLAMA_SERVER) return [{ cells: [`Not measured: ${NO_SERVER}`] }];
  const stage = await startLlamaStage(run);
  const line = async (label: string) => {
    const { tokens, again } = await stage.measureReuse();
    return { cells: [label, String(tokens), String(again), verdict('Under 1%', again < tokens / 100)] };
  };
  const fresh = await line('A new chat');
  await stage.fillContext();
  return [fresh, await line('A full context')];
}

export const llama: Table = {
  title: 'What a local model reads again after a call',
  method:
    'One reply with one call, on Text Completion, through real SillyTavern to a real `llama-server` with a ' +
    "context of 8,192 tokens. The model has random weights, and its words are scripted. The counts are llama.cpp's own.",
  columns: ['Chat', 'Tokens of the first prompt', 'Of those, read again by the follow-up', 'Goal'],
  rows: { reuse },
};
