//! Batches of equal chunks, timed on the device, with inputs and results there.

use std::ops::Range;
use std::path::PathBuf;

use plinth::{Buffer, CascadedOptions, CascadedType, ChunkResults, Chunks, Codec, ErrorKind, HostBuffer, Stream};

use super::Session;
use super::common::cpu_stream;
use crate::failure::{Failure, Result, invalid};
use crate::files;

const STANDARD_CODECS: [&str; 4] = ["snappy", "lz4", "deflate", "zstd"];
const CHUNK_SIZES: [u64; 2] = [64 << 10, 1 << 20];
/// Each input, and the codecs that are timed on it.
const INPUTS: [(&str, &[&str]); 5] = [
    ("comment", &STANDARD_CODECS),
    ("extendedprice", &STANDARD_CODECS),
    ("orderkey", &["cascaded"]),
    ("extendedprice", &["cascaded"]),
    ("shipdate", &["cascaded"]),
];

pub(super) fn run(session: &mut Session<'_>) -> Result<()> {
    let (cases, mut rows) = (&session.options.cases, Row::all());
    if let Some(case) = cases.iter().find(|case| !rows.iter().any(|row| row.name().starts_with(*case))) {
        return Err(invalid(format_args!("no row starts with {case:?}")).into());
    }
    rows.retain(|row| session.options.wants(&row.name()));
    for rows in rows.chunk_by(|a, b| a.input == b.input) {
        let input = Input::load(session, rows[0].input)?;
        for row in rows {
            let done = if row.is_compression { input.compress(session, row) } else { input.decompress(session, row) };
            match done {
                Err(Failure::Error(error)) if error.kind() == ErrorKind::Unsupported => {
                    writeln!(session.out, "# {}: {error}", row.name())?;
                }
                done => done?,
            }
        }
    }
    Ok(())
}

struct Row {
    is_compression: bool,
    codec: &'static str,
    input: &'static str,
    chunk_size: u64,
}

impl Row {
    fn all() -> Vec<Self> {
        let mut rows = Vec::new();
        for (input, codecs) in INPUTS {
            for chunk_size in CHUNK_SIZES {
                for &codec in codecs {
                    rows.extend([false, true].map(|is_compression| Self { is_compression, codec, input, chunk_size }));
                }
            }
        }
        rows
    }

    fn name(&self) -> String {
        let direction = if self.is_compression { "compress" } else { "decompress" };
        format!("{direction}/{}/{}/{}K", self.codec, self.input, self.chunk_size >> 10)
    }

    fn codec(&self) -> plinth::Result<Codec> {
        Ok(match self.codec.parse()? {
            Codec::Cascaded(_) if self.input == "shipdate" => {
                Codec::Cascaded(CascadedOptions::new(CascadedType::Int32))
            }
            Codec::Cascaded(_) => Codec::Cascaded(CascadedOptions::new(CascadedType::Int64)),
            codec => codec,
        })
    }
}

/// One column's plain bytes, on the host and on the device.
struct Input {
    stream: Stream,
    folder: PathBuf,
    expected: Vec<u8>,
    plain: Buffer,
    /// Where results are compared. It is kept because fresh pages are slow to fill.
    restored: HostBuffer,
}

impl Input {
    fn load(session: &Session<'_>, name: &str) -> plinth::Result<Self> {
        let (stream, folder) = (session.stream.clone(), session.options.data.join("chunks"));
        let expected = files::read(&folder.join(format!("{name}.raw")))?;
        if expected.is_empty() || CHUNK_SIZES.iter().any(|&size| !(expected.len() as u64).is_multiple_of(size)) {
            return Err(invalid(format_args!("{name}.raw is not a whole number of MiB")));
        }
        let (plain, restored) = (stream.buffer_from(&expected)?, vec![0; expected.len()].into());
        Ok(Self { stream, folder, expected, plain, restored })
    }

    fn compress(&self, session: &mut Session<'_>, row: &Row) -> Result<()> {
        let (stream, codec) = (&self.stream, row.codec()?);
        let (plain, (room, slots)) = (self.cut(stream, &self.plain, row)?, self.room_to_compress(row)?);
        let (pending, time) = session.median(|| stream.time(|| stream.compress(codec, &plain, &slots)))?;
        let results = pending.wait()?.check()?;
        let is_right = || Ok(self.cpu_restores(row, &room, &stream.trim(&slots, results.sizes())?)?);
        session.report_size(&row.name(), time, self.plain.len(), results.sizes().iter().sum(), is_right)
    }

