//! The sizes and statistics of column chunks.

use std::mem::MaybeUninit;

use plinth::{ColumnChunk, ParquetFile};

use super::parquet::PlinthFile;
use super::pointers::{PlinthBytes, open};
use super::scalar::PlinthScalar;
use super::{PlinthHandle, boundary, sized};
use crate::handles::get;
use crate::status::PlinthStatus;

/// What a footer says of one leaf column in one row group. Statistics that cannot be trusted are left out.
pub type PlinthColumnChunk = PlinthHandle;

/// A column chunk's sizes and counts.
#[repr(C)]
pub struct PlinthColumnChunkInfo {
    pub size: usize,
    /// The format's name for its compression, such as "SNAPPY" or "UNCOMPRESSED". Cascaded is marked as "LZO".
    pub codec: PlinthBytes,
    /// Whether some value is known to equal each bound. Writers may shorten a string, and a zero may have either sign.
    pub is_min_exact: bool,
    pub is_max_exact: bool,
    /// How many values it has. Nulls and empty lists count.
    pub values: u64,
    /// The bytes that its pages take in the file.
    pub compressed_bytes: u64,
    /// The bytes that its pages take once they are decompressed, and still encoded.
    pub uncompressed_bytes: u64,
    /// How many of its values are null, or -1 if that is not known.
    pub null_count: i64,
    /// How many of its values are NaN, or -1 if that is not known.
    pub nan_count: i64,
}

/// Gives the chunk of a leaf in a row group. Leaves are numbered depth first through the file's schema.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_file_column_chunk(
    file: PlinthFile,
    row_group: usize,
    leaf: usize,
    chunk: Option<&mut MaybeUninit<PlinthColumnChunk>>,
) -> PlinthStatus {
    boundary(|| open(chunk, "chunk", || get::<ParquetFile>(file)?.column_chunk(row_group, leaf)))
}

/// Gives a column chunk's sizes and counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_column_chunk_describe(
    chunk: PlinthColumnChunk,
    info: *mut PlinthColumnChunkInfo,
) -> PlinthStatus {
    boundary(|| {
        let chunk = get::<ColumnChunk>(chunk)?;
        let described = PlinthColumnChunkInfo {
            size: 0,
            codec: PlinthBytes::of(chunk.codec),
            is_min_exact: chunk.is_min_exact,
            is_max_exact: chunk.is_max_exact,
            values: chunk.values,
            compressed_bytes: chunk.compressed_bytes,
            uncompressed_bytes: chunk.uncompressed_bytes,
            null_count: chunk.null_count.map_or(-1, u64::cast_signed),
            nan_count: chunk.nan_count.map_or(-1, u64::cast_signed),
        };
        // SAFETY: the header's rules.
        unsafe { sized::write(info, "info", described) }
    })
}

/// Gives a value that none in a column chunk is less than, or a null if none is known.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_column_chunk_min(chunk: PlinthColumnChunk, min: *mut PlinthScalar) -> PlinthStatus {
    // SAFETY: the header's rules.
    boundary(|| unsafe { sized::write(min, "min", PlinthScalar::of(&get::<ColumnChunk>(chunk)?.min)?) })
}

/// Gives a value that none in a column chunk but NaN is greater than, or a null if none is known.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_column_chunk_max(chunk: PlinthColumnChunk, max: *mut PlinthScalar) -> PlinthStatus {
    // SAFETY: the header's rules.
    boundary(|| unsafe { sized::write(max, "max", PlinthScalar::of(&get::<ColumnChunk>(chunk)?.max)?) })
}
