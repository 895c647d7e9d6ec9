//! Reductions by the kernels of `kernels/compute/reduce/basic.cu`, or of `details.cu` where those fall short.

use arrow_buffer::i256;
use bytemuck::Zeroable;

use super::abi::{
    DetailArgs, FOLD_THREADS, REDUCE_THREADS, ReduceArgs, ReduceDetails, Totals, WANT_MAX, WANT_MIN, WANT_NONZERO,
    WANT_SUM,
};
use super::sum::{SplitSum, Sum};
use super::tally::{Extreme, Powers, Spread, Summary, Wanted};
use super::types::{Kind, unit_of};
use crate::column::numbers;
use crate::device::{Input, Kernel, Output, Work, kernels};
use crate::{Buffer, Column, Decimal, Pending, Result, Scalar, Stream};

kernels! {
    REDUCE = "compute/reduce/basic" {
        BITS: ReduceArgs = "reduce_bits", REDUCE_THREADS;
        I8: ReduceArgs = "reduce_i8", REDUCE_THREADS;
        I16: ReduceArgs = "reduce_i16", REDUCE_THREADS;
        I32: ReduceArgs = "reduce_i32", REDUCE_THREADS;
        I64: ReduceArgs = "reduce_i64", REDUCE_THREADS;
        I128: ReduceArgs = "reduce_i128", REDUCE_THREADS;
        I256: ReduceArgs = "reduce_i256", REDUCE_THREADS;
        U8: ReduceArgs = "reduce_u8", REDUCE_THREADS;
        U16: ReduceArgs = "reduce_u16", REDUCE_THREADS;
        U32: ReduceArgs = "reduce_u32", REDUCE_THREADS;
        U64: ReduceArgs = "reduce_u64", REDUCE_THREADS;
        F16: ReduceArgs = "reduce_f16", REDUCE_THREADS;
        F32: ReduceArgs = "reduce_f32", REDUCE_THREADS;
        F64: ReduceArgs = "reduce_f64", REDUCE_THREADS;
    }
    DETAILS = "compute/reduce/details" {
        DETAILS_64: DetailArgs = "reduce_details_64", FOLD_THREADS;
        DETAILS_128: DetailArgs = "reduce_details_128", FOLD_THREADS;
        DETAILS_256: DetailArgs = "reduce_details_256", FOLD_THREADS;
        DETAILS_FLOATS: DetailArgs = "reduce_details_floats", FOLD_THREADS;
        DETAILS_STRINGS: DetailArgs = "reduce_details_strings", FOLD_THREADS;
    }
}

/// A block with fewer rows than this costs more to merge than it saves.
const ROWS_PER_BLOCK: u64 = 4096;

pub(super) fn summarise(stream: &Stream, column: &Column, wanted: Wanted) -> Result<Pending<Summary>> {
    let kind = Kind::of(column.data_type());
    let basic = basic_kernel(kind).filter(|_| !wanted.has(!(WANT_MIN | WANT_MAX | WANT_SUM | WANT_NONZERO)));
    let found = stream.submit(|work| match basic {
        Some(kernel) => launch_basic(work, kernel, column, wanted.flags),
        None => launch_details(work, column, wanted.flags),
    })?;
    let (stream, column) = (stream.clone(), column.clone());
    Ok(Pending::new(move || {
        let details = match basic {
            Some(_) => widened(stream.download_table(&found)?[0], kind),
            None => stream.download_table(&found)?[0],
        };
        read_details(&stream, &column, &details)
    }))
}

fn basic_kernel(kind: Kind) -> Option<&'static Kernel<ReduceArgs>> {
    let by_width = |kernels: &[&'static Kernel<ReduceArgs>], bytes: u64| kernels[bytes.ilog2() as usize];
    Some(match kind {
        Kind::Bits => &BITS,
        Kind::Signed { bytes } | Kind::Decimal { bytes, .. } => by_width(&[&I8, &I16, &I32, &I64, &I128, &I256], bytes),
        Kind::Unsigned { bytes } => by_width(&[&U8, &U16, &U32, &U64], bytes),
        Kind::Float { bytes } => by_width(&[&F16, &F32, &F64], bytes / 2),
        Kind::ByteStrings => return None,
    })
}

/// Picks among a module's kernels for whole numbers of 64, 128 and 256 bits, for floats and for strings.
pub(super) fn folding_kernel<Args>(kind: Kind, kernels: [&Kernel<Args>; 5]) -> &Kernel<Args> {
    let [narrow, wide, widest, floats, strings] = kernels;
    match kind {
        Kind::Unsigned { bytes: 8 } | Kind::Decimal { bytes: 16, .. } => wide,
        Kind::Decimal { bytes: 32, .. } => widest,
        Kind::Float { .. } => floats,
        Kind::ByteStrings => strings,
        _ => narrow,
    }
}

/// Gives the buffer that will hold the one `Totals`.
fn launch_basic(work: &mut Work<'_>, kernel: &Kernel<ReduceArgs>, column: &Column, wanted: u32) -> Result<Buffer> {
    let column = work.column(column)?;
    reduce_and_merge::<Totals, _>(work, kernel, column.rows, |partials, totals| ReduceArgs {
        column,
        partials,
        totals,
        wanted,
    })
}

