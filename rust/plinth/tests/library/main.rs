//! The library through its public API. Each test runs on the CPU and, where `PLINTH_TEST_CUDA` is set, on a GPU or the
//! simulator. `PLINTH_TEST_CHECKING` opens the GPU in checking mode, for sanitizers.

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
mod files;
mod filter;
mod filter_random;
mod fuzzed;
mod gather;
mod group;
mod handmade;
mod histogram;
mod large;
mod levels;
mod limits;
mod memory;
mod moments;
mod nested;
mod property;
mod ranges;
mod read;
mod reduce;
mod rows;
mod sanitized;
mod shapes;
mod support;
mod wanted;
mod write;
