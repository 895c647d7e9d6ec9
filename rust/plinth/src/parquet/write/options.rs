//! What a caller may choose about a written file.

use std::collections::{BTreeMap, HashSet};
use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::Arc;

use super::original::Original;
use crate::parquet::format::footer::KeyValue;
use crate::{Codec, Error, ParquetFile, Result, names};

const ROW_GROUP_ROWS: u64 = 1 << 20;
const ROW_GROUP_BYTES: u64 = 256 << 20;
/// An original's row groups are kept up to this size in memory, which a small card can still encode.
const KEPT_ROW_GROUP_BYTES: u64 = 1 << 30;

/// How a page's values are laid out before compression. It displays as its name in lower case, and parses from any
/// case.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
#[non_exhaustive]
pub enum Encoding {
    /// The values end to end. Any type.
    Plain,
    /// Indices into a dictionary, or `Plain` where a dictionary does not pay. Any type but booleans.
    #[default]
    Dictionary,
    /// Bit-packed differences, for the types that are stored as integers.
    DeltaBinaryPacked,
    /// All the lengths and then all the bytes, for strings and binary.
    DeltaLengthByteArray,
    /// Every value's first byte, then every second byte, and so on. Any type of a fixed width in bytes.
    ByteStreamSplit,
}

impl Display for Encoding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Plain => "plain",
            Self::Dictionary => "dictionary",
            Self::DeltaBinaryPacked => "delta_binary_packed",
            Self::DeltaLengthByteArray => "delta_length_byte_array",
            Self::ByteStreamSplit => "byte_stream_split",
        })
    }
}

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let all =
            [Self::Plain, Self::Dictionary, Self::DeltaBinaryPacked, Self::DeltaLengthByteArray, Self::ByteStreamSplit];
        names::find("encoding", &all, name)
    }
}

/// Which of Parquet's two kinds of data page is written.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
#[non_exhaustive]
pub enum PageVersion {
    /// Levels are compressed together with the values. Every reader knows these.
    #[default]
    V1,
    /// Levels stay outside the compressed values.
    V2,
}

/// The direction in which a column is sorted, and where its nulls are.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct SortOrder {
    /// Whether the greatest value comes first.
    pub descending: bool,
    /// Whether nulls come before the values.
    pub nulls_first: bool,
}

/// How a file is written. The writer checks these when it is made.
///
/// A column is named by its field, or by the fields on the way to it joined with dots, as in `orders.element.price`. A
/// setting holds for everything inside that field, unless a later one, or one for a field further in, replaces it.
///
/// ```
/// use plinth::{Codec, Encoding, WriteOptions};
///
/// let options = WriteOptions::default().codec(Codec::Zstd).column_encoding("id", Encoding::DeltaBinaryPacked);
/// ```
#[derive(Clone, Debug)]
#[must_use]
#[non_exhaustive]
pub struct WriteOptions {
    // A setting that was not made is the original's, or else has its default.
    pub(super) original: Option<Arc<Original>>,
    pub(super) codec: Option<Option<Codec>>,
    pub(super) encoding: Option<Encoding>,
    pub(super) column_codecs: BTreeMap<String, Option<Codec>>,
    pub(super) column_encodings: BTreeMap<String, Encoding>,
    pub(super) bloom_filters: BTreeMap<String, f64>,
    pub(super) sorting: Vec<(String, SortOrder)>,
    pub(super) page_version: Option<PageVersion>,
    pub(super) row_group_rows: Option<u64>,
    pub(super) row_group_bytes: Option<u64>,
    pub(super) page_rows: u64,
    pub(super) page_bytes: u64,
    pub(super) dictionary_bytes: u64,
    pub(super) has_crcs: bool,
    key_values: Vec<KeyValue>,
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self {
            original: None,
            codec: None,
            encoding: None,
            column_codecs: BTreeMap::new(),
            column_encodings: BTreeMap::new(),
            bloom_filters: BTreeMap::new(),
            sorting: Vec::new(),
            page_version: None,
            row_group_rows: None,
            row_group_bytes: None,
            page_rows: 20_000,
            page_bytes: 1 << 20,
            dictionary_bytes: 1 << 20,
            has_crcs: true,
            key_values: Vec::new(),
        }
    }
}

impl WriteOptions {
    /// The options for writing all of a file's rows again, in their order and with its schema. Whatever is not then set
    /// stays as it is there: codecs, encodings, the page version, row groups, sorting columns, Bloom filters,
    /// key-values and the categories of Arrow's dictionaries. Read the rows from [`ParquetFile::verbatim`] to keep
    /// INT96 exactly.
    pub fn like(original: &ParquetFile) -> Result<Self> {
        Self::keeping(original, true)
    }

    /// The options for writing other rows or columns as a file stores its own. A column that has the name and the type
    /// of one of the file's keeps its codec, encoding, Bloom filters and categories. The page version is kept too.
    pub fn stored_like(original: &ParquetFile) -> Result<Self> {
        Self::keeping(original, false)
    }

    fn keeping(original: &ParquetFile, keeps_rows: bool) -> Result<Self> {
        let original = Original::new(original, keeps_rows).map_err(|error| error.at(original.name()))?;
        Ok(Self { original: Some(Arc::new(original)), ..Self::default() })
    }

