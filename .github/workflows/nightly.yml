name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      new_baseline:
        description: Compare with no earlier run. If the gate opens, this run is the baseline.
        type: boolean
        default: false

permissions:
  contents: read

concurrency: nightly

env:
  SHARDS: 12

defaults:
  run:
    shell: bash

jobs:
  conformance:
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 60
    strategy:
      fail-fast: false
      # Timings need the GPU to themselves.
      max-parallel: 1
      matrix:
        env: [trt85, trt86, trt10, trt11]
        shard: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
    env:
      TOX_ENV: ${{ matrix.env }}
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          # TensorRT 8 has no wheels for a later Python.
          python-version: "3.10"
          cache: pip
          cache-dependency-path: |
            pyproject.toml
            tox.ini
      - uses: actions/cache@v4
        with:
          path: ${{ runner.temp }}/trtconform
          key: trtconform-${{ matrix.env }}-${{ matrix.shard }}-${{ github.run_id }}
          restore-keys: trtconform-${{ matrix.env }}-${{ matrix.shard }}-
      - run: python -m pip install tox
      - name: Run the matrix
        run: .github/run-shard
        env:
          TRTCONFORM_CACHE_DIR: ${{ runner.temp }}/trtconform
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results-${{ matrix.env }}-${{ matrix.shard }}
          path: results/*/results.json
          if-no-files-found: error
          overwrite: true

  # Apart from the gate, which is about this project's converters. A fault that is not known fails the job.
  routes:
    needs: conformance
    if: ${{ !cancelled() }}
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 60
    strategy:
      fail-fast: false
      max-parallel: 1
      matrix:
        env: [paddle3, paddle2onnx]
        shard: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
    env:
      TOX_ENV: ${{ matrix.env }}
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.10"
      - run: python -m pip install tox
      - run: .github/run-shard
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: route-${{ matrix.env }}-${{ matrix.shard }}
          path: results/${{ matrix.env }}-${{ matrix.shard }}
          overwrite: true

  gate:
    needs: conformance
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      actions: read
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
          cache: pip
      - run: python -m pip install .
      - uses: actions/download-artifact@v4
        with:
          pattern: results-*
          merge-multiple: true
          path: results
      - name: Find the last good run
        id: last-good
        if: ${{ !inputs.new_baseline }}
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: ${{ github.event.repository.default_branch || github.ref_name }}
        run: |
          id=$(gh run list --workflow nightly.yml --branch "$BRANCH" --status success \
            --limit 1 --json databaseId --jq '.[0].databaseId // empty')
          echo "id=$id" >> "$GITHUB_OUTPUT"
      # An expired artifact fails this step, so that a lost baseline never opens the gate.
      - uses: actions/download-artifact@v4
        if: ${{ steps.last-good.outputs.id }}
        with:
          name: report
          path: baseline
          run-id: ${{ steps.last-good.outputs.id }}
          github-token: ${{ github.token }}
      - name: Merge
        env:
          LAST_GOOD: ${{ steps.last-good.outputs.id }}
        run: |
          trtconform report results/* --out report --policy .github/gate.toml ${LAST_GOOD:+--baseline baseline}
          cat report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: report
          path: report
          overwrite: true
      - name: Gate
        env:
          LAST_GOOD: ${{ steps.last-good.outputs.id }}
        run: trtconform gate report --policy .github/gate.toml ${LAST_GOOD:+--baseline baseline}
