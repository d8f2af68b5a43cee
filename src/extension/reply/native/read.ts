// Reads the calls in a provider's answer.
import { isObject, parseJson } from '../../../base/json/values.js';
import { listOf } from '../../model/json-value.js';
import type { Echo, RequestedCall } from '../transcript.js';
import type { Provider } from './provider.js';

const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');

export class NativeReader {
  private readonly found = new Map<unknown, { id: string; name: string; args: string }>();
  private reasoning = '';

  constructor(
    private readonly provider: Provider,
    readonly names: readonly string[],
  ) {}

  /** Takes the data of one event of a stream, or the whole of an answer that is not streamed. */
  read(json: string): void {
    const data = parseJson(json);
    const [choice] = listOf(isObject(data) && data.choices);
    const message = isObject(choice) && (choice.delta ?? choice.message);
    if (!isObject(message)) return;
    this.reasoning += textOf(message.reasoning_content);
    for (const [position, part] of listOf(message.tool_calls).filter(isObject).entries()) {
      const call = this.found.get(part.index ?? position) ?? { id: '', name: '', args: '' };
      this.found.set(part.index ?? position, call);
      call.id ||= textOf(part.id);
      if (!isObject(part.function)) continue;
      call.name ||= textOf(part.function.name);
      call.args += textOf(part.function.arguments);
    }
  }

  get calls(): RequestedCall[] {
    return [...this.found.values()].map(({ id, name, args }) => ({
      id: id || undefined,
      name,
      args: args || '{}',
    }));
  }

  get echo(): Echo | undefined {
    return this.reasoning
      ? { model: this.provider.model, fields: { reasoning_content: this.reasoning } }
      : undefined;
  }
}
