#!/usr/bin/env node
// Not built, and in plain syntax, so that it can report a missing build or a Node.js that is too old.
import { existsSync, readFileSync } from 'node:fs';

const program = new URL('../dist/cli-entry.js', import.meta.url);
const manifest = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));
const needed = manifest.engines.node.replace('>=', '');

function rank(version) {
  const [major, minor] = version.split('.').map(Number);
  return major * 1000 + minor;
}

function refuse(message) {
  console.error(message);
  process.exitCode = 1;
}

if (rank(process.versions.node) < rank(needed)) {
  refuse(
    `Node.js ${process.versions.node} is too old: mcp-hub needs ${needed} or later. Install it from https://nodejs.org, run "npm install" in mcp-hub's folder, then try again.`,
  );
} else if (existsSync(program)) {
  await import(program.href);
} else {
  refuse('mcp-hub has not been built yet. Run "npm install" in its folder, then try again.');
}
