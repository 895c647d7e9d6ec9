//! Converts by the kernels of `kernels/compute/convert/convert.cu`.

use super::abi::{CONVERT_ROW_BITS, CONVERT_THREADS, ConvertArgs, Numbers};
use super::{Conversion, Job, OverflowedRow};
use crate::column::numbers::words;
use crate::device::{Kernel, kernels};
use crate::{Buffer, DataType, Result, Stream};

kernels! {
    CONVERT = "compute/convert/convert" {
        SCALE_64: ConvertArgs = "scale_64", CONVERT_THREADS;
        SCALE_128: ConvertArgs = "scale_128", CONVERT_THREADS;
        SCALE_256: ConvertArgs = "scale_256", CONVERT_THREADS;
        TO_FLOAT: ConvertArgs = "convert_to_float", CONVERT_THREADS;
        INT96: ConvertArgs = "convert_int96", CONVERT_THREADS;
        EVEN_OFFSETS: ConvertArgs = "even_offsets", CONVERT_THREADS;
    }
}

/// Queues the job, which notes an overflow in `noted`.
pub(super) fn convert(stream: &Stream, job: &Job<'_>, noted: &mut Option<Buffer>) -> Result<Buffer> {
    let (count, width) = job.output();
    let [least, greatest, factor] = match &job.conversion {
        Conversion::Scale(scale) => [*scale.fitting.start(), *scale.fitting.end(), scale.factor].map(words),
        _ => Default::default(),
    };
    stream.submit(|work| {
        if noted.is_none() && job.conversion.can_overflow() {
            *noted = Some(work.zeroed::<u64>(1)?.0);
        }
        let (converted, to) = work.array(count.saturating_mul(width))?;
        let args = ConvertArgs {
            from: work.input(job.values())?,
            validity: work.optional_input(job.validity)?,
            to,
            rows: job.column.len(),
            numbers: Numbers::of(job.column.data_type()),
            from_width: job.stored_width() as u32,
            to_width: width as u32,
            least,
            greatest,
            factor,
            job: job.number as u64,
            overflow: work.optional_output(noted.as_ref())?,
        };
        let kernel = kernel(job);
        work.launch(kernel, count.div_ceil(CONVERT_THREADS.into()).min(work.resident_blocks(kernel)?), args)?;
        Ok(converted)
    })
}

/// Waits for the jobs that could overflow.
pub(super) fn overflow(stream: &Stream, noted: &Buffer) -> Result<Option<OverflowedRow>> {
    let first = !stream.download_table::<u64>(noted)?[0];
    let (job, row) = ((first >> CONVERT_ROW_BITS) as usize, first % (1 << CONVERT_ROW_BITS));
    Ok((first != u64::MAX).then_some(OverflowedRow { job, row }))
}

fn kernel(job: &Job<'_>) -> &'static Kernel<ConvertArgs> {
    // Values are compared as signed, so an unsigned word takes two.
    let signed_width = if *job.column.data_type() == DataType::UInt64 { 16 } else { job.stored_width() };
    match (&job.conversion, signed_width.max(job.output().1)) {
        (Conversion::Float, _) => &TO_FLOAT,
        (Conversion::Int96, _) => &INT96,
        (Conversion::Offsets, _) => &EVEN_OFFSETS,
        (_, ..=8) => &SCALE_64,
        (_, 16) => &SCALE_128,
        _ => &SCALE_256,
    }
}
