//! Expressions over columns like those of TPC-H's lineitem at scale 10. A row's rate counts the columns that the
//! expression names, and its result.

use plinth::{Batch, Buffer, Column, DataType, Expr, Field, Schema, Stream};

use super::Session;
use super::common::{GOLDEN_RATIO, cpu_stream, repeated};
use crate::failure::Result;

/// The batch is copies of a block of this many rows.
const BLOCK_ROWS: u64 = 200_000;
const COPIES: u64 = 300;

const ROWS: [(&str, &str); 10] = [
    (
        "expr/q6_filter",
        "shipped >= date '1994-01-01' and shipped < date '1995-01-01' \
         and discount between 0.05 and 0.07 and quantity < 24",
    ),
    ("expr/q1_filter", "shipped <= date '1998-09-02'"),
    ("expr/q1_price", "price * (1 - discount)"),
    ("expr/q1_charge", "price * (1 - discount) * (1 + tax)"),
    ("expr/in", "quantity in (1, 5, 9, 13, 17, 21, 25, 29) or tax > 0.06"),
    ("expr/conditional", "if(quantity > 25, cast(price as double) * 0.5D, 0D)"),
    ("expr/wide", "price * price * price"),
    ("expr/year", "year(shipped)"),
    ("expr/remainder", "quantity % 7"),
    ("expr/quotient", "price / quantity"),
];

pub(super) fn has_case(case: &str) -> bool {
    ROWS.iter().any(|(name, _)| name.starts_with(case))
}

pub(super) fn run(session: &mut Session<'_>) -> Result<()> {
    let (options, stream) = (session.options, session.stream.clone());
    if !ROWS.iter().any(|(name, _)| options.wants(name)) {
        return Ok(());
    }
    let batch = lineitem(&stream, COPIES)?;
    for (name, text) in ROWS.iter().filter(|(name, _)| options.wants(name)) {
        let expr: Expr = text.parse()?;
        let (result, time) = session.median(|| stream.time(|| stream.evaluate(&batch, &expr)))?;
        let inputs = expr.columns().into_iter().filter_map(|name| batch.column(name).ok());
        let bytes = inputs.chain([&result]).filter_map(Column::values).map(Buffer::len).sum();
        session.report(name, time, bytes, || Ok(ends_as_on_cpu(&stream, &result, &expr)?))?;
    }
    Ok(())
}

fn lineitem(stream: &Stream, copies: u64) -> plinth::Result<Batch> {
    let money = || DataType::Decimal { precision: 15, scale: 2 };
    // Each column's least value, how many values it has, and the step between them.
    let columns = [
        ("shipped", DataType::Date, 8036, 2526, 1),
        ("quantity", money(), 100, 50, 100),
        ("price", money(), 90_000, 10_400_000, 1),
        ("discount", money(), 0, 11, 1),
        ("tax", money(), 0, 9, 1),
    ];
    let schema = Schema::new(columns.iter().map(|(name, data_type, ..)| Field::new(*name, data_type.clone(), false)));
    let columns = (0..).zip(columns).map(|(seed, (_, data_type, least, count, step))| {
        let width = data_type.byte_width().unwrap_or(1) as usize;
        let values = (0..BLOCK_ROWS).map(|row| least + mixed(seed * BLOCK_ROWS + row) % count * step);
        let block: Vec<u8> = values.flat_map(|value| value.to_le_bytes().into_iter().take(width)).collect();
        Column::new(data_type, copies * BLOCK_ROWS, repeated(stream, &block, copies * block.len() as u64)?, None)
    });
    Batch::new(schema, copies * BLOCK_ROWS, columns.collect::<plinth::Result<_>>()?)
}

fn mixed(index: u64) -> u64 {
    let once = index.wrapping_mul(GOLDEN_RATIO);
    (once ^ once >> 32).wrapping_mul(0x5851_f42d_4c95_7f2d) >> 32
}

/// Whether the last block of the result is what the CPU gives.
fn ends_as_on_cpu(stream: &Stream, result: &Column, expr: &Expr) -> plinth::Result<bool> {
    let cpu = cpu_stream()?;
    let expected = cpu.evaluate(&lineitem(&cpu, 1)?, expr)?;
    let (Some(found), Some(expected)) = (result.values(), expected.values()) else { return Ok(false) };
    Ok(stream.to_vec(&found.slice(found.len() - expected.len()..found.len())?)? == cpu.to_vec(expected)?)
}
