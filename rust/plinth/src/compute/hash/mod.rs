//! Spark's hash of a row: Murmur3 of each value that is not null, seeded with the hash of those before it.

mod abi;

use rayon::prelude::*;

use self::abi::{HASH_THREADS, HashArgs, HashedAs};
use crate::column::{Held, View};
use crate::device::{kernels, zeroed_vec};
use crate::error::error;
use crate::{Buffer, Column, DataType, Result, Stream};

kernels! {
    HASH = "compute/hash/hash" {
        HASH_ROWS: HashArgs = "hash_rows", HASH_THREADS;
    }
}

/// What Spark's `hash` and its hash partitioning start from.
pub(crate) const SPARK_SEED: u32 = 42;

impl HashedAs {
    /// A type that Spark lacks counts as the one that Spark reads it as.
    fn of(data_type: &DataType) -> Result<Self> {
        Ok(match data_type {
            DataType::List(_) | DataType::Map(_) | DataType::Struct(_) => {
                return Err(error!(Unsupported, "a {data_type} column cannot be hashed"));
            }
            DataType::FixedBinary(_) | DataType::Binary | DataType::String => Self::ByteString,
            DataType::Float16 | DataType::Float32 => Self::Float,
            DataType::Float64 => Self::Double,
            DataType::UInt64 | DataType::Decimal { precision: 19.., .. } => Self::BigInteger,
            DataType::UInt32 | DataType::Decimal { .. } => Self::Long,
            _ if data_type.byte_width() == Some(8) => Self::Long,
            _ => Self::Int,
        })
    }
}

/// A `u32` for each of `rows` rows of the columns. One that the `selection` leaves out gets the seed.
pub(crate) fn hash_rows(
    stream: &Stream,
    columns: &[Column],
    rows: u64,
    selection: Option<&Column>,
    seed: u32,
) -> Result<Buffer> {
    let hashed_as = columns.iter().map(|column| HashedAs::of(column.data_type())).collect::<Result<Vec<_>>>()?;
    if stream.device().is_gpu() {
        return stream.submit(|work| {
            let (columns, hashed_as) = (work.columns(columns)?, work.table(&hashed_as)?);
            let (selection, (buffer, hashes)) = (work.optional_column(selection)?, work.array(rows)?);
            let args = HashArgs { columns, hashed_as, selection, hashes, seed };
            work.launch(&HASH_ROWS, rows.div_ceil(HASH_THREADS.into()), args).map(|()| buffer)
        });
    }
    let (held, selection) =
        (columns.iter().map(Column::hold).collect::<Result<Vec<_>>>()?, selection.map(Column::hold).transpose()?);
    let (views, selection) = (Vec::from_iter(held.iter().map(Held::view)), selection.as_ref().map(Held::view));
    let mut hashes = zeroed_vec::<u32>(rows)?;
    hashes.par_iter_mut().with_min_len(1 << 14).enumerate().for_each(|(row, hash)| {
        let is_selected = selection.is_none_or(|selection| selection.is_true(row));
        let values = views.iter().zip(&hashed_as).filter(|(view, _)| is_selected && view.is_valid(row));
        *hash = values.fold(seed, |seed, (view, hashed_as)| hash_value(view, row, *hashed_as, seed));
    });
    stream.buffer_from(bytemuck::cast_slice(&hashes))
}

fn hash_value(view: &View<'_>, row: usize, hashed_as: HashedAs, seed: u32) -> u32 {
    // Adding 0.0 makes -0.0 into 0.0.
    let float = || Some(view.float(row) + 0.0).filter(|float| !float.is_nan());
    match hashed_as {
        HashedAs::Int if *view.column.data_type() == DataType::Boolean => {
            murmur3(&[view.boolean(row).into(), 0, 0, 0], seed)
        }
        HashedAs::Int => murmur3(&view.integer(row).to_le_bytes()[..4], seed),
        HashedAs::Long => murmur3(&view.integer(row).to_le_bytes()[..8], seed),
        HashedAs::Float => murmur3(&float().map_or(f32::NAN, |float| float as f32).to_le_bytes(), seed),
        HashedAs::Double => murmur3(&float().unwrap_or(f64::NAN).to_le_bytes(), seed),
        HashedAs::BigInteger => {
            let bytes = view.integer(row).to_be_bytes();
            let is_padding = |pair: &&[u8]| pair[0] == if pair[1] >= 0x80 { 0xff } else { 0 };
            murmur3(&bytes[bytes.windows(2).take_while(is_padding).count()..], seed)
        }
        HashedAs::ByteString => murmur3(view.bytes(row), seed),
    }
}

/// Murmur3 of 32 bits. Unlike the standard one, Spark's takes each byte after the last word as a signed word of its
/// own.
fn murmur3(bytes: &[u8], seed: u32) -> u32 {
    let (words, tail) = bytes.as_chunks();
    let words = words.iter().map(|word| u32::from_le_bytes(*word)).chain(tail.iter().map(|&byte| byte as i8 as u32));
    let state = words.fold(seed, |state, word| {
        let word = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        (state ^ word).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
    });
    let avalanche = |hash: u32, (shift, factor): (u32, u32)| (hash ^ hash >> shift).wrapping_mul(factor);
    [(16, 0x85eb_ca6b), (13, 0xc2b2_ae35), (16, 1)].into_iter().fold(state ^ bytes.len() as u32, avalanche)
}
