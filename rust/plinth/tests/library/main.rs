//! The library through its public API. Each test runs on the CPU and, where `PLINTH_TEST_CUDA` is set, on a GPU or the
//! simulator. `PLINTH_TEST_CHECKING` opens the GPU in checking mode, for it and for sanitizers.

// What the tests share.
mod files;
mod handmade;
mod levels;
mod pairs;
mod rows;
mod shapes;
mod support;

// The tests.
mod api;
mod arrow;
mod bad_files;
mod bad_levels;
mod bloom;
mod bodies;
mod bounded;
mod cases;
mod concat;
mod convert;
mod encodings;
mod exchange;
mod expr;
mod fields;
mod filter;
mod filter_random;
mod functions;
mod fuzzed;
mod gather;
mod group;
mod histogram;
mod join;
mod large;
mod limits;
mod long_strings;
mod memory;
mod moments;
mod nested;
mod offsets;
mod pack;
mod partition;
mod plans;
mod property;
mod ranges;
mod read;
mod reduce;
mod sanitized;
mod sort;
mod spills;
mod wanted;
mod write;
