//! Any bytes as a column chunk, under a valid footer: page headers, and the way to each codec.
//!
//! ```text
//! input := leaf  window  rows (3 bytes)  codec  values (3 bytes)  chunk
//! ```

use std::io::Write;

use bytes::Bytes;
use lz4_flex::frame::{FrameEncoder, FrameInfo};
use parquet::basic::Compression;
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, ParquetMetaData, ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::SchemaDescPtr;
use plinth::{Codec, Stream};

use crate::codec::compress;
use crate::devices::Devices;
use crate::reading::{self, Window};
use crate::samples::{self, LEAVES, varint};

/// What a footer says of a chunk, and which of its rows to read.
pub struct Frame {
    schema: SchemaDescPtr,
    window: Window,
    rows: u32,
}

impl Frame {
    pub fn take(input: &mut &[u8]) -> Option<Self> {
        let leaf = LEAVES[usize::from(*input.split_off_first()?) % LEAVES.len()];
        let window = Window(*input.split_off_first()?);
        Some(Self { schema: samples::schema(leaf).into(), window, rows: take_count(input)? })
    }

    pub fn seed(leaf: usize, window: u8, rows: usize) -> Vec<u8> {
        [&[leaf as u8, window][..], &count_bytes(rows)].concat()
    }

    pub fn read(&self, devices: &Devices, chunk: &[u8], codec: Compression, values: u32) {
        let file = reading::open(self.file(chunk, codec, values.into())).expect("the footer is valid");
        reading::compare(devices, self.window.scan(&file));
    }

    fn file(&self, chunk: &[u8], codec: Compression, values: i64) -> Vec<u8> {
        let leaf = self.schema.column(0);
        let rows = if leaf.max_rep_level() == 0 { values } else { self.rows.into() };
        let column = ColumnChunkMetaData::builder(leaf).set_compression(codec).set_num_values(values);
        let column = column.set_data_page_offset(4).set_total_compressed_size(chunk.len() as i64).build().unwrap();
        let group = RowGroupMetaData::builder(self.schema.clone()).set_num_rows(rows).add_column_metadata(column);
        let summary = FileMetaData::new(1, rows, None, None, self.schema.clone(), None);
        let mut file = [b"PAR1", chunk].concat();
        let footer = ParquetMetaData::new(summary, vec![group.build().unwrap()]);
        ParquetMetaDataWriter::new(&mut file, &footer).finish().unwrap();
        file
    }
}

/// Enough for the pages that the kernels treat as long, and no more, since the simulator is slow.
pub fn take_count(input: &mut &[u8]) -> Option<u32> {
    let count = input.split_off(..3)?;
    Some(u32::from_le_bytes([count[0], count[1], count[2] % 4, 0]))
}

pub fn count_bytes(count: usize) -> [u8; 3] {
    std::array::from_fn(|index| count.to_le_bytes()[index])
}

fn codecs() -> [Compression; 8] {
    use Compression::*;
    [UNCOMPRESSED, SNAPPY, GZIP(<_>::default()), BROTLI(<_>::default()), LZ4, ZSTD(<_>::default()), LZ4_RAW, LZO]
}

pub fn run(devices: &Devices, mut input: &[u8]) -> Option<()> {
    let frame = Frame::take(&mut input)?;
    let codec = codecs()[usize::from(*input.split_off_first()?) % codecs().len()];
    let values = take_count(&mut input)?;
    frame.read(devices, input, codec, values);
    Some(())
}

pub fn seeds(cpu: &Stream) -> Vec<Vec<u8>> {
    const ROWS: usize = 100;
    let seed = |variant: usize| {
        // The parquet crate writes every codec but the last.
        let (leaf, codec) = (variant % LEAVES.len(), variant % (codecs().len() - 1));
        let options = samples::options(variant / 3).set_compression(codecs()[codec]);
        let options = options.set_statistics_enabled("page".parse().unwrap());
        let file =
            samples::file(LEAVES[leaf], ROWS, options.set_write_page_header_statistics(variant.is_multiple_of(4)));
        let reader = SerializedFileReader::new(Bytes::from(file.clone())).unwrap();
        let column = reader.metadata().row_group(0).column(0);
        let (start, len) = column.byte_range();
        let frame = Frame::seed(leaf, [0, 19, 32][variant % 3], ROWS);
        let chunk = &file[start as usize..][..len as usize];
        [&frame[..], &[codec as u8], &count_bytes(column.num_values() as usize), chunk].concat()
    };
    (0..2 * LEAVES.len()).map(seed).chain(rarer_seeds(cpu)).collect()
}

/// What the parquet crate does not write: CRCs, LZ4's own frames, Cascaded, and more pages than a warp has lanes.
fn rarer_seeds(cpu: &Stream) -> [Vec<u8>; 3] {
    let plain: Vec<u8> = (0..60_u32).flat_map(|row| (row / 7).to_le_bytes()).collect();
    let checked = FrameInfo::new().block_checksums(true).content_checksum(true).content_size(Some(plain.len() as u64));
    let mut frame = FrameEncoder::with_frame_info(checked, Vec::new());
    // The first block is too short to shrink, and is stored as it is.
    frame.write_all(&plain[..4]).and_then(|()| frame.flush()).and_then(|()| frame.write_all(&plain[4..])).unwrap();
    let cascaded = compress(cpu, Codec::Cascaded(Default::default()), &plain);
    [
        integer_pages(Compression::LZ4, &frame.finish().unwrap(), plain.len(), 1),
        integer_pages(Compression::LZO, &cascaded, plain.len(), 1),
        integer_pages(Compression::UNCOMPRESSED, &plain[..4], 4, 34),
    ]
}

/// An input with `count` equal pages of the first leaf, whose CRCs are checked.
fn integer_pages(codec: Compression, body: &[u8], plain_bytes: usize, count: usize) -> Vec<u8> {
    const NEXT_I32: u8 = 0x15;
    const NEXT_STRUCT: u8 = 0x1c;
    let fields = |values: [usize; 4]| {
        let zigzag = |value: i32| (value << 1 ^ value >> 31).cast_unsigned() as usize;
        values.map(|value| [vec![NEXT_I32], varint(zigzag(value as i32))].concat()).concat()
    };
    let mut crc = flate2::Crc::new();
    crc.update(body);
    let (sizes, values) = (fields([0, plain_bytes, body.len(), crc.sum() as usize]), plain_bytes / 4);
    let page = [&sizes[..], &[NEXT_STRUCT], &fields([values, 0, 3, 3]), &[0, 0], body].concat();
    let codec = codecs().iter().position(|&known| known == codec).unwrap() as u8;
    [&Frame::seed(0, 64, 0)[..], &[codec], &count_bytes(count * values), &page.repeat(count)].concat()
}
