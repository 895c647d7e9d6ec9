//! Parsing the enums that users name in text.

use std::fmt::Display;

use crate::Result;
use crate::error::error;

/// The one of `all` that displays as `name`, in any case and with `-` for `_`. `kind` is what messages call them.
pub(crate) fn find<T: Copy + Display>(kind: &str, all: &[T], name: &str) -> Result<T> {
    let wanted = name.to_ascii_lowercase().replace('-', "_");
    all.iter().copied().find(|each| each.to_string() == wanted).ok_or_else(|| {
        let names: Vec<_> = all.iter().map(T::to_string).collect();
        error!(InvalidArgument, "there is no {kind} {name:?}, only {}", names.join(", "))
    })
}