    fn decompress(&self, session: &mut Session<'_>, row: &Row) -> Result<()> {
        let (stream, codec, len) = (&self.stream, row.codec()?, self.plain.len());
        let packed =
            if STANDARD_CODECS.contains(&row.codec) { self.library_chunks(row)? } else { self.own_chunks(row)? };
        // The pool may hand back the right bytes from an earlier row, so start with wrong ones.
        let output = stream.allocate(len)?;
        stream.copy(&self.plain.slice(1..len)?, &output.slice(0..len - 1)?)?;
        let plain = self.cut(stream, &output, row)?;
        let (pending, time) = session.median(|| stream.time(|| stream.decompress(codec, &packed, &plain)))?;
        let results = pending.wait()?.check()?;
        let is_right =
            || Ok(stream.download(&output, &self.restored).and_then(|()| self.is_restored(row, &results))?);
        session.report(&row.name(), time, len, is_right)
    }

    /// A buffer as long as the plain bytes, as the row's chunks.
    fn cut(&self, stream: &Stream, buffer: &Buffer, row: &Row) -> plinth::Result<Chunks> {
        stream.chunks_of(buffer, slots(self.plain.len() / row.chunk_size, row.chunk_size))
    }

    fn room_to_compress(&self, row: &Row) -> plinth::Result<(Buffer, Chunks)> {
        let count = self.plain.len() / row.chunk_size;
        let size = row.codec()?.compress_bound(row.chunk_size)?.next_multiple_of(16);
        let room = self.stream.allocate(count * size)?;
        let chunks = self.stream.chunks_of(&room, slots(count, size))?;
        Ok((room, chunks))
    }

    fn own_chunks(&self, row: &Row) -> plinth::Result<Chunks> {
        let (plain, (_, slots)) = (self.cut(&self.stream, &self.plain, row)?, self.room_to_compress(row)?);
        let results = self.stream.compress(row.codec()?, &plain, &slots)?.wait()?.check()?;
        self.stream.trim(&slots, results.sizes())
    }

    /// What the CPU libraries wrote, left at the alignment that the file gives it.
    fn library_chunks(&self, row: &Row) -> plinth::Result<Chunks> {
        let file = files::read(&self.folder.join(format!("{}.{}.{}", row.input, row.chunk_size, row.codec)))?;
        self.stream.chunks_of(&self.stream.buffer_from(&file)?, records(&file))
    }

    /// Whether the CPU back end reads the plain bytes from `packed`, which lie in `room`.
    fn cpu_restores(&self, row: &Row, room: &Buffer, packed: &Chunks) -> plinth::Result<bool> {
        let cpu = cpu_stream()?;
        // SAFETY: the clone keeps the bytes valid, and nothing else uses them while the CPU's stream does.
        let on_cpu = |host: &HostBuffer| unsafe { cpu.wrap(host.address(), host.len(), host.clone()) };
        let place = |chunk: &Buffer| chunk.address() - room.address()..chunk.address() - room.address() + chunk.len();
        let packed = cpu.chunks_of(&on_cpu(&self.stream.to_vec(room)?.into())?, packed.buffers().iter().map(place))?;
        let plain = self.cut(&cpu, &on_cpu(&self.restored)?, row)?;
        self.is_restored(row, &cpu.decompress(row.codec()?, &packed, &plain)?.wait()?)
    }

    fn is_restored(&self, row: &Row, results: &ChunkResults) -> plinth::Result<bool> {
        Ok(results.sizes().iter().all(|&size| size == row.chunk_size) && *self.restored.bytes()? == *self.expected)
    }
}

fn slots(count: u64, size: u64) -> impl Iterator<Item = Range<u64>> {
    (0..count).map(move |index| index * size..(index + 1) * size)
}

/// The file is a run of records: a little-endian length of 8 bytes, then that many bytes.
fn records(file: &[u8]) -> impl Iterator<Item = Range<u64>> {
    let mut end = 0_u64;
    std::iter::from_fn(move || {
        let len = u64::from_le_bytes(*file.get(end as usize..)?.first_chunk()?);
        let start = end + 8;
        end = start.saturating_add(len);
        Some(start..end)
    })
}
