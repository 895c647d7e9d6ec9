//! An open Parquet file.

use std::fmt::{self, Debug};
use std::sync::Arc;

use super::footer::{self, Footer};
use super::{RowGroup, Source};
use crate::{Result, Schema};

/// A source and its parsed footer. It belongs to no device, and clones share it.
#[derive(Clone)]
pub struct ParquetFile(Arc<(Source, Footer)>);

impl ParquetFile {
    /// Reads the footer.
    pub fn open(source: Source) -> Result<Self> {
        let footer = read_footer(&source).map_err(|error| error.at(source.name()))?;
        Ok(Self::new(source, footer))
    }

    pub(super) fn new(source: Source, footer: Footer) -> Self {
        Self(Arc::new((source, footer)))
    }

    /// What error messages call the file.
    pub fn name(&self) -> &str {
        self.source().name()
    }

    /// The file's fields.
    pub fn schema(&self) -> &Schema {
        self.footer().schema()
    }

    /// The number of rows.
    pub fn rows(&self) -> u64 {
        self.row_groups().iter().map(|group| group.rows).sum()
    }

    /// The row groups, in the file's order.
    pub fn row_groups(&self) -> &[RowGroup] {
        self.footer().row_groups()
    }

    /// The footer's key-value metadata, with U+FFFD for whatever is not UTF-8.
    pub fn key_values(&self) -> &[(String, Option<String>)] {
        self.footer().key_values()
    }

    /// The same, byte for byte.
    pub fn binary_key_values(&self) -> &[(Vec<u8>, Option<Vec<u8>>)] {
        self.footer().binary_key_values()
    }

    /// The same file, whose INT96 timestamps are read as their 12 bytes, since no unit holds both their range and their
    /// nanoseconds. Their fields' annotation makes the writer store them as INT96 again.
    pub fn verbatim(&self) -> Result<Self> {
        Ok(Self::new(self.source().clone(), self.footer().verbatim()?))
    }

    /// Tells it from every other file that is open.
    pub(in crate::parquet) fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// The program that wrote the file, if it says.
    pub fn writer(&self) -> Option<&str> {
        self.footer().writer()
    }

    pub(in crate::parquet) fn source(&self) -> &Source {
        &self.0.0
    }

    pub(in crate::parquet) fn footer(&self) -> &Footer {
        &self.0.1
    }
}

fn read_footer(source: &Source) -> Result<Footer> {
    let len = source.len();
    let tail = source.read_one(len.saturating_sub(footer::TAIL_BYTES)..len)?;
    Footer::parse(source.read_one(footer::locate(len, &tail)?)?, len)
}

impl Debug for ParquetFile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "ParquetFile({})", self.name())
    }
}
