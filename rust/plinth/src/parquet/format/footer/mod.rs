//! A Parquet file's footer: its schema, its row groups and where each column's pages lie. Nothing here does I/O.
//!
//! ```text
//! file := "PAR1" pages footer (footer's length, 4 bytes, little-endian) "PAR1"
//! ```
//!
//! Old and careless writers mistype fields, invent enum values and leave out what has an obvious default, and the
//! parquet crate rejects such a file whole. So the footer is read here in one forgiving pass, which takes what a reader
//! needs and steps over the rest.

mod bloom;
mod bounds;
mod column_index;
mod details;
mod dictionary;
mod element;
mod row_group;
mod schema;
mod statistics;
#[cfg(test)]
mod tests;
mod writer;

use std::ops::Range;
use std::sync::OnceLock;

use parquet::schema::types::{ColumnDescriptor, SchemaDescriptor, Type};

pub(crate) use self::bloom::BloomFilter;
pub(crate) use self::details::Details;
use self::element::Element;
pub(crate) use self::element::is_other_logical_type;
pub use self::row_group::RowGroup;
use self::row_group::StoredGroup;
pub(crate) use self::row_group::{Chunk, SortingColumn};
use self::schema::Columns;
pub(crate) use self::schema::message;
pub use self::statistics::ColumnChunk;
use self::writer::Writer;
use super::Leaf;
use super::thrift::Thrift;
use crate::error::error;
use crate::{Error, ErrorKind, Result, Schema, limits};

/// The bytes after the footer: its length, and the magic.
pub(crate) const TAIL_BYTES: u64 = 8;
const MAGIC_BYTES: u64 = 4;

/// Where the footer lies, from a file's length and its last [`TAIL_BYTES`] (all of it, if it is shorter).
pub(crate) fn locate(file_len: u64, tail: &[u8]) -> Result<Range<u64>> {
    if file_len == 0 {
        return Err(error!(CorruptInput, "the file is empty"));
    }
    let (Some(room), Some(&[a, b, c, d, ref magic @ ..])) =
        (file_len.checked_sub(MAGIC_BYTES + TAIL_BYTES), tail.last_chunk::<{ TAIL_BYTES as usize }>())
    else {
        return Err(error!(CorruptInput, "{file_len} bytes are too few for a Parquet file"));
    };
    let len = u64::from(u32::from_le_bytes([a, b, c, d]));
    match magic {
        b"PAR1" if (1..=room).contains(&len) => {
            limits::FOOTER.check(len).map(|()| file_len - TAIL_BYTES - len..file_len - TAIL_BYTES)
        }
        b"PAR1" => Err(error!(CorruptInput, "a file of {file_len} bytes cannot have a footer of {len}")),
        b"PARE" => Err(encrypted()),
        _ => Err(error!(CorruptInput, "the file does not end in \"PAR1\": it is truncated, or not Parquet")),
    }
}

/// A key, and perhaps a value. The format calls them strings, but writers store any bytes.
pub(crate) type KeyValue = (Vec<u8>, Option<Vec<u8>>);

/// What a footer says.
pub(crate) struct Footer {
    columns: Columns,
    leaves: OnceLock<Vec<Leaf>>,
    text_key_values: OnceLock<Vec<(String, Option<String>)>>,
    row_groups: Vec<RowGroup>,
    stored: StoredFile,
    leaf_elements: Vec<Element>,
    /// The footer itself, for what is read only when it is asked for.
    thrift: Vec<u8>,
    /// Where the footer starts.
    pages_end: u64,
    /// The most that this file's writer may have left out of a chunk's size.
    padding: u64,
}

impl Footer {
    /// Reads the bytes that [`locate`] asked for.
    pub fn parse(thrift: Vec<u8>, file_len: u64) -> Result<Self> {
        Self::read(thrift, file_len).map_err(|error| match error.kind() {
            ErrorKind::CorruptInput => error.at("footer"),
            _ => error,
        })
    }

    fn read(thrift: Vec<u8>, file_len: u64) -> Result<Self> {
        let (elements, stored) = StoredFile::read(&mut Thrift::new(&thrift))?;
        let pages_end = file_len.saturating_sub(TAIL_BYTES + thrift.len() as u64);
        Self::new(elements, stored, thrift, pages_end)
    }

    /// The same footer, as if its INT96 leaves were 12 fixed bytes.
    pub fn verbatim(&self) -> Result<Self> {
        let (elements, stored) = StoredFile::read(&mut Thrift::new(&self.thrift))?;
        Self::new(elements.into_iter().map(Element::verbatim).collect(), stored, self.thrift.clone(), self.pages_end)
    }

    fn new(elements: Vec<Element>, stored: StoredFile, thrift: Vec<u8>, pages_end: u64) -> Result<Self> {
        let columns = Columns::new(&elements)?;
        Ok(Self {
            row_groups: stored.row_groups(columns.stored.num_columns())?,
            leaf_elements: elements.into_iter().skip(1).filter(Element::is_leaf).collect(),
            thrift,
            pages_end,
            padding: Writer(stored.writer.as_deref()).padding(),
            columns,
            leaves: OnceLock::new(),
            text_key_values: OnceLock::new(),
            stored,
        })
    }

    /// The file's fields. Arrow's hints are ignored, INT96 is microseconds, and INTERVAL is 12 bytes.
    pub fn schema(&self) -> &Schema {
        &self.columns.schema
    }

    /// Most readers never ask, so these are made on first use.
    pub fn leaves(&self) -> &[Leaf] {
        let leaves = self.columns.stored.columns().iter().zip(&self.columns.leaf_types);
        self.leaves.get_or_init(|| leaves.map(|(stored, data_type)| Leaf::new(stored, data_type)).collect())
    }