    /// Compresses pages with this codec, or not at all. The default is Snappy, and Deflate is written as GZIP.
    ///
    /// Cascaded applies to the columns that are stored as integers, and the others get Snappy. **Only Plinth reads a
    /// Cascaded column**, and plain Spark with `ignoreCorruptFiles` skips such a file silently.
    pub fn codec(self, codec: impl Into<Option<Codec>>) -> Self {
        Self { codec: Some(codec.into()), ..self }
    }

    /// Uses this encoding for the columns that can have it. The others keep the default, which is a dictionary.
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { encoding: Some(encoding), ..self }
    }

    /// Sets one column's codec. Cascaded is an error for a column that is not stored as integers.
    pub fn column_codec(mut self, column: impl Into<String>, codec: impl Into<Option<Codec>>) -> Self {
        self.column_codecs.insert(column.into(), codec.into());
        self
    }

    /// Sets one column's encoding. It is an error if the column cannot have it.
    pub fn column_encoding(mut self, column: impl Into<String>, encoding: Encoding) -> Self {
        self.column_encodings.insert(column.into(), encoding);
        self
    }

    /// Gives each chunk of a column a Bloom filter, with a rate of false positives between 0 and 1, such as 0.01.
    /// Booleans and intervals get none.
    pub fn bloom_filter(mut self, column: impl Into<String>, false_positive_rate: f64) -> Self {
        self.bloom_filters.insert(column.into(), false_positive_rate);
        self
    }

    /// States that each row group is sorted by this flat field, after those of earlier calls. The writer neither sorts
    /// the rows nor checks their order.
    pub fn sorted_by(mut self, column: impl Into<String>, order: SortOrder) -> Self {
        self.sorting.push((column.into(), order));
        self
    }

    /// Sets whether each page has a CRC, by which readers notice damage. By default it has.
    pub fn crcs(self, has_crcs: bool) -> Self {
        Self { has_crcs, ..self }
    }

    /// Sets the kind of data page. The default is v1; a Cascaded column always has v2.
    pub fn page_version(self, page_version: PageVersion) -> Self {
        Self { page_version: Some(page_version), ..self }
    }

    /// Ends a row group at this many rows. The default is 1,048,576.
    pub fn row_group_rows(self, row_group_rows: u64) -> Self {
        Self { row_group_rows: Some(row_group_rows), ..self }
    }

    /// Ends a row group before its columns take more than this many bytes in memory. The default is 256 MiB.
    pub fn row_group_bytes(self, row_group_bytes: u64) -> Self {
        Self { row_group_bytes: Some(row_group_bytes), ..self }
    }

    /// Ends a page at this many rows. The default is 20,000.
    pub fn page_rows(self, page_rows: u64) -> Self {
        Self { page_rows, ..self }
    }

    /// Ends a page at about this many bytes, before compression. The default is 1 MiB.
    pub fn page_bytes(self, page_bytes: u64) -> Self {
        Self { page_bytes, ..self }
    }

    /// Gives up a chunk's dictionary at about this many bytes. The default is 1 MiB.
    pub fn dictionary_bytes(self, dictionary_bytes: u64) -> Self {
        Self { dictionary_bytes, ..self }
    }

    /// Adds a key to the footer's metadata, or replaces its value.
    pub fn key_value<'a>(self, key: &str, value: impl Into<Option<&'a str>>) -> Self {
        self.binary_key_value(key.as_bytes(), value.into().map(str::as_bytes))
    }

    /// The same for bytes that need not be UTF-8.
    pub fn binary_key_value(mut self, key: &[u8], value: Option<&[u8]>) -> Self {
        self.key_values.push((key.to_vec(), value.map(<[u8]>::to_vec)));
        self
    }

    /// The original's key-values that were not replaced, and then the last value of each key that was given.
    pub(super) fn key_values(&self) -> Vec<&KeyValue> {
        let mut given = HashSet::new();
        let latest: Vec<_> = self.key_values.iter().rev().filter(|(key, _)| given.insert(key)).collect();
        let kept = self.original.iter().flat_map(|original| original.key_values());
        kept.filter(|(key, _)| !given.contains(key)).chain(latest.into_iter().rev()).collect()
    }

    /// The most rows of a row group that starts at this row of the file.
    pub(super) fn most_rows_from(&self, first: u64) -> u64 {
        let kept = self.kept_row_groups().and_then(|original| original.rows_left_in_group(first));
        self.row_group_rows.into_iter().chain(kept).min().unwrap_or(ROW_GROUP_ROWS)
    }

    pub(super) fn most_row_group_bytes(&self) -> u64 {
        self.row_group_bytes.unwrap_or(self.kept_row_groups().map_or(ROW_GROUP_BYTES, |_| KEPT_ROW_GROUP_BYTES))
    }

    /// The original, if its row groups are not to be merged. Sorted ones never are, since the result might not be
    /// sorted.
    fn kept_row_groups(&self) -> Option<&Original> {
        let is_resized = self.row_group_rows.is_some() || self.row_group_bytes.is_some();
        self.original.as_deref().filter(|original| original.keeps_rows && (!is_resized || original.is_sorted))
    }
}
