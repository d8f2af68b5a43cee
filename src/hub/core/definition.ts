import type { RawJson } from '../../base/json/raw-json.js';
import type { Failure } from '../../protocol/errors.js';

export interface ToolDefinition {
  readonly name: string;
  readonly description: string;
  readonly schema: RawJson;
  readonly timeoutMs?: number | undefined;
  readonly stateful?: true | undefined;
  /** Set for an MCP server's tool: its name there, without the hub's prefix or changes. */
  readonly listedName?: string;
  /** Set for an MCP server's tool: the other fields of its listing, such as `title` and `outputSchema`. */
  readonly mcpFields?: Readonly<Record<string, unknown>>;
}

/** Why a provider or module may not use this name, if it may not. */
export function toolNameProblem(name: string): Failure | undefined {
  if (!/^[A-Za-z0-9_.-]{1,128}$/.test(name)) {
    const message =
      'A tool name must be 1 to 128 of the characters A-Z, a-z, 0-9, "_", "." and "-". Rename the tool.';
    return { code: 'INVALID_NAME', message };
  }
  if (name.includes('__')) {
    const message = `Names with "__" are kept for the tools of MCP servers. Rename "${name}", for example with one "_".`;
    return { code: 'INVALID_NAME', message };
  }
  return undefined;
}