    /// The leaf columns under a top-level field. There is at least one.
    pub fn leaves_of(&self, field: usize) -> Range<usize> {
        self.columns.leaves[field].clone()
    }

    /// How a leaf is stored: its path, levels and physical type. What its values mean is in [`Self::schema`] alone.
    pub fn leaf(&self, leaf: usize) -> &ColumnDescriptor {
        &self.columns.stored.columns()[leaf]
    }

    /// How all the leaves are stored, as a tree.
    pub fn stored(&self) -> &SchemaDescriptor {
        &self.columns.stored
    }

    /// The same, as if these INT96 leaves were 12 fixed bytes. Their pages would be no different.
    pub fn with_raw_int96(&self, leaves: &[usize]) -> Result<SchemaDescriptor> {
        let mut is_raw = (0..).map(|leaf| leaves.contains(&leaf));
        let nodes =
            self.stored().root_schema().get_fields().iter().map(|node| schema::with_raw_int96(node, &mut is_raw));
        message(nodes.collect::<Result<_>>()?)
    }

    /// The top-level node above a leaf, and the first leaf under that node.
    pub fn stored_root(&self, leaf: usize) -> (&Type, usize) {
        let stored = &self.columns.stored;
        (stored.get_column_root(leaf), self.columns.leaves[stored.get_column_root_idx(leaf)].start)
    }

    /// The row groups. Their rows sum to at most `i64::MAX`.
    pub fn row_groups(&self) -> &[RowGroup] {
        &self.row_groups
    }

    pub fn key_values(&self) -> &[(String, Option<String>)] {
        let text = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).into_owned();
        let pairs = self.stored.key_values.iter().map(|(key, value)| (text(key), value.as_ref().map(text)));
        self.text_key_values.get_or_init(|| pairs.collect())
    }

    pub fn binary_key_values(&self) -> &[KeyValue] {
        &self.stored.key_values
    }

    /// The leaves by which a row group says that it is sorted.
    pub fn sorting_columns(&self, row_group: usize) -> Vec<SortingColumn> {
        let stated = self.stored.groups[row_group].sorting_columns.iter();
        stated.map_while(|&column| column.filter(|column| column.leaf < self.leaf_elements.len())).collect()
    }

    /// Where a chunk's first data page starts, if the footer says.
    pub fn data_offset(&self, row_group: usize, leaf: usize) -> Option<u64> {
        self.stored.groups[row_group].chunks[leaf].data_offset
    }

    pub fn writer(&self) -> Option<&str> {
        self.stored.writer.as_deref()
    }

    /// A leaf's pages in a row group, checked against the file's length, the group's rows and the size of a row.
    pub fn chunk(&self, row_group: usize, leaf: usize) -> Result<Chunk> {
        let chunk = self.stored.groups[row_group].chunks[leaf].check(self.pages_end, self.padding)?;
        let (values, rows) = (chunk.values, self.row_groups[row_group].rows);
        if values < rows || (values > rows && self.leaf(leaf).max_rep_level() == 0) {
            return Err(error!(CorruptInput, "the footer gives {values} values for {rows} rows"));
        }
        // No value of a list takes much less than its levels do while it is decoded.
        let width = self.leaf(leaf).type_length().max(4) as u64;
        limits::ROW.check((values / rows.max(1)).saturating_mul(width)).map(|()| chunk)
    }
}

/// The format's `FileMetaData`, less its schema. Rows are counted by row group: some writers leave the total at 0.
#[derive(Default)]
struct StoredFile {
    groups: Vec<StoredGroup>,
    key_values: Vec<KeyValue>,
    writer: Option<String>,
    column_orders: Vec<Option<i64>>,
}

impl StoredFile {
    fn read(thrift: &mut Thrift) -> Result<(Vec<Element>, Self)> {
        let (mut elements, mut file, mut rows) = (Vec::new(), Self::default(), 0);
        thrift.fields(|value, id| {
            match id {
                2 => elements = value.list(Element::read)?,
                3 => rows = value.int()?.unwrap_or(0),
                4 => file.groups = value.list(StoredGroup::read)?,
                5 => file.key_values = value.list(key_value)?,
                6 => file.writer = value.text()?,
                7 => file.column_orders = value.list(Thrift::member)?,
                8 if value.is_struct() => return Err(encrypted()),
                _ => {}
            }
            Ok(())
        })?;
        // Damage that hides the list of row groups must not pass for an empty table.
        if rows > 0 && file.groups.is_empty() {
            return Err(error!(CorruptInput, "there are {rows} rows, but no row groups"));
        }
        Ok((elements, file))
    }

    fn row_groups(&self, leaves: usize) -> Result<Vec<RowGroup>> {
        let summary = |(index, (group, midpoint)): (usize, (&StoredGroup, i64))| {
            group.summary(leaves, midpoint).map_err(|error| error.at(format_args!("row group {index}")))
        };
        let placed = self.groups.iter().zip(row_group::midpoints(&self.groups));
        let groups = placed.enumerate().map(summary).collect::<Result<Vec<_>>>()?;
        match groups.iter().try_fold(0, |rows: i64, group| rows.checked_add_unsigned(group.rows)) {
            Some(_) => Ok(groups),
            None => Err(error!(CorruptInput, "the count of rows overflows")),
        }
    }
}

fn key_value(thrift: &mut Thrift) -> Result<KeyValue> {
    let mut pair = KeyValue::default();
    thrift.fields(|value, id| {
        match id {
            1 => pair.0 = value.binary()?.unwrap_or_default().to_vec(),
            2 => pair.1 = value.binary()?.map(<[u8]>::to_vec),
            _ => {}
        }
        Ok(())
    })?;
    Ok(pair)
}

fn encrypted() -> Error {
    error!(Unsupported, "the file is encrypted")
}
