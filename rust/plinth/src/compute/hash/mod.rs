//! Spark's hashes of a row: that of each value that is not null, seeded with the hash of those before it.

mod abi;
mod bloom;
mod cpu;

use self::abi::{HASH_THREADS, HASHED_PER_THREAD, HashArgs, HashNode, HashedAs, MOST_LIST_LEVELS};
pub use self::bloom::{BloomFilter, BloomVersion};
use crate::device::{Kernel, kernels};
use crate::error::error;
use crate::{Buffer, Column, DataType, Result, Stream};

kernels! {
    HASH = "compute/hash/hash" {
        MURMUR3: HashArgs = "murmur3_of_rows", HASH_THREADS;
        XXHASH64: HashArgs = "xxhash64_of_rows", HASH_THREADS;
    }
}

/// What Spark's hashes and its hash partitioning start from.
pub(crate) const SPARK_SEED: u32 = 42;

/// Spark's `hash` of each row of one or more columns. One that the `selection` leaves out gets the seed.
pub(crate) fn murmur3(stream: &Stream, columns: &[Column], selection: Option<&Column>) -> Result<Column> {
    let rows = Rows::new(columns, columns[0].len(), selection, SPARK_SEED)?;
    let hashes = match stream.device().is_gpu() {
        true => rows.hash_on_gpu::<u32>(stream, &MURMUR3, 0)?,
        false => cpu::hash_rows(stream, &rows, |hash: u32| hash)?,
    };
    Column::new(DataType::Int32, rows.count, hashes, None)
}

/// The same for its `xxhash64`.
pub(crate) fn xxhash64(stream: &Stream, columns: &[Column], selection: Option<&Column>) -> Result<Column> {
    let rows = Rows::new(columns, columns[0].len(), selection, SPARK_SEED)?;
    let hashes = match stream.device().is_gpu() {
        true => rows.hash_on_gpu::<u64>(stream, &XXHASH64, 0)?,
        false => cpu::hash_rows(stream, &rows, |hash: u64| hash)?,
    };
    Column::new(DataType::Int64, rows.count, hashes, None)
}

/// A `u32` for each row: which of `count` partitions its Murmur3 sends it to.
pub(crate) fn partitions_of(stream: &Stream, keys: &[Column], rows: u64, seed: u32, count: u32) -> Result<Buffer> {
    let (rows, count) = (Rows::new(keys, rows, None, seed)?, count.cast_signed());
    match stream.device().is_gpu() {
        true => rows.hash_on_gpu::<u32>(stream, &MURMUR3, count),
        false => cpu::hash_rows(stream, &rows, |hash: u32| hash.cast_signed().rem_euclid(count).cast_unsigned()),
    }
}

struct Rows<'a> {
    nodes: Vec<Node>,
    count: u64,
    selection: Option<&'a Column>,
    seed: u32,
}

/// What becomes a [`HashNode`].
struct Node {
    column: Column,
    hashed_as: HashedAs,
    end: usize,
    outer_list: usize,
}

impl<'a> Rows<'a> {
    fn new(columns: &[Column], count: u64, selection: Option<&'a Column>, seed: u32) -> Result<Self> {
        let mut rows = Self { nodes: Vec::new(), count, selection, seed };
        columns.iter().try_for_each(|column| rows.add(column.clone(), 0, 0)).map(|()| rows)
    }

    /// Adds a column that lies in `lists` lists, and those inside it.
    fn add(&mut self, column: Column, outer_list: usize, lists: u32) -> Result<()> {
        let (place, hashed_as) = (self.nodes.len(), HashedAs::of(column.data_type()));
        self.nodes.push(Node { column: column.clone(), hashed_as, end: 0, outer_list });
        for child in column.children() {
            match hashed_as {
                HashedAs::Struct => self.add(child.slice(column.own_rows())?, outer_list, lists)?,
                _ if lists < MOST_LIST_LEVELS => self.add(child.clone(), place, lists + 1)?,
                _ => return Err(error!(Unsupported, "lists of over {MOST_LIST_LEVELS} levels cannot be hashed")),
            }
        }
        self.nodes[place].end = self.nodes.len();
        Ok(())
    }

    fn hash_on_gpu<Hash>(&self, stream: &Stream, kernel: &Kernel<HashArgs>, partitions: i32) -> Result<Buffer> {
        stream.submit(|work| {
            let nodes = self.nodes.iter().map(|&Node { ref column, hashed_as, end, outer_list }| {
                Ok(HashNode { column: work.column(column)?, hashed_as, end: end as u32, outer_list: outer_list as u32 })
            });
            let nodes = nodes.collect::<Result<Vec<_>>>()?;
            let (nodes, selection) = (work.table(&nodes)?, work.optional_column(self.selection)?);
            let (buffer, hashes) = work.array(self.count.saturating_mul(size_of::<Hash>() as u64))?;
            let blocks = self.count.div_ceil((HASH_THREADS * HASHED_PER_THREAD).into());
            work.launch(kernel, blocks, HashArgs { nodes, selection, hashes, seed: self.seed, partitions })
                .map(|()| buffer)
        })
    }
}

impl HashedAs {
    /// A type that Spark lacks counts as the one that Spark reads it as.
    fn of(data_type: &DataType) -> Self {
        match data_type {
            DataType::List(_) | DataType::Map(_) => Self::List,
            DataType::Struct(_) => Self::Struct,
            DataType::FixedBinary(_) | DataType::Binary | DataType::String => Self::ByteString,
            DataType::Float16 | DataType::Float32 => Self::Float,
            DataType::Float64 => Self::Double,
            DataType::UInt64 | DataType::Decimal { precision: 19.., .. } => Self::BigInteger,
            DataType::UInt32 | DataType::Decimal { .. } => Self::Long,
            _ if data_type.byte_width() == Some(8) => Self::Long,
            _ => Self::Int,
        }
    }
}
