//! The small tables that the host and kernels pass each other. They never wait behind a file's bytes.

use bytemuck::{CheckedBitPattern, NoUninit};

use super::abi::{CopyTableArgs, TABLE_BLOCK_BYTES, TABLE_THREADS};
use super::allocation::Access;
use super::pinned::Traffic;
use super::{Buffer, HostBuffer, Input, Stream, kernels};
use crate::Result;
use crate::error::error;

kernels! {
    TABLES = "device/tables" {
        COPY_TABLE: CopyTableArgs = "copy_table", TABLE_THREADS;
    }
}

/// The driver sends this few bytes along with its commands, and needs no copy engine for them.
const INLINE_BYTES: u64 = 512;

impl Stream {
    /// A new device buffer with a copy of a table for kernels.
    pub(crate) fn upload_table<T: NoUninit>(&self, table: &[T]) -> Result<Buffer> {
        let bytes = bytemuck::cast_slice::<T, u8>(table);
        let buffer = self.allocate(bytes.len() as u64)?;
        if !self.device().is_gpu() {
            return self.upload_bytes(bytes, &buffer).map(|()| buffer);
        }
        for (piece, from) in self.pieces(buffer.len()).zip(bytes.chunks(self.piece_bytes() as usize)) {
            let block = self.stage(from.len() as u64, Traffic::Tables)?;
            block.bytes_mut()?.copy_from_slice(from);
            self.copy_table(&block, &buffer.slice(piece)?)?;
        }
        Ok(buffer)
    }

    fn copy_table(&self, from: &HostBuffer, to: &Buffer) -> Result<()> {
        if from.len() <= INLINE_BYTES {
            return self.upload(from, to);
        }
        self.submit(|work| {
            work.touch(&from.region, Access::Read)?;
            let args = CopyTableArgs { from: Input::over(&from.region), to: work.output(to)? };
            work.launch(&COPY_TABLE, from.len().div_ceil(TABLE_BLOCK_BYTES), args)
        })
    }

    /// Waits for a table that kernels wrote, and gives a copy of it.
    pub(crate) fn download_table<T: CheckedBitPattern>(&self, buffer: &Buffer) -> Result<Vec<T>> {
        let mut table = Vec::with_capacity(buffer.len() as usize / size_of::<T>());
        self.read_table(buffer, |value| table.push(value)).map(|()| table)
    }

    /// The same, but hands each value to `take` straight from pinned memory.
    pub(crate) fn read_table<T: CheckedBitPattern>(&self, buffer: &Buffer, mut take: impl FnMut(T)) -> Result<()> {
        let mut read = |all: &[u8]| {
            all.chunks_exact(size_of::<T>()).try_for_each(|bytes| {
                let value = bytemuck::checked::try_pod_read_unaligned(bytes);
                value.map(&mut take).map_err(|cause| error!(Internal, "a kernel wrote a bad table: {cause}"))
            })
        };
        if !self.device().is_gpu() {
            return read(&buffer.cpu_bytes()?);
        }
        let step = self.piece_bytes() as usize / size_of::<T>() * size_of::<T>();
        (0..buffer.len()).step_by(step).try_for_each(|start| {
            let piece = buffer.slice(start..buffer.len().min(start + step as u64))?;
            read(&self.download_piece(&piece, Traffic::Tables)?.bytes()?)
        })
    }
}
