//! Stack for deep columns. The parquet crate takes over 6 KiB for each level of a type, so a schema within the limit
//! would overflow the 1 MiB of a JVM's thread.

use std::{panic, thread};

use parquet::schema::types::SchemaDescriptor;

use crate::Result;
use crate::error::error;
use crate::limits::TYPE_LEVELS;

/// A schema with no more stored levels than this is decoded on any thread.
const USUAL_LEVELS: usize = 12;
const STACK_BYTES: usize = TYPE_LEVELS * (32 << 10);

/// Runs `decode` on a thread of its own if `stored` is deep, and otherwise on this one.
pub(super) fn with_room_for<T: Send>(
    stored: &SchemaDescriptor,
    decode: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    if stored.columns().iter().all(|leaf| leaf.path().parts().len() <= USUAL_LEVELS) {
        return decode();
    }
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, decode);
        let thread = thread.map_err(|cause| error!(OutOfMemory, "could not start a thread: {cause}"))?;
        thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}
