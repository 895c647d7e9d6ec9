#!/bin/sh
# Cargo runs this in place of rustc for the workspace's crates, so dependencies are built once for tests and fuzzing.
# The library gets coverage counters, and little optimisation, which would fold branches that they should tell apart.
[ "$CARGO_CRATE_NAME" = plinth ] || exec "$@"
exec "$@" -Copt-level=1 -Cdebug-assertions -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
  -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
  -Cllvm-args=-sanitizer-coverage-trace-compares
