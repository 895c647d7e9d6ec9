//! The buffers of aggregates in Spark's own formats, on the CPU.
//!
//! **Collections** are in its unsafe format, whose parts each fill whole words of 8 bytes:
//!
//! ```text
//! row    = a bit for each null, a slot of 8 bytes for each field, the longer values
//! array  = its length, a bit for each null, a slot of the elements' width for each, the longer values
//! slot   = a number, or for a longer value its offset << 32 | its size
//! ```
//!
//! On the way out of those, each value is *flagged*: a byte says whether it is there, and its bytes follow.
//!
//! **A sketch** of HyperLogLog++ is words of registers, each of which has the greatest rank of the hashes that chose
//! it. Between steps it is a list of *codes*, each a register's place above a rank. An estimate takes a table of
//! doubles: the number of registers, alpha times its square, the greatest count by zeros and the greatest raw estimate
//! for which that count serves, some raw estimates, and the bias of each.

use super::abi::{BIAS_NEIGHBOURS, BufferOp, REGISTER_BITS, WORD_REGISTERS};
use super::cpu::{Cell, Out, Row, Value};
use crate::column::{Storage, numbers};

const RANKS: u32 = 1 << REGISTER_BITS;

pub(super) fn compute(op: BufferOp, row: Row<'_>, out: &mut Out) -> Value {
    let slot_bytes = || row.integer(1) as usize;
    match op {
        BufferOp::ToRow if !row.cell(0).is_valid() => Value::Null,
        BufferOp::ToRow => write_values(Vec::new(), row.cells(1), 8, out),
        BufferOp::ToArray => {
            let header = (row.list().len() as u64).to_le_bytes().to_vec();
            write_values(header, row.elements(), if slot_bytes() == 0 { 8 } else { slot_bytes() }, out)
        }
        BufferOp::ToLong => Value::Bits(row.integer(0).into()),
        BufferOp::FieldOfRow => {
            write_flagged(row.bytes(0), 0, [2, 3].map(|it| row.integer(it) as usize), slot_bytes(), out)
        }
        BufferOp::ElementsOfArray => {
            let count = (word_at(row.bytes(0), 0) as usize).min(row.bytes(0).len());
            (0..count).fold(Value::Written, |_, place| {
                write_flagged(row.bytes(0), 8, [count, place], slot_bytes(), out);
                out.end_item()
            })
        }
        BufferOp::FromFlagged => read_flagged(row, out),
        BufferOp::Register => {
            let (hash, bits) = (row.integer(0) as u64, row.integer(1).clamp(1, 24));
            let rank = (hash << bits | 1 << (bits - 1)).leading_zeros() + 1;
            Value::Bits((hash >> (64 - bits) << REGISTER_BITS | u64::from(rank)).into())
        }
        BufferOp::Registers => {
            (0..).zip(registers(row, 0)).filter(|(_, rank)| *rank != 0).fold(Value::Written, |_, (place, rank)| {
                out.add(&u32::to_le_bytes(place * RANKS + rank));
                out.end_item()
            })
        }
        BufferOp::SketchWord => Value::Bits(sketch_word(row).into()),
        BufferOp::Estimate => {
            estimate(row).map_or(Value::Failure, |it| Value::Bits(((it + 0.5).floor() as i64).clamp(0, 1 << 62).into()))
        }
    }
}

fn write_values<'a>(
    mut whole: Vec<u8>,
    values: impl ExactSizeIterator<Item = Cell<'a>>,
    slot_bytes: usize,
    out: &mut Out,
) -> Value {
    let (nulls, slots) = (whole.len(), whole.len() + values.len().div_ceil(64) * 8);
    whole.resize((slots + values.len() * slot_bytes).next_multiple_of(8), 0);
    for (place, value) in values.enumerate() {
        let start = whole.len();
        let slot = match value.storage() {
            _ if !value.is_valid() => {
                whole[nulls + place / 8] |= 1 << (place % 8);
                continue;
            }
            Storage::Bits => value.exact() as u64,
            narrow if narrow.fits_a_word() => numbers::unsigned(value.bytes()),
            wide => {
                whole.extend(if wide == Storage::I128 { fewest_bytes(value.exact()) } else { value.bytes().to_vec() });
                (start as u64) << 32 | (whole.len() - start) as u64
            }
        };
        whole[slots + place * slot_bytes..][..slot_bytes].copy_from_slice(&slot.to_le_bytes()[..slot_bytes]);
        whole.resize(whole.len().next_multiple_of(8), 0);
    }
    out.add(&whole)
}

