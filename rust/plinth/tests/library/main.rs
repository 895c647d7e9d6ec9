//! The library through its public API. Each test runs on the CPU and, where `PLINTH_TEST_CUDA` is set, on a GPU or the
//! simulator. `PLINTH_TEST_CHECKING` opens the GPU in checking mode, for sanitizers.

// What the tests share.
mod files;
mod handmade;
mod levels;
mod rows;
mod shapes;
mod support;

// The tests.
mod api;
mod arrow;
mod bad_files;
mod bad_levels;
mod bodies;
mod bounded;
mod cases;
mod convert;
mod encodings;
mod expr;
mod filter;
mod filter_random;
mod fuzzed;
mod gather;
mod group;
mod histogram;
mod large;
mod limits;
mod memory;
mod moments;
mod nested;
mod offsets;
mod property;
mod ranges;
mod read;
mod reduce;
mod sanitized;
mod wanted;
mod write;
