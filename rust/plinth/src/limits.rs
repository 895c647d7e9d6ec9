//! The bounds that keep hostile or damaged input from using up the stack, the memory or the time of a process.
//!
//! Each is above what real data needs. The manual states them all, and a later release may raise one but not lower it.

use crate::Result;
use crate::error::error;

/// A size past which a file is *unsupported*.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub bytes: u64,
    of: &'static str,
}

impl Limit {
    pub fn check(self, bytes: u64) -> Result<()> {
        if bytes > self.bytes {
            return Err(error!(
                Unsupported,
                "{bytes} bytes are past the limit of {} MiB on {}",
                self.bytes >> 20,
                self.of
            ));
        }
        Ok(())
    }
}

/// A column chunk takes about 100 bytes, so this is 10,000 columns in 500 row groups.
pub(crate) const FOOTER: Limit = Limit { bytes: 512 << 20, of: "a footer" };

/// Each leaf keeps the names of all the groups above it, which a footer states only once.
pub(crate) const COLUMN_PATHS: Limit = Limit { bytes: 256 << 20, of: "the paths of a schema's columns" };

/// Stored or decompressed. The format allows 1 MiB more, which is left so that no 32-bit position comes near its end.
pub(crate) const PAGE: Limit = Limit { bytes: 2047 << 20, of: "a page" };

/// Batches are cut to fit, however far their pages expand, but a row cannot be.
pub(crate) const ROW: Limit = Limit { bytes: 4 << 30, of: "what a row expands to" };

/// What the lists in a footer or page index of so many bytes may take in memory. A real one takes about twice its size.
pub(crate) fn parsed_metadata(bytes: u64) -> Limit {
    Limit { bytes: (16 << 20) + 16 * bytes, of: "what metadata of this size expands to" }
}

// Whatever walks a tree recurses, perhaps on a JVM's thread. The rest bound its stack.

/// The groups above a leaf of a Parquet schema, and the leaf. A list or a map takes two.
pub(crate) const STORED_LEVELS: usize = 100;

/// The types around the innermost of a column. A repeated group is a list of structs, so every stored schema fits.
pub(crate) const TYPE_LEVELS: usize = 2 * STORED_LEVELS;

/// Parquet's own structures nest 8 deep.
pub(crate) const THRIFT_LEVELS: u32 = 32;

/// Spark's own analyser runs out of stack at about a tenth of this. Passes over an expression go through [`deeper`].
pub(crate) const EXPRESSION_LEVELS: u32 = 10_000;

/// The parts that one pass of the evaluator takes. Only a chain, or a conditional of strings, cannot be cut to fit.
pub(crate) const EXPRESSION_PARTS: u64 = 1 << 19;

/// A JVM keeps about 100 KiB at the end of a thread's stack for itself.
const LEAST_STACK: usize = 256 << 10;

/// Takes one step of a recursion, on a new piece of stack if this one is nearly used up.
pub(crate) fn deeper<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(LEAST_STACK, 8 * LEAST_STACK, step)
}

/// The same for a step that may call into a JVM, which runs on no stack but the thread's own.
pub(crate) fn deeper_on_this_stack<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    match stacker::remaining_stack() {
        Some(..LEAST_STACK) => Err(error!(Unsupported, "the plan is too deep for this thread's stack")),
        _ => step(),
    }
}
