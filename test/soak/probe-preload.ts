// Loaded into the hub under test. For each byte on stdin, it prints what the hub holds after a collection.
delete process.env.NODE_OPTIONS;

process.stdin.on('data', () => {
  // Twice, since buffers are given back one collection late.
  gc!();
  gc!();
  const { heapUsed, external } = process.memoryUsage();
  const timers = process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length;
  const peakRssBytes = process.resourceUsage().maxRSS * 1024;
  console.error(`probe ${JSON.stringify({ heldBytes: heapUsed + external, peakRssBytes, timers })}`);
});
