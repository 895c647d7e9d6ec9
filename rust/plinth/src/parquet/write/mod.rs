//! Writing Parquet. A layout says how a schema is stored, and a back end encodes one row group at a time by it.

#![allow(dead_code)]

mod encoded;
mod header;
mod layout;
mod options;

pub use options::{Encoding, PageVersion, WriteOptions};
