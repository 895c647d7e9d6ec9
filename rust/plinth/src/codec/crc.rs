//! The CRC-32 of GZIP, for many pieces of memory at once.

use rayon::prelude::*;

use super::abi::{CRC_THREADS, CrcArgs};
use crate::device::{Bytes, Work, kernels};
use crate::{Buffer, Result, Stream};

kernels! {
    CRC = "codec/crc" {
        CRCS: CrcArgs = "crcs", CRC_THREADS;
    }
}

/// The CRC of these parts, end to end.
pub(crate) fn crc(parts: &[&[u8]]) -> u32 {
    let mut crc = flate2::Crc::new();
    parts.iter().for_each(|part| crc.update(part));
    crc.sum()
}

/// Queues the CRC of each of some spans of under 2 GiB. The result has a `u32` for each.
pub(crate) fn queue_crcs(work: &mut Work<'_>, inputs: &[Bytes]) -> Result<Buffer> {
    let (inputs, (buffer, crcs)) = (work.table(inputs)?, work.array(inputs.len() as u64)?);
    work.launch(&CRCS, inputs.len(), CrcArgs { inputs, crcs }).map(|()| buffer)
}

/// Waits for the CRC of each buffer, on either back end.
pub(crate) fn crcs(stream: &Stream, buffers: &[Buffer]) -> Result<Vec<u32>> {
    if !stream.device().is_gpu() {
        return buffers.par_iter().map(|buffer| Ok(crc(&[&buffer.cpu_bytes()?]))).collect();
    }
    stream.download_table(&stream.submit(|work| {
        let inputs = buffers.iter().map(|buffer| work.input(buffer)).collect::<Result<Vec<_>>>()?;
        queue_crcs(work, &inputs)
    })?)
}
