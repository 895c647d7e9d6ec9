//! Turns the parquet crate's panics on damaged input into errors.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::Result;
use crate::error::error;

thread_local! {
    static GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `decode`, and reports a panic in it as corrupt input, printing nothing.
///
/// `decode` must stay on this thread, and must change nothing that outlives it.
pub(super) fn guarded<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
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
