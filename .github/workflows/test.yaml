name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        node: ['20', '24', 'latest']
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - run: npm ci
      - run: npm test
        env:
          # uWebSockets.js has a binary for Node 24 on all three, so there its absence is a failure.
          EXPECT_ENGINE: ${{ matrix.node == '24' && 'uws' || '' }}

  lint:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: '24'
          cache: npm
      - run: npm ci
      # The linter reads the types of the browser tests' libraries.
      - run: npm ci --prefix test/browser
      - run: npm run typecheck
      - run: npm run lint

  docker:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - run: docker compose -f config/compose.yaml up --build --wait mcp-hub
      - run: curl --fail --silent http://127.0.0.1:5005/healthz | grep '"engine":"uws"'
      - run: docker exec mcp-hub mcp-hub call roll_dice notation=2d6
      - run: docker exec mcp-hub uvx --version
      - run: docker compose -f config/compose.yaml up --detach sillytavern
      - run: curl --fail --silent --output /dev/null --retry 60 --retry-delay 2 --retry-all-errors http://127.0.0.1:8000
      - run: docker stop mcp-hub
      - run: test "$(docker inspect --format '{{.State.ExitCode}}' mcp-hub)" = 0
