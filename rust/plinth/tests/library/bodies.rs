//! Pages' CRCs, and the codecs that only pages have: legacy LZ4, Brotli, and Cascaded under the id of LZO.

use std::io::Write;

use arrow_array::Int32Array;
use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use lz4_flex::frame::{BlockMode, BlockSize, FrameEncoder, FrameInfo};
use parquet::basic::{Compression, CompressionCodec, Encoding, Type as Physical};
use plinth::{Codec, ErrorKind, Result, Scan, Split, Stream};
use rand::prelude::*;

use crate::files::{one_column, random_options, small_table, snappy, write};
use crate::handmade::OnePage;
use crate::support::*;

/// Integers of which the middle third do not compress.
fn plain(rows: usize) -> Vec<u8> {
    let rng = &mut StdRng::seed_from_u64(0);
    let value = |row: usize| if 3 * row / rows == 1 { rng.random() } else { (row % 500) as i32 };
    (0..rows).map(value).flat_map(i32::to_le_bytes).collect()
}

fn page(plain: &[u8], codec: CompressionCodec, body: Vec<u8>) -> OnePage {
    OnePage { codec, plain_bytes: plain.len(), ..OnePage::new(Physical::INT32, Encoding::PLAIN, plain.len() / 4, body) }
}

fn read_page(stream: &Stream, page: &OnePage, check_crcs: bool) -> Result<Vec<u8>> {
    let scan = Scan::builder().add(&host_file(&page.file())?, Split::All).check_crcs(check_crcs).build()?;
    Ok(read(stream, &scan)?.column(0).as_primitive::<Int32Type>().values().inner().to_vec())
}

/// Groups of 3,000 bytes, in blocks of 1,024.
fn hadoop(plain: &[u8]) -> Vec<u8> {
    let sized = |size: usize, bytes: Vec<u8>| [(size as u32).to_be_bytes().to_vec(), bytes].concat();
    let blocks = |group: &[u8]| group.chunks(1024).map(lz4_flex::compress).flat_map(|b| sized(b.len(), b)).collect();
    plain.chunks(3000).flat_map(|group| sized(group.len(), blocks(group))).collect()
}

fn frame(plain: &[u8], options: FrameInfo) -> Vec<u8> {
    let mut encoder = FrameEncoder::with_frame_info(options.block_size(BlockSize::Max64KB), Vec::new());
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn legacy_lz4_is_read_in_every_framing() {
    let (small, large) = (plain(2000), plain(50_000));
    let checked = FrameInfo::new().content_size(Some(small.len() as u64)).block_checksums(true).content_checksum(true);
    for (framing, plain, body) in [
        ("none", &small, lz4_flex::compress(&small)),
        ("Hadoop", &small, hadoop(&small)),
        ("checked frame", &small, frame(&small, checked)),
        ("linked frame", &large, frame(&large, FrameInfo::new().block_mode(BlockMode::Linked))),
    ] {
        for stream in streams() {
            let read = |body: &[u8]| read_page(&stream, &page(plain, CompressionCodec::LZ4, body.to_vec()), false);
            assert!(read(&body).unwrap() == *plain, "{framing}");
            assert_eq!(kind_of(read(&body[..body.len() - 20])), ErrorKind::CorruptInput, "{framing}");
        }
    }
}

#[test]
fn a_frame_of_lz4_is_held_to_its_checksums() {
    let plain = plain(2001);
    for options in [FrameInfo::new().block_checksums(true), FrameInfo::new().content_checksum(true)] {
        let sound = frame(&plain, options);
        // The header's check, and a literal among the random integers.
        for place in [6, sound.len() / 2] {
            let mut damaged = sound.clone();
            damaged[place] ^= 1;
            for stream in streams() {
                let read = |body: &[u8]| read_page(&stream, &page(&plain, CompressionCodec::LZ4, body.to_vec()), false);
                assert!(read(&sound).unwrap() == plain);
                assert_eq!(kind_of(read(&damaged)), ErrorKind::CorruptInput, "byte {place}");
            }
        }
    }
}

#[test]
fn a_dictionary_of_nothing_reads_in_hadoops_framing() {
    let table = one_column(Int32Array::new_null(5));
    let file = host_file(&write(&table, snappy().set_compression(Compression::LZ4))).unwrap();
    streams().for_each(|stream| assert_same(&read(&stream, &whole(&file)).unwrap(), &table, "nulls"));
}

#[test]
fn brotli_and_legacy_lz4_are_read_beside_other_codecs() {
    let table = small_table(1000);
    for seed in 0..6 {
        let codec = if seed % 2 == 0 { Compression::BROTLI(Default::default()) } else { Compression::LZ4 };
        let options = random_options(&mut StdRng::seed_from_u64(seed)).set_compression(codec);
        let file = host_file(&write(&table, options.set_write_batch_size(300))).unwrap();
        streams().for_each(|stream| assert_same(&read(&stream, &whole(&file)).unwrap(), &table, &format!("{seed}")));
    }
    let nonsense = page(&plain(30), CompressionCodec::BROTLI, vec![0x55; 40]);
    streams().for_each(|stream| assert_eq!(kind_of(read_page(&stream, &nonsense, false)), ErrorKind::CorruptInput));
}

#[test]
fn the_magic_tells_cascaded_from_lzo() {
    let (plain, codec, cpu) = (plain(5000), Codec::Cascaded(Default::default()), cpu());
    let room = cpu.allocate(codec.compress_bound(plain.len() as u64).unwrap()).unwrap();
    let [from, to] = [cpu.buffer_from(&plain).unwrap(), room.clone()].map(|buffer| cpu.chunks([buffer]).unwrap());
    let size = cpu.compress(codec, &from, &to).unwrap().wait().unwrap().sizes()[0];
    let body = cpu.to_vec(&room.slice(0..size).unwrap()).unwrap();
    for stream in streams() {
        let read = |body: &[u8]| read_page(&stream, &page(&plain, CompressionCodec::LZO, body.to_vec()), false);
        assert!(read(&body).unwrap() == plain);
        assert_eq!(kind_of(read(&body[..body.len() - 1])), ErrorKind::CorruptInput);
        assert!(read(&body[..20]).unwrap_err().message().ends_with("20 bytes of cascaded cannot make a page of 20000"));
        let lzo = read(&body[1..]).unwrap_err();
        assert!(lzo.kind() == ErrorKind::Unsupported && lzo.message().contains("LZO"), "{lzo}");
    }
}

#[test]
fn crcs_are_checked_unless_the_scan_says_otherwise() {
    for rows in [1, 4, 5, 1023, 5000] {
        let (plain, mut crc) = (plain(rows), flate2::Crc::new());
        let body = lz4_flex::compress(&plain);
        crc.update(&body);
        let with = |crc| OnePage { crc, ..page(&plain, CompressionCodec::LZ4_RAW, body.clone()) };
        for stream in streams() {
            for (stated, is_checked) in [(Some(crc.sum()), true), (None, true), (Some(!crc.sum()), false)] {
                assert!(read_page(&stream, &with(stated), is_checked).unwrap() == plain);
            }
            let damaged = host_file(&with(Some(crc.sum() ^ 1 << 31)).file()).unwrap();
            let error = read(&stream, &whole(&damaged)).unwrap_err().to_string();
            assert_eq!(
                error,
                "corrupt input: test.parquet: column \"x\", row group 0, page 0: the page's CRC is wrong"
            );
        }
    }
}
