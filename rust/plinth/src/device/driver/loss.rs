//! The memory of a fatal fault. CUDA refuses all work in the process after one, so it holds for every card.

use std::sync::OnceLock;

use crate::error::error;
use crate::{Error, ErrorKind, Result};

static LOSS: OnceLock<Error> = OnceLock::new();

/// Remembers an error of the driver's if it is the first fatal one.
pub(super) fn note(failure: &Error) {
    if failure.kind() == ErrorKind::DeviceLost {
        LOSS.get_or_init(|| error!(DeviceLost, "the GPU was lost when an earlier call {}", failure.message()));
    }
}

/// Fails once any driver call has met a fatal fault. It asks nothing of the driver.
pub(in crate::device) fn check_not_lost() -> Result<()> {
    LOSS.get().cloned().map_or(Ok(()), Err)
}
