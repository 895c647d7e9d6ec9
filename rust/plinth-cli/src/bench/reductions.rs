//! Reductions, timed on the device, with inputs and results there.

use plinth::{Column, DataType, Reduction, Scalar, Stream};

use super::Session;
use super::common::{GOLDEN_RATIO, cpu_stream, repeated};
use crate::failure::Result;

const COLUMN_BYTES: u64 = 1 << 30;
/// The column is copies of a block of this size.
const BLOCK_BYTES: u64 = 1 << 20;
const COPIES: u64 = COLUMN_BYTES / BLOCK_BYTES;

const TYPES: [(&str, DataType); 6] = [
    ("i8", DataType::Int8),
    ("i16", DataType::Int16),
    ("i32", DataType::Int32),
    ("i64", DataType::Int64),
    ("f32", DataType::Float32),
    ("f64", DataType::Float64),
];

pub(super) fn has_case(case: &str) -> bool {
    TYPES.iter().any(|(name, _)| format!("reduce/{name}").starts_with(case))
}

pub(super) fn run(session: &mut Session<'_>) -> Result<()> {
    let (stream, options) = (session.stream.clone(), session.options);
    for (name, data_type) in TYPES.iter().filter(|(name, _)| options.wants(&format!("reduce/{name}"))) {
        let values = block_of(data_type);
        for (suffix, validity) in [("", None), ("-nulls", Some(validity_of(data_type)))] {
            let block = Block { data_type, values: &values, validity: validity.as_deref() };
            let column = block.repeated(&stream, COPIES)?;
            for (operation, reduction) in [("min", Reduction::Min), ("sum", Reduction::Sum)] {
                let (pending, time) = session.median(|| stream.time(|| stream.reduce(&column, &[reduction])))?;
                let is_right = || Ok(pending.wait()? == [block.expected(reduction)?]);
                session.report(&format!("reduce/{name}/{operation}{suffix}"), time, COLUMN_BYTES, is_right)?;
            }
            if validity.is_none() && matches!(data_type, DataType::Int32 | DataType::Float64) {
                super::folds::run(session, name, &column)?;
            }
        }
    }
    Ok(())
}

/// Whole numbers spread evenly below 100, so that sums of floats are exact in any order.
fn block_of(data_type: &DataType) -> Vec<u8> {
    let width = data_type.byte_width().unwrap_or(1) as usize;
    let mut block = vec![0; BLOCK_BYTES as usize];
    for (index, stored) in (1u64..).zip(block.chunks_exact_mut(width)) {
        let value = scattered(index) % 100;
        let bits = match data_type {
            DataType::Float32 => (value as f32).to_bits().into(),
            DataType::Float64 => (value as f64).to_bits(),
            _ => value,
        };
        stored.copy_from_slice(&bits.to_le_bytes()[..width]);
    }
    block
}

/// A tenth of the rows are null.
fn validity_of(data_type: &DataType) -> Vec<u8> {
    let is_valid = |row: u64| u8::from(!scattered(scattered(row)).is_multiple_of(10));
    let bytes = 0..BLOCK_BYTES / data_type.byte_width().unwrap_or(1) / 8;
    bytes.map(|byte| (0..8).map(|bit| is_valid(8 * byte + bit) << bit).sum()).collect()
}

fn scattered(index: u64) -> u64 {
    index.wrapping_mul(GOLDEN_RATIO) >> 32
}

struct Block<'a> {
    data_type: &'a DataType,
    values: &'a [u8],
    validity: Option<&'a [u8]>,
}

impl Block<'_> {
    fn repeated(&self, stream: &Stream, copies: u64) -> plinth::Result<Column> {
        let rows = copies * BLOCK_BYTES / self.data_type.byte_width().unwrap_or(1);
        let repeat = |block: &[u8]| repeated(stream, block, copies * block.len() as u64);
        Column::new(self.data_type.clone(), rows, repeat(self.values)?, self.validity.map(repeat).transpose()?)
    }

    /// The CPU's result for one block, carried over to all its copies.
    fn expected(&self, reduction: Reduction) -> plinth::Result<Scalar> {
        let cpu = cpu_stream()?;
        Ok(match (reduction, cpu.reduce(&self.repeated(&cpu, 1)?, &[reduction])?.wait()?.remove(0)) {
            (Reduction::Sum, Scalar::Integer(sum)) => Scalar::Integer(sum * i128::from(COPIES)),
            (Reduction::Sum, Scalar::Float(sum)) => Scalar::Float(sum * COPIES as f64),
            (_, same) => same,
        })
    }
}