/// The fewest bytes that hold a decimal in two's complement, highest first.
fn fewest_bytes(value: i128) -> Vec<u8> {
    value.to_be_bytes()[((value ^ value >> 127).leading_zeros() as usize - 1) / 8..].to_vec()
}

fn word_at(bytes: &[u8], at: usize) -> u64 {
    numbers::unsigned(&bytes[at.min(bytes.len())..(at + 8).min(bytes.len())])
}

/// Writes the value at `place` among `count`, flagged. Where `slot_bytes` is 0, the slot points to the value.
fn write_flagged(whole: &[u8], header: usize, [count, place]: [usize; 2], slot_bytes: usize, out: &mut Out) -> Value {
    if word_at(whole, header + place / 8) >> (place % 8) & 1 != 0 {
        return out.add(&[0]);
    }
    let stride = if header == 0 || slot_bytes == 0 { 8 } else { slot_bytes };
    let slot = word_at(whole, header + count.div_ceil(64) * 8 + place * stride);
    let end = whole.len().min((slot >> 32) as usize + slot as u32 as usize);
    out.add(&[1]);
    if slot_bytes == 0 {
        out.add(&whole[end.min((slot >> 32) as usize)..end])
    } else {
        out.add(&slot.to_le_bytes()[..slot_bytes])
    }
}

fn read_flagged(row: Row<'_>, out: &mut Out) -> Value {
    match (row.bytes(0), row.mapping.result.byte_width()) {
        ([] | [0, ..], _) => Value::Null,
        ([_, bytes @ ..], _) if !row.mapping.makes_numbers() => out.add(bytes),
        ([_, first, rest @ ..], Some(16)) => {
            Value::Bits(rest.iter().fold((*first as i8).into(), |value, byte| value << 8 | i128::from(*byte)))
        }
        (flagged, _) => Value::Bits(word_at(flagged, 1).into()),
    }
}

/// The ranks in the words that are the arguments from some place on.
fn registers(row: Row<'_>, first: usize) -> impl Iterator<Item = u32> + Clone {
    let of_word = |word: Cell<'_>| {
        let word = word.exact() as u64;
        (0..WORD_REGISTERS).map(move |place| (word >> (place * REGISTER_BITS)) as u32 % RANKS)
    };
    row.cells(first).flat_map(of_word)
}

fn sketch_word(row: Row<'_>) -> u64 {
    let mut ranks = [0; WORD_REGISTERS as usize];
    for code in row.elements().map(|code| code.exact() as u32) {
        if i64::from(code / RANKS / WORD_REGISTERS) == row.integer(1) {
            let rank = &mut ranks[(code / RANKS % WORD_REGISTERS) as usize];
            *rank = (code % RANKS).max(*rank);
        }
    }
    ranks.iter().rfold(0, |word, rank| word << REGISTER_BITS | u64::from(*rank))
}

fn estimate(row: Row<'_>) -> Option<f64> {
    let (&[count, scale, most_counted, most_raw], known) =
        row.table::<f64>(0).split_first_chunk().filter(|(_, known)| known.len() >= 2)?;
    let ranks = registers(row, 1).take(count as usize);
    let raw = scale / ranks.clone().map(|rank| 0.5f64.powi(rank as i32)).sum::<f64>();
    let zeros = ranks.filter(|rank| *rank == 0).count() as f64;
    Some(match count * (count / zeros).ln() {
        counted if zeros > 0.0 && (counted <= most_counted || raw <= most_raw) => counted,
        _ if raw < 5.0 * count => raw - bias_at(raw, known.split_at(known.len() / 2)),
        _ => raw,
    })
}

/// The mean of the biases at the raw estimates that are nearest to one.
fn bias_at(raw: f64, (estimates, biases): (&[f64], &[f64])) -> f64 {
    let low = (estimates.iter().take_while(|each| **each < raw).count() + 1).saturating_sub(BIAS_NEIGHBOURS as usize);
    let mut nearest = low..estimates.len().min(low + BIAS_NEIGHBOURS as usize);
    while estimates.get(nearest.end).is_some_and(|next| (raw - next).abs() < (raw - estimates[nearest.start]).abs()) {
        nearest = nearest.start + 1..nearest.end + 1;
    }
    biases[nearest.clone()].iter().sum::<f64>() / nearest.len() as f64
}
