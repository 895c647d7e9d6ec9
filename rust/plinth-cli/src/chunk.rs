//! `plinth compress` and `plinth decompress`: a whole file as one raw chunk.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use clap::{Args, ValueEnum, value_parser};
use plinth::{
    CascadedLayers, CascadedOptions, CascadedType, ChunkResults, Chunks, Codec, Device, Error, ErrorKind, Result, Sink,
    Stream,
};

use crate::failure::{invalid, parse_name};
use crate::files;

#[derive(Args)]
pub struct Compress {
    #[command(flatten)]
    job: Job,
    /// For cascaded, the type of the values: int8 to int64, or uint8 to uint64 [default: int32]
    #[arg(long = "type", value_name = "TYPE", value_parser = parse_name::<CascadedType>)]
    value_type: Option<CascadedType>,
    /// For cascaded, the layers of every tile, between commas [default: the best for each tile]
    #[arg(long, value_delimiter = ',')]
    layers: Option<Vec<Layer>>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Layer {
    RunLength,
    Delta,
    BitPacking,
}

impl Layer {
    fn add_to(self, layers: CascadedLayers) -> CascadedLayers {
        match self {
            Self::RunLength => layers.with_run_length(),
            Self::Delta => layers.with_delta(),
            Self::BitPacking => layers.with_bit_packing(),
        }
    }
}

#[derive(Args)]
pub struct Decompress {
    #[command(flatten)]
    job: Job,
    /// The number of plain bytes
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(..=Codec::MAX_CHUNK_BYTES))]
    size: u64,
}

#[derive(Args)]
struct Job {
    /// The file to read
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The file to write, which a failure leaves as it was
    #[arg(value_name = "OUT")]
    output: PathBuf,
    /// snappy, lz4, deflate, gzip, zstd or cascaded
    #[arg(long, value_parser = parse_name::<Codec>)]
    codec: Codec,
}

impl Compress {
    pub fn run(&self, device: &Device) -> Result<()> {
        let (job, codec, stream) = (&self.job, self.codec()?, device.new_stream()?);
        let plain = job.read(&stream)?;
        let packed = stream.allocate_chunks([codec.compress_bound(plain.sizes()[0])?])?;
        let size = job.size(&stream.compress(codec, &plain, &packed)?.wait()?)?;
        job.write(&stream, &packed, size)
    }

    fn codec(&self) -> Result<Codec> {
        match self.job.codec {
            codec if self.value_type.is_none() && self.layers.is_none() => Ok(codec),
            Codec::Cascaded(_) => {
                let mut options = CascadedOptions::new(self.value_type.unwrap_or_default());
                let join = |layers: &[Layer]| layers.iter().fold(CascadedLayers::NONE, |all, layer| layer.add_to(all));
                options.layers = self.layers.as_deref().map(join);
                Ok(Codec::Cascaded(options))
            }
            codec => Err(invalid(format_args!("{codec} takes no --type or --layers"))),
        }
    }
}

impl Decompress {
    pub fn run(&self, device: &Device) -> Result<()> {
        let (job, stream) = (&self.job, device.new_stream()?);
        let (packed, plain) = (job.read(&stream)?, stream.allocate_chunks([self.size])?);
        let size = job.size(&stream.decompress(job.codec, &packed, &plain)?.wait()?)?;
        if size != self.size {
            return Err(job.error(ErrorKind::CorruptInput, &format!("it holds {size} plain bytes, not {}", self.size)));
        }
        job.write(&stream, &plain, size)
    }
}

impl Job {
    fn read(&self, stream: &Stream) -> Result<Chunks> {
        let mut bytes = Vec::new();
        // The input may be a pipe, whose length only reading tells.
        let read =
            File::open(&self.input).and_then(|file| file.take(Codec::MAX_CHUNK_BYTES + 1).read_to_end(&mut bytes));
        if read.map_err(|cause| files::error(&self.input, &cause))? as u64 > Codec::MAX_CHUNK_BYTES {
            let cause = format!("a chunk has at most {} bytes", Codec::MAX_CHUNK_BYTES);
            return Err(self.error(ErrorKind::InvalidArgument, &cause));
        }
        stream.chunks([stream.buffer_from(&bytes)?])
    }

    fn size(&self, results: &ChunkResults) -> Result<u64> {
        results.statuses()[0].check().map_err(|error| self.error(error.kind(), error.message()))?;
        Ok(results.sizes()[0])
    }

    fn write(&self, stream: &Stream, output: &Chunks, size: u64) -> Result<()> {
        Sink::path(&self.output).write_all(&stream.to_vec(&output.buffers()[0].slice(0..size)?)?)
    }

    fn error(&self, kind: ErrorKind, cause: &str) -> Error {
        Error::new(kind, format_args!("{}: {cause}", self.input.display()))
    }
}
