// The program that the suite runs for one client scenario. It does what a user would: configures the suite's
// server in a real hub, signs in when told to, and calls the tools. Only the hub talks MCP to that server.
import { signIn } from '../../src/hub/sources/mcp/oauth/sign-in.js';
import { entriesIn, hubWithServers } from '../support/servers/hub-with-servers.js';
import { eventually } from '../support/wait.js';

/** A person gives up at some point, too. */
const MAX_SIGN_INS = 3;

const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');
const cleanUps: (() => unknown)[] = [];
const oauth = context.client_id && { clientId: context.client_id, clientSecret: context.client_secret };
const { hub, member, status } = await hubWithServers(
  { teardown: (cleanUp) => cleanUps.unshift(cleanUp) },
  { suite: { url: process.argv.at(-1), prefix: '', oauth } },
);
let signIns = 0;
// Accepts each form as it stands.
member.answerWith(() => ({ action: 'accept', content: {} }));

async function login() {
  if (++signIns > MAX_SIGN_INS) throw new Error('The server still wants a sign-in.');
  const { home, entries } = entriesIn(hub.home);
  await signIn(entries[0]!, home, { onUrl: (url) => void fetch(url).catch(console.error) });
  await member.request('restart_server', { name: 'suite' });
}

async function connect() {
  await eventually(async () => (await status('suite')).state !== 'starting');
  const { state, cause } = await status('suite');
  if (state === 'ready') return;
  if (state !== 'needs-sign-in') throw new Error(cause);
  await login();
  await connect();
}

async function call(name: string, args: object) {
  const { error } = await member.call(name, args, { canAsk: ['elicitation'] });
  if (error) console.error(`${name}: ${error.message}`);
  if (!error?.message.includes('server login')) return;
  await login();
  await connect();
  await call(name, args);
}

function argumentsFor({ name, schema }: any, tools: any[]) {
  if (name === 'json_schema_echo') return { schema: tools.find((tool) => tool.name !== name).schema };
  const samples: Record<string, unknown> = { string: 'text', number: 2, integer: 2, boolean: true };
  return Object.fromEntries(
    (schema.required ?? []).map((key: string) => [key, samples[schema.properties?.[key]?.type]]),
  );
}

try {
  await connect();
  const { tools } = (await member.request('list_tools')).data;
  const calls =
    context.toolCalls ??
    tools.map((tool: any) => ({ name: tool.name, arguments: argumentsFor(tool, tools) }));
  for (const { name, arguments: args } of calls) {
    // The suite sends null for a boolean, which the hub's own check would stop. It stands for an absent argument.
    await call(name, Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null)));
  }
  const { resources } = (await member.request('list_resources')).data;
  for (const { uri } of resources) await member.request('read_resource', { uri });
} finally {
  for (const cleanUp of cleanUps) await cleanUp();
}
