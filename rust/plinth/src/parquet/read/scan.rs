//! What to read: which rows of which files, and which columns.

use std::ops::Range;
use std::sync::Arc;

use super::deleted::DeletedRows;
use super::filter::{Conditions, Filter};
use super::plan::Segment;
use super::project::{Table, View};
use super::{Evidence, Match};
use crate::error::error;
use crate::parquet::format::{ParquetFile, RowGroup};
use crate::{Expr, Result, Schema};

/// A part of a file.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Split {
    /// The whole file.
    All,
    /// These rows, counted from the file's first. Those past its end are left out.
    Rows(Range<u64>),
    /// These row groups, in this order.
    RowGroups(Vec<usize>),
    /// The row groups whose midpoint is among these bytes, which is how Spark shares a file among tasks.
    Bytes(Range<u64>),
}

impl Split {
    /// Each chosen row group, with its chosen rows.
    fn select(&self, groups: &[RowGroup]) -> Result<Vec<(usize, Range<u64>)>> {
        let whole = |index: usize| (index, 0..groups[index].rows);
        match self {
            Self::Rows(range) | Self::Bytes(range) if range.start > range.end => {
                Err(error!(InvalidArgument, "the range {range:?} ends before it starts"))
            }
            Self::All => Ok((0..groups.len()).map(whole).collect()),
            Self::Rows(rows) => {
                let mut first = 0;
                let overlap = |group: &RowGroup| {
                    let [start, end] = [rows.start, rows.end].map(|row| row.saturating_sub(first).min(group.rows));
                    first += group.rows;
                    start..end
                };
                Ok(groups.iter().map(overlap).enumerate().collect())
            }
            Self::RowGroups(indices) => match indices.iter().find(|&&index| index >= groups.len()) {
                Some(index) => Err(error!(InvalidArgument, "there is no row group {index} among {}", groups.len())),
                None => Ok(indices.iter().copied().map(whole).collect()),
            },
            Self::Bytes(bytes) => {
                let is_inside = |&index: &usize| groups[index].midpoint.is_some_and(|at| bytes.contains(&at));
                Ok((0..groups.len()).filter(is_inside).map(whole).collect())
            }
        }
    }
}

/// The settings of a [`Scan`] that is not built yet.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ScanBuilder {
    parts: Vec<(ParquetFile, Split)>,
    wanted: Option<(Schema, Match)>,
    columns: Option<Vec<String>>,
    conditions: Conditions,
    batch_bytes: Option<u64>,
    working_bytes: Option<u64>,
    skips_crcs: bool,
    deleted: DeletedRows,
    is_remote: bool,
}

impl ScanBuilder {
    /// Adds part of a file. Rows come in the order of these calls, and a batch may span several files.
    pub fn add(mut self, file: &ParquetFile, split: Split) -> Self {
        self.parts.push((file.clone(), split));
        self
    }

    /// The same without some rows, as a table format's deletion vector names them. `deleted` has a bit for each row of
    /// the file, from the lowest of each byte. Rows past its end are kept.
    pub fn add_without(mut self, file: &ParquetFile, split: Split, deleted: &[u8]) -> Self {
        self.deleted.add(self.parts.len(), deleted);
        self.add(file, split)
    }

    /// Whether a read of its sources takes long to start, as in an object store. The reader then asks for a batch's
    /// bytes all at once and in their files' order, as [`BatchReader::planned_reads`](super::BatchReader::planned_reads)
    /// foretells, and not as the columns are needed.
    pub fn remote(self, is_remote: bool) -> Self {
        Self { is_remote, ..self }
    }

    /// Reads every file as this schema. A field that a file lacks is null, and other types are converted where no value
    /// is rounded. A field becomes nullable if it is so in some file.
    ///
    /// Without this, every file must have the columns of the first, with the same names and types.
    pub fn schema(self, wanted: &Schema, matching: Match) -> Self {
        Self { wanted: Some((wanted.clone(), matching)), ..self }
    }

