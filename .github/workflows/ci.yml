name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  cpu-and-emulated:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: python:3.11-bookworm
      options: --privileged # .ci/image runs buildah
    steps:
      - uses: actions/checkout@v6
      - uses: actions/cache@v5
        with:
          # Objects are named by their content, so an older cache is always safe to start from.
          path: |
            ~/.cache/caffe-faults/objects
            ~/.cache/caffe-faults/sources
          key: objects-${{ hashFiles('harness/builds/**', 'harness/emulation/**') }}
          restore-keys: objects-
      # The tests plant failures, which must not become annotations.
      - run: env -u GITHUB_ACTIONS -u GITHUB_STEP_SUMMARY bash .ci/run
      - run: pip install .
      - run: >
          caffe-faults run --caffe conda --caffe emulated-gpu
          --json reports/report.json --html reports/report.html --junitxml reports/junit.xml
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: cpu-and-emulated
          path: reports

  gpu:
    # Set the repository variable once a runner exists. A pull request's code never reaches it.
    if: vars.HAS_GPU_RUNNER == 'true' && github.event_name == 'push'
    runs-on: [self-hosted, linux, x64, gpu]
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - run: docker build --target desktop --tag caffe-faults:desktop .
      - run: mkdir reports
      - run: >
          docker run --rm --gpus all --network none --user "$(id -u):$(id -g)"
          --volume "$PWD/reports:/reports" caffe-faults:desktop
          run --offline --require-gpu
          --json report.json --html report.html --junitxml junit.xml
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: gpu
          path: reports
