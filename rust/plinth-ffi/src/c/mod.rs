//! The C ABI. cbindgen copies these items' comments into `plinth.h`, so they are written for C.
//!
//! Every export relies on the rules at the top of that header (see `cbindgen.toml`) for the pointers that it is given.

mod arrow;
mod batch;
mod bloom;
mod buffer;
mod callbacks;
mod chunks;
mod codec;
mod column;
mod compose;
mod device;
mod expr;
mod failure;
mod gather;
mod group;
mod histogram;
mod join;
mod leaf;
mod parquet;
mod pointers;
mod reader;
mod reduce;
mod scalar;
mod scan;
mod shuffle;
mod sized;
mod sort;
mod source;
mod statistics;
mod types;
mod writer;

use std::ffi::c_char;

use self::failure::boundary;
use crate::handles;
use crate::status::PlinthStatus;

/// Any handle. 0 is the handle of nothing.
pub type PlinthHandle = u64;

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn plinth_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Closes a handle of any kind; closing 0 does nothing. What was made from it, and calls and queued work that use it,
/// keep their own share of the object.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_close(handle: PlinthHandle) -> PlinthStatus {
    boundary(|| if handle == handles::NONE { Ok(()) } else { handles::close(handle) })
}
