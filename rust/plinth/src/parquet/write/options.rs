//! What a caller may choose about a written file.

use std::fmt::{self, Display};
use std::str::FromStr;

use crate::{Codec, Error, Result, names};

/// How a page's values are laid out before compression. It displays as its name in lower case, and parses from any case.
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
    pub(super) codec: Option<Codec>,
    pub(super) encoding: Encoding,
    pub(super) column_codecs: Vec<(String, Option<Codec>)>,
    pub(super) column_encodings: Vec<(String, Encoding)>,
    pub(super) page_version: PageVersion,
    pub(super) row_group_rows: u64,
    pub(super) row_group_bytes: u64,
    pub(super) page_rows: u64,
    pub(super) page_bytes: u64,
    pub(super) dictionary_bytes: u64,
    pub(super) key_values: Vec<(String, Option<String>)>,
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self {
            codec: Some(Codec::Snappy),
            encoding: Encoding::default(),
            column_codecs: Vec::new(),
            column_encodings: Vec::new(),
            page_version: PageVersion::default(),
            row_group_rows: 1 << 20,
            row_group_bytes: 256 << 20,
            page_rows: 20_000,
            page_bytes: 1 << 20,
            dictionary_bytes: 1 << 20,
            key_values: Vec::new(),
        }
    }
}

impl WriteOptions {
    /// Compresses pages with this codec, or not at all. The default is Snappy, and Deflate is written as GZIP.
    ///
    /// Cascaded applies to the columns that are stored as integers, and the others get Snappy. **Only Plinth reads a
    /// Cascaded column**, and plain Spark with `ignoreCorruptFiles` skips such a file silently.
    pub fn codec(self, codec: impl Into<Option<Codec>>) -> Self {
        Self { codec: codec.into(), ..self }
    }

    /// Uses this encoding for the columns that can have it. The others keep the default, which is a dictionary.
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// Sets one column's codec. Cascaded is an error for a column that is not stored as integers.
    pub fn column_codec(mut self, column: impl Into<String>, codec: impl Into<Option<Codec>>) -> Self {
        self.column_codecs.push((column.into(), codec.into()));
        self
    }

    /// Sets one column's encoding. It is an error if the column cannot have it.
    pub fn column_encoding(mut self, column: impl Into<String>, encoding: Encoding) -> Self {
        self.column_encodings.push((column.into(), encoding));
        self
    }

    /// Sets the kind of data page. The default is v1; a Cascaded column always has v2.
    pub fn page_version(self, page_version: PageVersion) -> Self {
        Self { page_version, ..self }
    }

    /// Ends a row group at this many rows. The default is 1,048,576.
    pub fn row_group_rows(self, row_group_rows: u64) -> Self {
        Self { row_group_rows, ..self }
    }

    /// Ends a row group before its columns take more than this many bytes in memory. The default is 256 MiB.
    pub fn row_group_bytes(self, row_group_bytes: u64) -> Self {
        Self { row_group_bytes, ..self }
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
    pub fn key_value<'a>(mut self, key: &str, value: impl Into<Option<&'a str>>) -> Self {
        self.key_values.retain(|(earlier, _)| earlier != key);
        self.key_values.push((key.to_owned(), value.into().map(str::to_owned)));
        self
    }
}
