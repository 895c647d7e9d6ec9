//! Cutting a scan into batches, and naming the bytes that each needs. Nothing here does I/O.

use std::collections::{HashMap, VecDeque};
use std::fmt::{self, Display};
use std::sync::Arc;

use parquet::basic::Type as Physical;
use parquet::schema::types::ColumnDescriptor;

use super::directory::{Directory, Part};
use super::project::Projection;
use super::rows::RowRanges;
use crate::ParquetFile;
use crate::parquet::format::bodies::Packing;
use crate::parquet::format::footer::Chunk;
use crate::{Error, Result, Schema};

/// Some rows of one row group. They may begin and end in mid-page.
#[derive(Clone, Debug)]
pub(super) struct Segment {
    pub file: ParquetFile,
    /// Which of the scan's splits it is from, in the order in which they were added.
    pub part: usize,
    /// The columns to decode.
    pub projection: Arc<Projection>,
    pub row_group: usize,
    /// Counted from the row group's first row, and never empty.
    pub rows: RowRanges,
    /// What is known of where its pages lie. A chunk with no directory is fetched whole.
    pub directories: Arc<HashMap<ChunkKey, Arc<Directory>>>,
}

impl Segment {
    pub fn len(&self) -> u64 {
        self.rows.count()
    }

    /// The rows of the whole row group.
    pub fn group_rows(&self) -> u64 {
        self.file.row_groups()[self.row_group].rows
    }

    /// The row group's first row, counted from the file's.
    pub fn first_row(&self) -> u64 {
        self.file.row_groups()[..self.row_group].iter().map(|group| group.rows).fold(0, u64::saturating_add)
    }

    /// The leaves under all of its columns.
    pub fn places(&self) -> impl Iterator<Item = ChunkPlace<'_>> {
        (0..self.projection.decoded().fields().len()).flat_map(|column| self.places_of(column))
    }

    /// The bytes that the whole chunks of its columns take in the file.
    pub fn chunk_bytes(&self) -> u64 {
        let chunks = self.places().filter_map(|place| place.chunk().ok());
        chunks.map(|chunk| chunk.bytes.end - chunk.bytes.start).fold(0, u64::saturating_add)
    }

    fn places_of(&self, column: usize) -> impl Iterator<Item = ChunkPlace<'_>> {
        self.projection.leaves(column).iter().map(|&leaf| ChunkPlace { segment: self, leaf })
    }

    /// The chunks of the leaves under one of its columns.
    pub fn chunks(&self, column: usize) -> impl Iterator<Item = Result<ChunkPlan<'_>>> {
        self.places_of(column).map(ChunkPlan::new)
    }

    /// An estimate of the decoded bytes of a row.
    fn row_bytes(&self) -> Result<f64> {
        let mut bytes = 0.0;
        for (column, field) in self.projection.decoded().fields().iter().enumerate() {
            for chunk in self.chunks(column) {
                bytes += chunk?.decoded_bytes(field.data_type().byte_width());
            }
        }
        Ok(bytes / self.group_rows() as f64 + self.projection.added_row_bytes())
    }
}

/// One leaf column of a segment. It displays as error messages name it.
#[derive(Clone, Copy)]
pub(super) struct ChunkPlace<'a> {
    pub segment: &'a Segment,
    pub leaf: usize,
}

/// Tells a chunk from every other of a scan.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub(super) struct ChunkKey {
    pub file: usize,
    pub row_group: usize,
    pub leaf: usize,
}

impl ChunkPlace<'_> {
    pub fn key(self) -> ChunkKey {
        ChunkKey { file: self.segment.file.id(), row_group: self.segment.row_group, leaf: self.leaf }
    }

    pub fn chunk(self) -> Result<Chunk> {
        self.segment.file.footer().chunk(self.segment.row_group, self.leaf).map_err(|error| error.at(self))
    }

    pub fn descriptor(&self) -> &ColumnDescriptor {
        &self.segment.projection.stored().columns()[self.leaf]
    }

    /// Names a page of this chunk in an error. A dictionary is page 0.
    pub fn at_page(self, page: u32, error: Error) -> Error {
        error.at(format_args!("{self}, page {page}"))
    }
}

impl Display for ChunkPlace<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Segment { file, row_group, .. } = self.segment;
        write!(out, "{}: column {:?}, row group {row_group}", file.name(), self.descriptor().path().string())
    }
}

/// The bytes that hold one leaf column of a segment.
pub(super) struct ChunkPlan<'a> {
    pub place: ChunkPlace<'a>,
    pub chunk: Chunk,
    /// What is fetched. Joined, the parts make a chunk of their own: the dictionary, and some of the data pages.
    pub parts: Vec<Part>,
    /// The wanted rows, counted among those that start in the parts.
    pub rows: RowRanges,
}

