# Copy this to .github/workflows/. It fails a pull request whose scores are worse than those of the
# branch that it targets, and puts the comparison in the job summary. See docs/ci.md.
name: Benchmark

on: pull_request

permissions:
  contents: read

env:
  # Where pip finds harness: git+URL@COMMIT. A fork's pull request gets no repository variables.
  HARNESS_SOURCE: ""

defaults:
  run:
    shell: bash # with pipefail, so that `tee` hides no failure

jobs:
  benchmark:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          path: new
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"

      - name: Install harness
        run: pip install "${HARNESS_SOURCE:?Set it at the top of this workflow}"

      - name: Check that the published page agrees with its records
        run: harness leaderboard new/leaderboard --check

      # Exit code 1 means that a run failed. The next step reports that, with its cause.
      - name: Score both sides
        run: |
          for side in base new; do
            pip install "./$side"
            harness run --model pixel-mixture --dataset bars --task lost-rows \
              --seed 0 --seed 1 --seed 2 --out "results/$side" || test $? -eq 1
          done

      - name: Compare
        run: harness compare results/base results/new 2>&1 | tee -a "$GITHUB_STEP_SUMMARY"
