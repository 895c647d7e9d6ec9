//! Keeps the parquet crate from ending the process, by a panic on damaged input or by overflowing the stack.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::thread;

use parquet::schema::types::SchemaDescriptor;

use crate::Result;
use crate::error::error;
use crate::limits::TYPE_LEVELS;
use crate::parquet::worker::Worker;

/// A schema with no more stored levels than this is decoded on any thread.
const USUAL_LEVELS: usize = 12;
/// The crate takes over 6 KiB for each level of a type, so a schema within the limit would overflow the 1 MiB of a
/// JVM's thread.
const STACK_BYTES: usize = TYPE_LEVELS * (32 << 10);

thread_local! {
    static GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `decode` [`guarded`]: on a thread of its own if `stored` is deep, and otherwise on this one.
pub(super) fn run<T: Send>(stored: &SchemaDescriptor, decode: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if stored.columns().iter().all(|leaf| leaf.path().parts().len() <= USUAL_LEVELS) {
        return guarded(decode);
    }
    let thread = thread::Builder::new().stack_size(STACK_BYTES);
    thread::scope(|scope| Worker::start(scope, thread, move || guarded(decode))?.join())
}

/// Runs `decode`, and reports a panic in it as corrupt input, printing nothing.
///
/// `decode` must stay on this thread, and must change nothing that outlives it.
fn guarded<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    silence_guarded_panics();
    let outer = GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    GUARDED.set(outer);
    outcome.unwrap_or_else(|payload| {
        let cause = payload.downcast_ref::<String>().map(String::as_str).or_else(|| payload.downcast_ref().copied());
        Err(error!(CorruptInput, "a page cannot be decoded ({})", cause.unwrap_or("no cause given").escape_debug()))
    })
}

/// The hook belongs to the whole process, so every other panic still goes to the one that was there.
fn silence_guarded_panics() {
    static WRAP: Once = Once::new();
    WRAP.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !GUARDED.get() {
                previous(panic);
            }
        }));
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_corrupt_input_and_ends_the_guard() {
        let error = guarded::<()>(|| panic!("index {} is out of range", 7)).unwrap_err();
        assert_eq!(error.to_string(), "corrupt input: a page cannot be decoded (index 7 is out of range)");
        assert!(!GUARDED.get());
    }
}
