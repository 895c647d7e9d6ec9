//! Gather and filter of one column, timed on the device. A row's bytes are those of the whole source column.

use plinth::{Buffer, Column, DataType, Offsets, Stream};

use super::Session;
use super::common::{GOLDEN_RATIO, cpu_stream};
use crate::failure::Result;

const ROWS: u64 = 1 << 24;
/// Values and masks repeat after this many bytes, which is an odd number of words so that misplaced rows show.
const BLOCK_BYTES: u64 = 4 * 100_003;
const CASES: [&str; 4] = ["gather/i64", "filter/i64", "gather/string", "filter/string"];

pub(super) fn has_case(case: &str) -> bool {
    CASES.iter().any(|name| name.starts_with(case))
}

pub(super) fn run(session: &mut Session<'_>) -> Result<()> {
    let (stream, options) = (session.stream.clone(), session.options);
    for name in CASES.iter().filter(|name| options.wants(name)) {
        let job = Job::new(&stream, name)?;
        let (found, time) = session.median(|| stream.time(|| job.run()))?;
        session.report(name, time, buffers(&job.source).map(Buffer::len).sum(), || {
            let cpu = cpu_stream()?;
            Ok(contents(&stream, &found)? == contents(&cpu, &Job::new(&cpu, name)?.run()?)?)
        })?;
    }
    Ok(())
}

/// A gather takes as many rows as there are, at random. A filter keeps half. Strings have up to 63 bytes.
struct Job<'a> {
    stream: &'a Stream,
    source: Column,
    selector: Column,
}

impl<'a> Job<'a> {
    fn new(stream: &'a Stream, name: &str) -> plinth::Result<Self> {
        let block = noise(BLOCK_BYTES / 4, u32::MAX);
        let random = |bytes: u64| stream.buffer_from(&block.repeat(bytes.div_ceil(BLOCK_BYTES) as usize));
        let source = if name.ends_with("string") {
            let (mut offsets, mut total) = (vec![0; 4], 0);
            for row in 0..ROWS {
                total += scattered(row) % 64;
                offsets.extend(total.to_le_bytes());
            }
            let offsets = Offsets::Narrow(stream.buffer_from(&offsets)?);
            Column::strings(DataType::Binary, ROWS, offsets, random(total.into())?, None)?
        } else {
            Column::new(DataType::Int64, ROWS, random(8 * ROWS)?, None)?
        };
        let selector = match name.starts_with("gather") {
            true => Column::new(DataType::Int32, ROWS, stream.buffer_from(&noise(ROWS, ROWS as u32 - 1))?, None)?,
            false => Column::new(DataType::Boolean, ROWS, random(ROWS / 8)?, None)?,
        };
        Ok(Self { stream, source, selector })
    }

    fn run(&self) -> plinth::Result<Column> {
        match self.selector.data_type() {
            DataType::Boolean => self.stream.filter(&self.source, &self.selector),
            _ => self.stream.gather(&self.source, &self.selector),
        }
    }
}

fn scattered(index: u64) -> u32 {
    let mixed = index.wrapping_mul(GOLDEN_RATIO);
    ((mixed ^ mixed >> 29).wrapping_mul(GOLDEN_RATIO) >> 32) as u32
}

/// The bytes of `count` random words, of which only the bits in `mask` may be set.
fn noise(count: u64, mask: u32) -> Vec<u8> {
    (0..count).map(|index| (scattered(index) & mask).to_le_bytes()).collect::<Vec<_>>().into_flattened()
}

fn buffers(column: &Column) -> impl Iterator<Item = &Buffer> {
    column.offsets().map(Offsets::buffer).into_iter().chain(column.values())
}

fn contents(stream: &Stream, column: &Column) -> plinth::Result<Vec<Vec<u8>>> {
    buffers(column).map(|buffer| stream.to_vec(buffer)).collect()
}
