//! Row groups, and where their column chunks lie.

use std::ops::Range;

use parquet::basic::{Compression, CompressionCodec};

use super::{MAGIC_BYTES, encrypted};
use crate::Result;
use crate::error::error;
use crate::parquet::format::thrift::Thrift;

/// A horizontal part of a Parquet file.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct RowGroup {
    /// How many rows it has.
    pub rows: u64,
    /// The offset in the file of its first column's first page.
    pub start: u64,
    /// The bytes that its columns take in the file.
    pub compressed_bytes: u64,
    /// It belongs to the split that holds this offset. A false footer can put it before the file, where no split does.
    pub(crate) midpoint: Option<u64>,
}

/// The pages of one leaf column in one row group.
#[derive(Clone, Debug)]
pub(crate) struct Chunk {
    /// Every page, the dictionary included. Other bytes may follow the last, so stop after `values`.
    pub bytes: Range<u64>,
    pub codec: Compression,
    /// Nulls and empty lists count. A column that does not repeat has exactly one for each row.
    pub values: u64,
    /// The writer's claim, unchecked: good for estimates only.
    pub uncompressed_bytes: u64,
    /// The bytes of all its strings, if the writer says. Unchecked too.
    pub string_bytes: Option<u64>,
    /// Empty if it has none.
    pub offset_index: Range<u64>,
}

/// The format's `RowGroup`.
#[derive(Default)]
pub(super) struct StoredGroup {
    rows: Option<u64>,
    pub chunks: Vec<StoredChunk>,
    pub sorting_columns: Vec<Option<SortingColumn>>,
    claims: Claims,
}

