//! `plinth compress` and `plinth decompress`: a whole file as one raw chunk.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, value_parser};
use plinth::{
    CascadedLayers, CascadedOptions, CascadedType, ChunkResults, ChunkStatus, Chunks, Codec, Device, Error, ErrorKind,
    Result, Stream,
};

use crate::failure::{invalid, parse_name};
use crate::files;

/// How much more room to give a chunk whose plain size is not known.
const USUAL_RATIO: u64 = 4;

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
    /// The number of plain bytes that it must hold
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(..=Codec::MAX_CHUNK_BYTES))]
    size: Option<u64>,
}

#[derive(Args)]
struct Job {
    /// The file to read, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The file to write, which a failure leaves as it was, or - for standard output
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
        let packed = job.read(&stream)?;
        let mut room = self.size.map_or_else(|| self.likely_size(&stream, &packed), Ok)?;
        let (plain, results) = loop {
            let plain = stream.allocate_chunks([room])?;
            let results = stream.decompress(job.codec, &packed, &plain)?.wait()?;
            let may_grow = self.size.is_none() && room < Codec::MAX_CHUNK_BYTES;
            if !(may_grow && results.statuses()[0] == ChunkStatus::OutputTooSmall) {
                break (plain, results);
            }
            room = (USUAL_RATIO * room.max(packed.sizes()[0])).min(Codec::MAX_CHUNK_BYTES);
        };
        match (job.size(&results)?, self.size) {
            (size, Some(wanted)) if size != wanted => {
                Err(job.error(ErrorKind::CorruptInput, &format!("it holds {size} plain bytes, not {wanted}")))
            }
            (size, _) => job.write(&stream, &plain, size),
        }
    }

    /// What the chunk states, if anything. Of several GZIP members, that is only the last one's size.
    fn likely_size(&self, stream: &Stream, packed: &Chunks) -> Result<u64> {
        let guess = (USUAL_RATIO * packed.sizes()[0]).min(Codec::MAX_CHUNK_BYTES);
        if matches!(self.job.codec, Codec::Lz4 | Codec::Deflate) {
            return Ok(guess);
        }
        Ok(self.job.size(&stream.plain_sizes(self.job.codec, packed)?.wait()?).unwrap_or(guess))
    }
}

impl Job {
    fn read(&self, stream: &Stream) -> Result<Chunks> {
        let mut bytes = Vec::new();
        let path = if files::is_dash(&self.input) { Path::new("/dev/stdin") } else { &self.input };
        // The input may be a pipe, whose length only reading tells.
        let read = File::open(path).and_then(|file| file.take(Codec::MAX_CHUNK_BYTES + 1).read_to_end(&mut bytes));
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
        files::sink(&self.output).write_all(&stream.to_vec(&output.buffers()[0].slice(0..size)?)?)
    }

    fn error(&self, kind: ErrorKind, cause: &str) -> Error {
        Error::new(kind, format_args!("{}: {cause}", self.input.display()))
    }
}
