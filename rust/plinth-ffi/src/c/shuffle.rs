//! What a shuffle is made of: partitioning, packing and concatenation.

use std::mem::MaybeUninit;

use plinth::{Batch, Partitioning, Result, Stream};

use super::batch::PlinthBatch;
use super::boundary;
use super::buffer::PlinthDeviceBuffer;
use super::column::PlinthColumn;
use super::device::PlinthStream;
use super::expr::PlinthExpr;
use super::pointers::{PlinthBytes, array, open, outputs};
use super::sort::{PlinthSortKey, read_keys};
use super::types::PlinthType;
use crate::handles::{self, get};
use crate::status::{PlinthStatus, invalid};
use crate::types::as_schema;

/// Deals a batch's rows into `count` partitions, at most 2^24, by the Murmur3 of some keys of any type, exactly as
/// Spark's hash partitioning does. Each keeps its rows' order, and all are slices of one new batch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_partition_by_hash(
    stream: PlinthStream,
    batch: PlinthBatch,
    keys: *const PlinthExpr,
    key_count: usize,
    partitions: *mut PlinthBatch,
    count: u32,
) -> PlinthStatus {
    // SAFETY: the header's rules.
    boundary(|| unsafe {
        let keys = handles::all(array(keys, key_count, "keys")?)?;
        partition(stream, batch, &Partitioning::hash(keys, count), outputs(partitions, count as usize, "partitions")?)
    })
}

/// The same by `count - 1` bounds, which have a column for each key and are sorted. A row goes to the partition of the
/// first bound that it does not come after, or else to the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_partition_by_range(
    stream: PlinthStream,
    batch: PlinthBatch,
    keys: *const PlinthSortKey,
    key_count: usize,
    bounds: PlinthBatch,
    partitions: *mut PlinthBatch,
    count: u32,
) -> PlinthStatus {
    boundary(|| {
        let bounds = get::<Batch>(bounds)?;
        if u64::from(count).checked_sub(1) != Some(bounds.rows()) {
            return Err(invalid(format_args!("{} bounds do not make {count} partitions", bounds.rows())));
        }
        // SAFETY: the header's rules.
        let (keys, partitions) =
            unsafe { (read_keys(keys, key_count)?, outputs(partitions, count as usize, "partitions")?) };
        partition(stream, batch, &Partitioning::range(&keys, &bounds), partitions)
    })
}

/// The same with a row to each partition in turn, from the `first`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_partition_round_robin(
    stream: PlinthStream,
    batch: PlinthBatch,
    first: u32,
    partitions: *mut PlinthBatch,
    count: u32,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let partitions = unsafe { outputs(partitions, count as usize, "partitions")? };
        partition(stream, batch, &Partitioning::round_robin(count, first), partitions)
    })
}

fn partition(stream: PlinthStream, batch: PlinthBatch, by: &Partitioning, to: &mut [MaybeUninit<u64>]) -> Result<()> {
    for (place, partition) in to.iter_mut().zip(get::<Stream>(stream)?.partition(&*get(batch)?, by)?) {
        place.write(handles::add(partition));
    }
    Ok(())
}

/// Compresses some batches, such as the partitions of one, end to end in one buffer, and gives where each ends. The
/// bytes are for a shuffle or a broadcast, and not for storing: only the same release can unpack them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_pack(
    stream: PlinthStream,
    batches: *const PlinthBatch,
    count: usize,
    ends: *mut u64,
    bytes: Option<&mut MaybeUninit<PlinthDeviceBuffer>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let (batches, ends) =
            unsafe { (handles::all(array(batches, count, "batches")?)?, outputs(ends, count, "ends")?) };
        open(bytes, "bytes", || {
            let packed = get::<Stream>(stream)?.pack(&batches)?;
            ends.iter_mut().zip(packed.ranges()).for_each(|(end, range)| _ = end.write(range.end));
            Ok(packed.bytes().clone())
        })
    })
}

/// Makes one batch of all the packed ones that lie end to end in some bytes on the host. They must have the types of
/// the schema, which is a struct type. Damaged bytes are corrupt input.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_unpack(
    stream: PlinthStream,
    schema: PlinthType,
    bytes: PlinthBytes,
    result: Option<&mut MaybeUninit<PlinthBatch>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let (schema, bytes) = (as_schema(&*get(schema)?)?, unsafe { bytes.bytes("bytes")? });
        open(result, "result", || get::<Stream>(stream)?.unpack(&schema, bytes))
    })
}

/// Makes a column with the rows of one or more columns of one type, in order. It shares nothing with them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_concat(
    stream: PlinthStream,
    columns: *const PlinthColumn,
    count: usize,
    result: Option<&mut MaybeUninit<PlinthColumn>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let columns = handles::all(unsafe { array(columns, count, "columns")? })?;
        open(result, "result", || get::<Stream>(stream)?.concat(&columns))
    })
}

/// As plinth_concat(), for each column of one or more batches. It has the first one's names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_concat_batches(
    stream: PlinthStream,
    batches: *const PlinthBatch,
    count: usize,
    result: Option<&mut MaybeUninit<PlinthBatch>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let batches = handles::all(unsafe { array(batches, count, "batches")? })?;
        open(result, "result", || get::<Stream>(stream)?.concat_batches(&batches))
    })
}