impl StoredGroup {
    pub fn read(thrift: &mut Thrift) -> Result<Self> {
        let mut group = Self::default();
        thrift.fields(|value, id| {
            match id {
                1 => group.chunks = value.list(StoredChunk::read)?,
                3 => group.rows = unsigned(value)?,
                4 => group.sorting_columns = value.list(SortingColumn::read)?,
                5 => group.claims.offset = value.long()?,
                6 => group.claims.bytes = value.long()?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(group)
    }

    /// A group of one flat column, whose only page is the first of its file and is compressed as those of `like` are.
    pub fn of_one_page(like: &StoredChunk, rows: u64, bytes: u64) -> Self {
        let (values, compressed_bytes, data_offset) = (Some(rows), Some(bytes), Some(MAGIC_BYTES));
        let chunk = StoredChunk { codec: like.codec, values, compressed_bytes, data_offset, ..StoredChunk::default() };
        Self { rows: values, chunks: vec![chunk], ..Self::default() }
    }

    /// The public facts of a group, which must have a chunk for each of the schema's leaves.
    pub fn summary(&self, leaves: usize, midpoint: i64) -> Result<RowGroup> {
        if self.chunks.len() != leaves {
            return Err(error!(CorruptInput, "it has {} columns, and the schema has {leaves}", self.chunks.len()));
        }
        let sizes = self.chunks.iter().filter_map(|chunk| chunk.compressed_bytes);
        Ok(RowGroup {
            rows: self.rows.ok_or_else(|| error!(CorruptInput, "it has no valid row count"))?,
            start: self.chunks.first().and_then(StoredChunk::start).unwrap_or(0),
            compressed_bytes: sizes.fold(0, u64::saturating_add).min(i64::MAX.cast_unsigned()),
            midpoint: midpoint.try_into().ok(),
        })
    }
}

/// A leaf by which a row group is sorted.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SortingColumn {
    pub leaf: usize,
    pub is_descending: bool,
    pub has_nulls_first: bool,
}

impl SortingColumn {
    fn read(thrift: &mut Thrift) -> Result<Option<Self>> {
        let (mut leaf, mut flags) = (None, [None; 2]);
        thrift.fields(|value, id| {
            match id {
                1 => leaf = unsigned(value)?,
                2 | 3 => flags[id as usize - 2] = value.bool(),
                _ => {}
            }
            Ok(())
        })?;
        let (Some(leaf), [Some(is_descending), Some(has_nulls_first)]) = (leaf, flags) else { return Ok(None) };
        Ok(Some(Self { leaf: leaf as usize, is_descending, has_nulls_first }))
    }
}

/// Where a footer says that a row group or a chunk lies, however unlikely that is.
#[derive(Clone, Copy, Default)]
struct Claims {
    offset: Option<i64>,
    bytes: Option<i64>,
}

/// The midpoint of each row group, as parquet-java's `ParquetMetadataConverter` computes it.
///
/// Its faults are kept: it believes a dictionary offset of 0, and its arithmetic wraps. Otherwise a task that Spark
/// reads and one that Plinth reads could both take a row group, or both leave it.
pub(super) fn midpoints(groups: &[StoredGroup]) -> impl Iterator<Item = i64> {
    let first_page = |group: &StoredGroup| group.chunks.first()?.claims.offset;
    let goes_by_pages = groups.first().and_then(first_page).is_some();
    let mut end_of_last = None;
    groups.iter().map(move |group| {
        let of_chunks = || group.chunks.iter().filter_map(|chunk| chunk.claims.bytes).fold(0, i64::wrapping_add);
        let bytes = group.claims.bytes.unwrap_or_else(of_chunks);
        let start = match end_of_last {
            _ if goes_by_pages => first_page(group).unwrap_or(0),
            Some(end) => group.claims.offset.unwrap_or(0).max(end),
            None => MAGIC_BYTES.cast_signed(),
        };
        end_of_last = Some(start.wrapping_add(bytes));
        start.wrapping_add(bytes / 2)
    })
}

/// The format's `ColumnChunk`. It is checked only when it is wanted, so that a bad one costs no other column.
#[derive(Default)]
pub(super) struct StoredChunk {
    /// How far from the footer's end it starts.
    pub bytes_to_end: usize,
    codec: i64,
    pub values: Option<u64>,
    pub uncompressed_bytes: Option<u64>,
    pub compressed_bytes: Option<u64>,
    pub data_offset: Option<u64>,
    dictionary_offset: Option<u64>,
    string_bytes: Option<u64>,
    /// Its offset and its length.
    offset_index: [Option<u64>; 2],
    claims: Claims,
    /// Some writers name the file itself, so this counts only where the pages cannot be here.
    names_a_file: bool,
}

impl StoredChunk {
    fn read(thrift: &mut Thrift) -> Result<Self> {
        let mut chunk = Self { bytes_to_end: thrift.rest().len(), ..Self::default() };
        thrift.fields(|value, id| match id {
            1 => value.binary().map(|path| chunk.names_a_file = path.is_some_and(|path| !path.is_empty())),
            3 => value.fields(|value, id| chunk.read_metadata_field(value, id)),
            4 | 5 => unsigned(value).map(|number| chunk.offset_index[id as usize - 4] = number),
            8 if value.is_struct() => Err(encrypted()),
            _ => Ok(()),
        })?;
        Ok(chunk)
    }

    fn read_metadata_field(&mut self, value: &mut Thrift, id: i64) -> Result<()> {
        match id {
            4 => self.codec = value.int()?.unwrap_or(0),
            5 => self.values = unsigned(value)?,
            6 => self.uncompressed_bytes = unsigned(value)?,
            7 => {
                self.claims.bytes = value.int()?;
                self.compressed_bytes = self.claims.bytes.and_then(|bytes| bytes.try_into().ok());
            }
            9 => self.data_offset = self.read_page_offset(value)?,
            11 => self.dictionary_offset = self.read_page_offset(value)?,
            16 => value.fields(|size, id| {
                if id == 1 {
                    self.string_bytes = unsigned(size)?;
                }
                Ok(())
            })?,
            _ => {}
        }
        Ok(())
    }

    fn read_page_offset(&mut self, value: &mut Thrift) -> Result<Option<u64>> {
        let (is_long, offset) = (value.is_long(), value.int()?);
        self.claims.offset = self.claims.offset.into_iter().chain(offset.filter(|_| is_long)).min();
        Ok(offset.and_then(|offset| offset.try_into().ok()))
    }

    pub fn codec_name(&self) -> &'static str {
        const NAMES: [&str; 8] = ["UNCOMPRESSED", "SNAPPY", "GZIP", "LZO", "BROTLI", "LZ4", "ZSTD", "LZ4_RAW"];
        usize::try_from(self.codec).ok().and_then(|id| NAMES.get(id)).unwrap_or(&"UNKNOWN")
    }

    /// Writers put 0 for a page that is not there, and no page can overlap the file's magic.
    fn start(&self) -> Option<u64> {
        [self.dictionary_offset, self.data_offset].into_iter().flatten().filter(|&at| at >= MAGIC_BYTES).min()
    }

    /// The chunk, if it lies before `pages_end`. Its range takes in up to `padding` more bytes than stated.
    pub fn check(&self, pages_end: u64, padding: u64) -> Result<Chunk> {
        let values = self.values.ok_or_else(|| error!(CorruptInput, "the footer gives no valid count of values"))?;
        let codec = CompressionCodec::VARIANTS.iter().find(|&&known| known as i64 == self.codec);
        let &codec = codec.ok_or_else(|| error!(Unsupported, "the unknown codec {}", self.codec))?;
        Ok(Chunk {
            bytes: if values == 0 { 0..0 } else { self.bytes(pages_end, padding)? },
            codec: codec.into(),
            values,
            uncompressed_bytes: self.uncompressed_bytes.or(self.compressed_bytes).unwrap_or(0),
            string_bytes: self.string_bytes,
            offset_index: optional_range(self.offset_index, pages_end),
        })
    }

    fn bytes(&self, pages_end: u64, padding: u64) -> Result<Range<u64>> {
        let (Some(start), Some(len @ 1..)) = (self.start(), self.compressed_bytes) else {
            return Err(error!(CorruptInput, "the footer does not say where the pages are"));
        };
        let end = start + len;
        if end > pages_end && self.names_a_file {
            return Err(error!(
                Unsupported,
                "its pages are in another file, as in a _metadata file: read the files that it sums up"
            ));
        } else if end > pages_end {
            return Err(error!(CorruptInput, "the pages should be at {start}..{end}, but data ends at {pages_end}"));
        }
        Ok(start..pages_end.min(end + padding))
    }
}

/// Where something lies that a reader can do without. The range is empty unless it ends by `end`.
pub(super) fn optional_range(offset_and_length: [Option<u64>; 2], end: u64) -> Range<u64> {
    match offset_and_length {
        [Some(offset), Some(length)] if offset + length <= end => offset..offset + length,
        _ => 0..0,
    }
}

/// A count, size or offset. A negative one is as good as none.
pub(super) fn unsigned(value: &mut Thrift) -> Result<Option<u64>> {
    Ok(value.int()?.and_then(|int| int.try_into().ok()))
}
