//! The calls that take a batch: they check it, and hand it to the back end of the stream's device.

use rayon::prelude::*;

use super::{ChunkResult, ChunkResults, ChunkStatus, Chunks, Codec, CodecArgs, Jobs, Outcome};
use super::{check_chunk_size, cpu, cuda};
use crate::device::{BufferList, Input, Work};
use crate::error::error;
use crate::{Pending, Result, Stream};

impl Stream {
    /// Queues the compression of each input into the output of the same index, for which
    /// [`Codec::compress_bound`] gives a size that is enough. The rules are those of [`Self::decompress`].
    pub fn compress(&self, codec: Codec, inputs: &Chunks, outputs: &Chunks) -> Result<Pending<ChunkResults>> {
        self.check_batch(inputs, outputs)?;
        match self.device().is_gpu() {
            true => self.on_gpu(inputs, Some(outputs), |work, jobs| cuda::compress(codec, work, jobs)),
            false => on_cpu(inputs, outputs, |plain, packed| cpu::compress(codec, plain, packed)),
        }
    }

    /// Queues the decompression of each input into the output of the same index.
    ///
    /// An output may be larger than it needs to be, and may not overlap another or an input. A chunk that fails gets a
    /// status and leaves the others alone. Nothing outside the outputs is written, but their bytes past each result's
    /// size are unspecified.
    ///
    /// ```
    /// use plinth::{Codec, Device, DeviceChoice};
    ///
    /// let stream = Device::builder().choice(DeviceChoice::Cpu).open()?.new_stream()?;
    /// let plain = stream.chunks([stream.buffer_from(b"to be or not to be")?])?;
    /// let room = stream.allocate_chunks([Codec::Zstd.compress_bound(18)?])?;
    /// let written = stream.compress(Codec::Zstd, &plain, &room)?.wait()?.check()?;
    /// let packed = stream.trim(&room, written.sizes())?;
    ///
    /// let stated = stream.plain_sizes(Codec::Zstd, &packed)?.wait()?.check()?;
    /// let restored = stream.allocate_chunks(stated.sizes().iter().copied())?;
    /// stream.decompress(Codec::Zstd, &packed, &restored)?.wait()?.check()?;
    /// assert_eq!(stream.to_vec(&restored.buffers()[0])?, b"to be or not to be");
    /// # Ok::<(), plinth::Error>(())
    /// ```
    pub fn decompress(&self, codec: Codec, inputs: &Chunks, outputs: &Chunks) -> Result<Pending<ChunkResults>> {
        self.check_batch(inputs, outputs)?;
        match self.device().is_gpu() {
            true => self.on_gpu(inputs, Some(outputs), |work, jobs| cuda::decompress(codec, work, jobs)),
            false => on_cpu(inputs, outputs, |packed, plain| cpu::decompress(codec, packed, plain)),
        }
    }

    /// Queues a look at the plain size that each compressed chunk states. Only decompression shows that it is true.
    ///
    /// LZ4 and Deflate state none, so the call is unsupported for them. So is a chunk that states more than
    /// [`Codec::MAX_CHUNK_BYTES`], or has a Zstd frame that leaves its size out. GZIP gives the size of the last
    /// member, since only decompression finds the others: with several, an output of that size is too small.
    pub fn plain_sizes(&self, codec: Codec, inputs: &Chunks) -> Result<Pending<ChunkResults>> {
        self.check_inputs(inputs)?;
        if self.device().is_gpu() {
            return self.on_gpu(inputs, None, cuda::size_reader(codec).ok_or_else(|| states_no_size(codec))?);
        }
        let read = cpu::size_reader(codec).ok_or_else(|| states_no_size(codec))?;
        let outcomes = inputs.buffers().iter().map(|input| Ok(read(&input.cpu_bytes()?)));
        Ok(Pending::ready(ChunkResults::new(outcomes.collect::<Result<Vec<_>>>()?)))
    }

    fn check_inputs(&self, inputs: &Chunks) -> Result<()> {
        self.device().check_alive()?;
        inputs.list().check_on(self)?;
        check_chunk_size(inputs.longest())
    }

    fn check_batch(&self, inputs: &Chunks, outputs: &Chunks) -> Result<()> {
        if inputs.len() != outputs.len() {
            return Err(error!(InvalidArgument, "there are {} outputs for {} inputs", outputs.len(), inputs.len()));
        }
        self.check_inputs(inputs)?;
        outputs.list().check_on(self)?;
        outputs.list().check_apart_from(inputs.list())
    }

    fn on_gpu(
        &self,
        inputs: &Chunks,
        outputs: Option<&Chunks>,
        back_end: impl FnOnce(&mut Work<'_>, &Jobs<'_>) -> Result<()>,
    ) -> Result<Pending<ChunkResults>> {
        if inputs.is_empty() {
            return Ok(Pending::ready(ChunkResults::new([])));
        }
        let table = self.submit(|work| {
            let (table, results) = work.array(inputs.len() as u64)?;
            let args = CodecArgs {
                inputs: work.inputs(inputs.list())?,
                outputs: outputs.map_or(Ok(Input::EMPTY), |outputs| work.outputs(outputs.list()))?,
                results,
            };
            let output_sizes = outputs.map(Chunks::sizes).unwrap_or_default();
            back_end(work, &Jobs { args, input_sizes: inputs.sizes(), output_sizes }).map(|()| table)
        })?;
        let stream = self.clone();
        Ok(Pending::new(move || Ok(ChunkResults::new(stream.download_table(&table)?.into_iter().map(outcome)))))
    }
}

fn on_cpu(
    inputs: &Chunks,
    outputs: &Chunks,
    back_end: impl Fn(&[u8], &mut [u8]) -> Outcome + Sync,
) -> Result<Pending<ChunkResults>> {
    let outcomes: Vec<_> = BufferList::borrow_on_cpu(inputs.list(), outputs.list(), |inputs, outputs| {
        inputs.par_iter().zip(outputs).map(|(input, output)| back_end(input, output)).collect()
    })?;
    Ok(Pending::ready(ChunkResults::new(outcomes)))
}

fn outcome(result: ChunkResult) -> Outcome {
    match result.status {
        ChunkStatus::Ok => Ok(result.size as usize),
        failure => Err(failure),
    }
}

fn states_no_size(codec: Codec) -> crate::Error {
    error!(Unsupported, "{codec} chunks do not state their plain size")
}
