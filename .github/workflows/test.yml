name: Test

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_call:

permissions:
  contents: read

jobs:
  linux:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    container:
      image: node:22-bookworm
      options: --init --shm-size=1g
    steps:
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - if: github.event_name != 'schedule' && github.ref_type != 'tag'
        run: scripts/test
      - if: github.event_name == 'schedule' || github.ref_type == 'tag'
        run: scripts/test --long

  macos:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: scripts/test-macos

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    env:
      MCP_API_KEY: only-for-this-throw-away-run
      POSTGRES_PASSWORD: only-for-this-run
      SOUNDER_PASSWORD: only-for-this-run
      PGSOUNDER_DEMO_SCALE: "0.1"
    steps:
      - uses: actions/checkout@v5
      - run: docker compose up --build --wait
      - run: demo/smoke-http
      - if: failure()
        run: docker compose logs
