//! Converts on the host's cores.

use arrow_buffer::bit_util::get_bit;
use arrow_buffer::i256;
use bytemuck::pod_read_unaligned as read;

use rayon::prelude::*;

use super::abi::{JULIAN_DAY_OF_EPOCH, NANOSECONDS_PER_DAY, Numbers};
use super::{Conversion, Job};
use crate::column::numbers;
use crate::{Buffer, Result, Stream};

/// The converted values or offsets, and the first row that did not fit.
pub(super) fn convert(stream: &Stream, job: &Job<'_>) -> Result<(Buffer, Option<u64>)> {
    let (count, width) = job.output();
    let converted = stream.allocate(count.saturating_mul(width))?;
    let (values, validity) = (job.values().cpu_bytes()?, job.validity.map(Buffer::cpu_bytes).transpose()?);
    let (values, validity) = (&*values, validity.as_deref());
    let (kind, stored_width) = (Numbers::of(job.column.data_type()), job.stored_width() as usize);
    let stored = |row: usize| &values[row * stored_width..][..stored_width];
    let bits_of = |row: usize| match &job.conversion {
        Conversion::Offsets => Some(i256::from((row * stored_width) as i64)),
        _ if validity.is_some_and(|validity| !get_bit(validity, row)) => Some(i256::ZERO),
        Conversion::Float => Some(numbers::float_bits(float(stored(row), kind), width as usize).cast_signed().into()),
        Conversion::Int96 => nanoseconds(stored(row)).map(i256::from),
        Conversion::Relabel => Some(integer(stored(row), kind)),
        Conversion::Scale(scale) => {
            let value = integer(stored(row), kind);
            scale.fitting.contains(&value).then(|| value.wrapping_mul(scale.factor))
        }
    };
    let fill = |(row, out): (usize, &mut [u8])| {
        let bits = bits_of(row);
        out.copy_from_slice(&bits.unwrap_or_default().to_le_bytes()[..out.len()]);
        bits.is_none().then_some(row as u64)
    };
    let overflow = converted.cpu_bytes_mut()?.par_chunks_exact_mut(width as usize).enumerate().filter_map(fill).min();
    Ok((converted, overflow))
}

fn integer(stored: &[u8], kind: Numbers) -> i256 {
    numbers::integer(stored, kind == Numbers::Signed)
}

fn float(stored: &[u8], kind: Numbers) -> f64 {
    if kind == Numbers::Float { numbers::float(stored) } else { integer(stored, kind).as_i128() as f64 }
}

fn nanoseconds(int96: &[u8]) -> Option<i64> {
    let day = i64::from(read::<i32>(&int96[8..])) - JULIAN_DAY_OF_EPOCH;
    (i128::from(day) * i128::from(NANOSECONDS_PER_DAY) + i128::from(read::<i64>(&int96[..8]))).try_into().ok()
}