impl<'a> ChunkPlan<'a> {
    fn new(place: ChunkPlace<'a>) -> Result<Self> {
        let (chunk, segment) = (place.chunk()?, place.segment);
        let parts = match segment.directories.get(&place.key()) {
            Some(directory) => directory.parts(&segment.rows),
            None => vec![Part { bytes: chunk.bytes.clone(), rows: 0..segment.group_rows(), pages: 0..u32::MAX }],
        };
        let mut passed = 0;
        let renumbered = parts.iter().flat_map(|part| {
            let left_out = part.rows.start - passed;
            passed += part.rows.end - part.rows.start;
            segment.rows.within(part.rows.clone()).map(move |rows| rows.start - left_out..rows.end - left_out)
        });
        Ok(Self { place, chunk, rows: renumbered.collect(), parts })
    }

    /// The bytes of all the parts.
    pub fn stored_bytes(&self) -> u64 {
        self.parts.iter().map(|part| part.bytes.end - part.bytes.start).sum()
    }

    /// What all the chunk's pages decompress to, or 0 if they are not compressed.
    pub fn decompressed_bytes(&self) -> u64 {
        Packing::of(self.chunk.codec).map_or(0, |_| self.chunk.uncompressed_bytes)
    }

    /// Whether the chunk is fetched whole, with no directory. Only then are the parts sure to hold `chunk.values`, and
    /// only then may bytes that are not pages follow the last page.
    pub fn is_whole(&self) -> bool {
        self.parts[0].pages.end == u32::MAX
    }

    /// Whether the parts hold the row group's first row.
    pub fn has_first_row(&self) -> bool {
        self.parts.iter().any(|part| part.rows.contains(&0))
    }

    /// Names a page of the joined parts in an error, by its number in the whole chunk.
    pub fn at_page(&self, page: u32, error: Error) -> Error {
        let number = self.parts.iter().flat_map(|part| part.pages.clone()).nth(page as usize);
        self.place.at_page(number.unwrap_or(page), error)
    }

    /// An estimate for the whole chunk, where `width` is that of a flat column's decoded values.
    pub fn decoded_bytes(&self, width: Option<u64>) -> f64 {
        let (descriptor, values) = (self.place.descriptor(), self.chunk.values as f64);
        match (width, descriptor.physical_type()) {
            (Some(width), _) => values * width as f64,
            (None, Physical::BOOLEAN) => values / 8.0,
            (None, Physical::INT32 | Physical::FLOAT) => values * 4.0,
            (None, Physical::INT64 | Physical::INT96 | Physical::DOUBLE) => values * 8.0,
            (None, Physical::FIXED_LEN_BYTE_ARRAY) => values * f64::from(descriptor.type_length()),
            (None, Physical::BYTE_ARRAY) => {
                values * 4.0 + self.chunk.string_bytes.unwrap_or(self.chunk.uncompressed_bytes) as f64
            }
        }
    }
}

/// The rows of one batch.
#[derive(Clone)]
pub(super) struct BatchPlan {
    /// What is decoded, in the files' own types.
    pub schema: Schema,
    /// There is at least one, and their projections are alike.
    pub segments: Vec<Segment>,
    pub rows: u64,
}

impl BatchPlan {
    pub fn new(segments: Vec<Segment>) -> Self {
        let schema = segments[0].projection.decoded().clone();
        Self { schema, rows: segments.iter().map(Segment::len).sum(), segments }
    }

    /// The first batch of about `batch_bytes`.
    ///
    /// A batch takes as many whole segments as fit and are alike. It cuts a segment only when that is too large alone.
    pub fn first(unread: &VecDeque<Segment>, batch_bytes: u64) -> Result<Option<Self>> {
        let (mut segments, mut rows, mut room) = (Vec::new(), 0, batch_bytes as f64);
        for whole in unread.iter().take_while(|segment| segment.projection.is_like(&unread[0].projection)) {
            let row_bytes = whole.row_bytes()?;
            let fitting_rows = if row_bytes > 0.0 { (room / row_bytes) as u64 } else { u64::MAX };
            if whole.len() > fitting_rows.min(i64::MAX as u64 - rows) {
                let cut = || Segment { rows: whole.rows.select(&(0..fitting_rows.max(1)).into()), ..whole.clone() };
                segments.extend((rows == 0).then(cut));
                break;
            }
            room -= whole.len() as f64 * row_bytes;
            rows += whole.len();
            segments.push(whole.clone());
        }
        Ok((!segments.is_empty()).then(|| Self::new(segments)))
    }

    /// Takes its rows off the front of the segments that it was made from.
    pub fn take_from(&self, unread: &mut VecDeque<Segment>) {
        for taken in &self.segments {
            unread[0].rows = unread[0].rows.select(&(taken.len()..u64::MAX).into());
            if unread[0].rows.is_empty() {
                unread.pop_front();
            }
        }
    }

    pub fn with_directories(&self, directories: HashMap<ChunkKey, Arc<Directory>>) -> Self {
        let directories = Arc::new(directories);
        let locate = |segment: &Segment| Segment { directories: directories.clone(), ..segment.clone() };
        Self::new(self.segments.iter().map(locate).collect())
    }
}