/// Gives the buffer that will hold the one `ReduceDetails`.
fn launch_details(work: &mut Work<'_>, column: &Column, wanted: u32) -> Result<Buffer> {
    let kernels = [&DETAILS_64, &DETAILS_128, &DETAILS_256, &DETAILS_FLOATS, &DETAILS_STRINGS];
    let kernel = folding_kernel(Kind::of(column.data_type()), kernels);
    let (unit, column) = (unit_of(column.data_type()), work.column(column)?);
    reduce_and_merge::<ReduceDetails, _>(work, kernel, column.rows, |partials, details| DetailArgs {
        column,
        unit,
        partials,
        details,
        wanted,
    })
}

/// Launches a kernel twice: each block reduces its share of the rows to a `Partial`, and then one block merges those.
/// `args` takes the partials to merge, which are none at first, and the place for the results.
fn reduce_and_merge<Partial, Args>(
    work: &mut Work<'_>,
    kernel: &Kernel<Args>,
    rows: u64,
    args: impl Fn(Input<Partial>, Output<Partial>) -> Args,
) -> Result<Buffer> {
    let blocks = rows.div_ceil(ROWS_PER_BLOCK).min(work.resident_blocks(kernel)?);
    let (scratch, all) = work.array::<Partial>(1 + blocks)?;
    let (merged, partials) = (all.slice(0..1), all.slice(1..1 + blocks));
    work.launch(kernel, blocks, args(Input::EMPTY, partials))?;
    work.launch(kernel, 1, args(partials.read_only(), merged))?;
    scratch.slice(0..size_of::<Partial>() as u64)
}

/// What the basic kernels found, as the others would have put it.
fn widened(mut totals: Totals, kind: Kind) -> ReduceDetails {
    match kind {
        Kind::Bits => {
            totals.min[0] = (totals.nonzero == totals.count).into();
            totals.max[0] = (totals.nonzero > 0).into();
            totals.sum[0] = totals.nonzero;
        }
        Kind::Float { bytes } => {
            [totals.min[0], totals.max[0]] = [totals.min[0], totals.max[0]].map(|key| float(key, bytes).to_bits());
        }
        _ => {}
    }
    ReduceDetails { totals, ..ReduceDetails::zeroed() }
}

/// The float behind a sort key, which has the magnitude of a negative number inverted.
fn float(key: u64, bytes: u64) -> f64 {
    let sign = 1 << (8 * bytes - 1);
    let bits = if key & sign == 0 { key } else { key ^ (sign - 1) };
    numbers::float(&bits.to_le_bytes()[..bytes as usize])
}

fn read_details(stream: &Stream, column: &Column, details: &ReduceDetails) -> Result<Summary> {
    let ReduceDetails { totals, exact_product, exact_squares, product, squares, .. } = *details;
    let value = |words| read_value(stream, column, words);
    Ok(Summary {
        count: totals.count,
        nonzero: totals.nonzero,
        min: Extreme { value: value(totals.min)?, row: details.min_row },
        max: Extreme { value: value(totals.max)?, row: details.max_row },
        sum: read_sum(totals.sum, Kind::of(column.data_type())),
        powers: Powers { exact_product, exact_squares, product, squares },
        spread: Spread { pivot: value(details.pivot)?, mean: details.mean, squares: details.spread },
    })
}

fn read_value(stream: &Stream, column: &Column, words: [u64; 4]) -> Result<Scalar> {
    Ok(match Kind::of(column.data_type()) {
        Kind::Bits => Scalar::Boolean(words[0] != 0),
        Kind::Signed { bytes } => Scalar::Integer(signed(&words, bytes).as_i128()),
        Kind::Unsigned { .. } => Scalar::Integer(words[0].into()),
        Kind::Float { .. } => Scalar::Float(f64::from_bits(words[0])),
        Kind::Decimal { bytes, scale } => Scalar::Decimal(Decimal { unscaled: signed(&words, bytes), scale }),
        Kind::ByteStrings => {
            let [start, len, ..] = words;
            let bytes = column.values().map(|values| stream.to_vec(&values.slice(start..start + len)?));
            Scalar::Bytes(bytes.transpose()?.unwrap_or_default())
        }
    })
}

/// A kernel's exact sum has one word more than its values, and at least two.
fn read_sum(words: [u64; 5], kind: Kind) -> Sum {
    match kind {
        Kind::Float { .. } => f64::from_bits(words[0]).into(),
        Kind::Decimal { bytes: bytes @ 16.., .. } => {
            let low = i256::from_parts(signed(&words, 16).as_i128() as u128, 0);
            SplitSum { low, high: signed(&words[2..], bytes - 8) }.into()
        }
        _ => signed(&words, 16).as_i128().into(),
    }
}

/// The signed integer in the first `bytes` of `words`.
fn signed(words: &[u64], bytes: u64) -> i256 {
    numbers::integer(&bytemuck::cast_slice(words)[..bytes as usize], true)
}