    /// Reads only these columns of the schema, in this order. With none, batches have only their numbers of rows.
    ///
    /// A path such as `address.city` gives the column `address` with only that field. It passes through lists, and
    /// through maps to their values. A name that holds a dot comes before such a reading.
    pub fn columns(self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: Some(paths.into_iter().map(Into::into).collect()), ..self }
    }

    /// Gives only the rows where a boolean expression is true, and reads as little of the others as it can. A second
    /// call adds its condition with `and`.
    ///
    /// It may name top-level columns that are not read: those of the schema, or else of the files.
    pub fn filter(self, condition: Expr) -> Self {
        Self { conditions: self.conditions.filter(condition), ..self }
    }

    /// Skips the row groups and pages that metadata shows to have no row where the expression is true, and gives all
    /// the other rows. This is [`Self::filter`] for a caller that evaluates the condition itself.
    pub fn prune(self, condition: Expr) -> Self {
        Self { conditions: self.conditions.prune(condition), ..self }
    }

    /// Skips no rows by this kind of evidence, for files in which it is false. Each call adds a kind.
    pub fn ignore(self, evidence: Evidence) -> Self {
        Self { conditions: self.conditions.ignore(evidence), ..self }
    }

    /// The most [`Batch::bytes`](crate::Batch::bytes) that a batch of more than one row may have.
    ///
    /// By default the device's readers aim to share half of its memory, and at 1 GiB at most on the CPU.
    pub fn batch_bytes(self, bytes: u64) -> Self {
        Self { batch_bytes: Some(bytes), ..self }
    }

    /// The most device memory that reading a batch may use, with that batch. The default is all that is free.
    pub fn working_bytes(self, bytes: u64) -> Self {
        Self { working_bytes: Some(bytes), ..self }
    }

    /// Whether each page that is read must match the CRC in its header, where the writer gave one. By default it must.
    pub fn check_crcs(self, check_crcs: bool) -> Self {
        Self { skips_crcs: !check_crcs, ..self }
    }

    /// Finds the columns in every file, and checks that their types can be read as wanted.
    pub fn build(&self) -> Result<Scan> {
        let table = Table::new(self.parts.iter().map(|(file, _)| file).collect(), self.wanted.as_ref())?;
        if self.batch_bytes == Some(0) {
            return Err(error!(InvalidArgument, "a batch cannot be 0 bytes"));
        }
        let view = table.select(self.columns.as_deref(), &self.conditions.columns())?;
        let settings = Self { working_bytes: self.working_bytes, skips_crcs: self.skips_crcs, ..Self::default() };
        Ok(Scan {
            filter: self.conditions.check(&table, &view, settings)?,
            segments: self.segments(&view)?.into(),
            schema: view.schema,
            batch_bytes: self.batch_bytes,
            working_bytes: self.working_bytes,
            check_crcs: !self.skips_crcs,
            deleted: self.deleted.clone(),
            is_remote: self.is_remote,
            uses_page_index: self.conditions.uses(Evidence::PageIndex),
        })
    }

    fn segments(&self, view: &View) -> Result<Vec<Segment>> {
        let mut segments = Vec::new();
        for (part, ((file, split), projection)) in self.parts.iter().zip(&view.projections).enumerate() {
            let selected = split.select(file.row_groups()).map_err(|error| error.at(file.name()))?;
            let segment = |(row_group, rows): (usize, Range<u64>)| Segment {
                file: file.clone(),
                part,
                projection: projection.clone(),
                row_group,
                rows: rows.into(),
                directories: Arc::default(),
            };
            segments.extend(selected.into_iter().filter(|(_, rows)| !rows.is_empty()).map(segment));
        }
        Ok(segments)
    }
}

/// A checked description of a read. It belongs to no device, and may be read any number of times.
#[derive(Clone, Debug)]
pub struct Scan {
    schema: Schema,
    pub(super) segments: Arc<[Segment]>,
    pub(super) filter: Option<Arc<Filter>>,
    pub(super) batch_bytes: Option<u64>,
    pub(super) working_bytes: Option<u64>,
    pub(super) check_crcs: bool,
    pub(super) deleted: DeletedRows,
    pub(super) is_remote: bool,
    pub(super) uses_page_index: bool,
}

impl Scan {
    /// An empty description, to fill and then build.
    pub fn builder() -> ScanBuilder {
        ScanBuilder::default()
    }

    /// The schema of its batches.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }
}
