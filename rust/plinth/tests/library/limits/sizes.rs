//! Small files that claim, or really expand to, more than memory holds.

use parquet::basic::{CompressionCodec, Encoding, Repetition, Type as Physical};
use plinth::{Device, ErrorKind, ParquetFile, RangeRequest, Result, Source, Stream};

use super::{alone, cap_memory, seconds_used};
use crate::handmade::*;
use crate::levels::repeated_run;
use crate::support::*;

const MIB: usize = 1 << 20;

fn long_footer() -> Result<ParquetFile> {
    let tail = |requests: &[RangeRequest]| {
        requests[0].buffer().bytes_mut()?.copy_from_slice(b"\x01\x00\x00\x20PAR1");
        Ok(())
    };
    ParquetFile::open(Source::custom("store", 1 << 30, tail))
}

/// Column chunks of one byte each.
fn empty_chunks() -> Vec<u8> {
    let chunks = (9, [vec![0xfc], varint(8 * MIB as u64), vec![0; 8 * MIB]].concat());
    framed(&[], record([(4, list(&[record([(1, chunks)])]))]))
}

fn only_schema(groups: &[(&str, usize)], leaves: usize) -> Vec<u8> {
    let group = |&(name, children): &(&str, usize)| record([(4, text(name)), (5, int(children as i64))]);
    let leaves = vec![record([(1, int(1)), (4, text("x"))]); leaves];
    framed(&[], record([(2, list(&[groups.iter().map(group).collect(), leaves].concat()))]))
}

fn large_page() -> Vec<u8> {
    let page = OnePage::new(Physical::INT32, Encoding::PLAIN, 1, vec![0; MIB / 8]);
    OnePage { codec: CompressionCodec::ZSTD, plain_bytes: 2047 * MIB + 1, ..page }.file()
}

fn overstated_page() -> Vec<u8> {
    let page = OnePage::new(Physical::INT32, Encoding::PLAIN, 1, vec![0; 100]);
    OnePage { codec: CompressionCodec::SNAPPY, plain_bytes: 1024 * MIB, ..page }.file()
}

/// One row, which is a list of all the page's values.
fn one_list(page: OnePage, dictionary: &[u8]) -> Vec<u8> {
    let prefixed = |runs: Vec<u8>| [(runs.len() as u32).to_le_bytes().to_vec(), runs].concat();
    let repetitions = prefixed([repeated_run(1, 0), repeated_run(page.rows - 1, 1)].concat());
    let body = [repetitions, prefixed(repeated_run(page.rows, 1)), page.body].concat();
    OnePage::new(page.physical, page.encoding, page.rows, body).file_after(dictionary, Repetition::REPEATED, 1)
}

/// A dictionary of one string of a MiB, and a page that has it `count` times.
fn repeats(count: usize) -> (OnePage, Vec<u8>) {
    let entry = [(MIB as u32).to_le_bytes().to_vec(), vec![b'a'; MIB]].concat();
    let size = int(entry.len() as i64);
    let header = record([(1, int(2)), (2, size.clone()), (3, size), (7, record([(1, int(1)), (2, int(0))]))]);
    let indices = [vec![1], repeated_run(count, 0)].concat();
    (OnePage::new(Physical::BYTE_ARRAY, Encoding::RLE_DICTIONARY, count, indices), [header.1, entry].concat())
}

fn list_of_repeats(count: usize) -> Vec<u8> {
    let (page, dictionary) = repeats(count);
    one_list(page, &dictionary)
}

/// Each string is the one before and a byte more, so they come to 8 GiB.
fn list_of_prefixes() -> Vec<u8> {
    const COUNT: u64 = 1 << 17;
    let steps = |first, step| [varint(COUNT), varint(1), varint(COUNT), zigzag(first), zigzag(step), vec![0]].concat();
    let body = [steps(0, 1), steps(1, 0), vec![b'a'; COUNT as usize]].concat();
    one_list(OnePage::new(Physical::BYTE_ARRAY, Encoding::DELTA_BYTE_ARRAY, COUNT as usize, body), &[])
}

#[track_caller]
fn assert_refuses<T>(expected: &str, call: impl FnOnce() -> Result<T>) {
    let start = seconds_used();
    let error = call().err().unwrap_or_else(|| panic!("it should fail with {expected:?}")).to_string();
    let (kind, cause) = expected.split_once(": ").unwrap();
    assert!(error.starts_with(kind) && error.ends_with(cause), "{error}");
    assert!(seconds_used() - start < 1.0, "{error} took {} s", seconds_used() - start);
}

fn assert_refuses_file(streams: &[Stream], file: &[u8], expected: &str) {
    for stream in streams {
        assert_refuses(expected, || read(stream, &whole(&host_file(file)?)));
        assert_eq!(live_bytes(stream), 0);
    }
}

#[test]
fn input_past_a_limit_is_refused_within_a_second_and_256_mib() {
    alone("limits::sizes::input_past_a_limit_is_refused_within_a_second_and_256_mib", || {
        let streams: Vec<_> = streams().collect();
        // Threads start and kernels load on the first read, which is not what is measured.
        let small = whole(&host_file(&list_of_repeats(2)).unwrap());
        streams.iter().for_each(|stream| assert_eq!(read(stream, &small).unwrap().num_rows(), 1));
        cap_memory(256 << 20);

        const ROW: &str = "unsupported: past the limit of 4096 MiB on what a row expands to";
        assert_refuses("unsupported: 536870913 bytes are past the limit of 512 MiB on a footer", long_footer);
        let long_name = "n".repeat(MIB);
        for (file, expected) in [
            (empty_chunks(), "unsupported: past the limit of 144 MiB on what metadata of this size expands to"),
            (only_schema(&[("g", 1); 101], 1), "unsupported: the schema nests more than 100 deep"),
            (
                only_schema(&[("root", 1), (&long_name, 10_000)], 10_000),
                "unsupported: past the limit of 256 MiB on the paths of a schema's columns",
            ),
            (large_page(), "unsupported: page 0: 2146435073 bytes are past the limit of 2047 MiB on a page"),
            (overstated_page(), "corrupt input: 100 bytes of snappy cannot make a page of 1073741824"),
            (list_of_repeats(i32::MAX as usize), ROW),
        ] {
            assert_refuses_file(&streams, &file, expected);
        }
        // A GPU measures these before it allocates, and reads them if it has the memory.
        for file in [list_of_repeats(4097), list_of_prefixes()] {
            assert_refuses_file(&streams[..1], &file, ROW);
        }
    });
}

#[test]
fn a_terabyte_of_text_in_one_page_is_read_in_batches_that_fit() {
    alone("limits::sizes::a_terabyte_of_text_in_one_page_is_read_in_batches_that_fit", || {
        let cpu = streams_with(Device::builder().memory_limit(64 << 20)).next().unwrap();
        let (page, dictionary) = repeats(MIB);
        let file = host_file(&page.file_after(&dictionary, Repetition::REQUIRED, MIB)).unwrap();
        cap_memory(512 << 20);
        let mut reader = cpu.read(&whole(&file));
        for _ in 0..3 {
            let batch = reader.next_batch().unwrap().unwrap();
            assert!(batch.rows() > 1 && batch.columns()[0].values().unwrap().len() == batch.rows() << 20);
        }
        let too_long = whole(&host_file(&list_of_repeats(1000)).unwrap());
        assert_eq!(kind_of(read(&cpu, &too_long)), ErrorKind::OutOfMemory);
    });
}
