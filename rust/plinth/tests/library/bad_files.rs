//! Reading files that are not whole, and reading without enough memory.

use parquet::basic::Compression;
use plinth::{Device, ErrorKind, ParquetFile, Source};
use rand::prelude::*;

use crate::files::{random_options, small_table, snappy, write};
use crate::support::*;

#[test]
fn damaged_pages_give_rows_or_an_error_that_names_the_file() {
    let seeds = thinned(0..300);
    let table = small_table(400);
    for stream in streams() {
        let mut refusals = 0;
        for &seed in &seeds {
            let rng = &mut StdRng::seed_from_u64(seed);
            let mut bytes = write(&table, random_options(rng));
            let last = host_file(&bytes).unwrap().row_groups().last().unwrap().clone();
            for _ in 0..rng.random_range(1..4) {
                let damage = [0, 0x7f, 0x80, 0xff, rng.random()];
                bytes[rng.random_range(4..last.start + last.compressed_bytes) as usize] = *damage.choose(rng).unwrap();
            }
            match stream.read(&whole(&host_file(&bytes).unwrap())).next_batch() {
                Ok(batch) => assert_eq!(batch.unwrap().rows(), 400),
                Err(error) => {
                    assert!(
                        matches!(error.kind(), ErrorKind::CorruptInput | ErrorKind::Unsupported),
                        "{seed}: {error}"
                    );
                    assert!(error.message().starts_with("test.parquet: column"), "{seed}: {error}");
                    refusals += 1;
                }
            }
            assert_eq!(live_bytes(&stream), 0);
        }
        assert!(refusals > seeds.len() / 6, "only {refusals} were refused");
    }
}

#[test]
fn a_gpu_names_the_page_and_the_cause() {
    let Some(stream) = gpu() else { return };
    let table = small_table(400).project(&[1]).unwrap();
    for (codec, cause) in
        [(Compression::SNAPPY, "the compressed data is damaged"), (Compression::UNCOMPRESSED, "the values end early")]
    {
        let options = snappy().set_compression(codec).set_dictionary_enabled(false);
        let mut bytes = write(&table, options.set_write_batch_size(200).set_data_page_row_count_limit(200));
        let group = host_file(&bytes).unwrap().row_groups()[0].clone();
        let end = (group.start + group.compressed_bytes) as usize;
        bytes[end - 200..end].fill(0xff);
        let error = read(&stream, &whole(&host_file(&bytes).unwrap())).unwrap_err();
        let place = "test.parquet: column \"string\", row group 0, page 1";
        assert_eq!(error.to_string(), format!("corrupt input: {place}: {cause}"));
    }
}

#[test]
fn a_file_that_shrinks_while_open_is_an_error_and_reads_once_it_is_back() {
    let table = small_table(400);
    let (bytes, path) = (write(&table, snappy()), tempfile::NamedTempFile::new().unwrap());
    for stream in streams() {
        std::fs::write(&path, &bytes).unwrap();
        let mut reader = stream.read(&whole(&ParquetFile::open(Source::path(&path).unwrap()).unwrap()));
        path.as_file().set_len(100).unwrap();
        let error = reader.next_batch().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Io);
        assert!(error.message().contains(path.path().to_str().unwrap()) && error.message().contains("truncated"));
        assert_eq!(live_bytes(&stream), 0);
        std::fs::write(&path, &bytes).unwrap();
        assert_eq!(reader.next_batch().unwrap().unwrap().rows(), 400);
    }
}

#[test]
fn a_read_that_runs_out_of_memory_at_any_point_leaks_nothing_and_can_be_tried_again() {
    const LIMIT: u64 = 1 << 20;
    let scan = whole(&host_file(&write(&small_table(600), snappy())).unwrap());
    for stream in streams_with(Device::builder().memory_limit(LIMIT)) {
        let mut reader = stream.read(&scan);
        let attempt = |room: u64| {
            let _ballast = stream.allocate(LIMIT - room).unwrap();
            let batch = reader.next_batch().inspect_err(|_| assert_eq!(live_bytes(&stream), LIMIT - room));
            batch.inspect_err(|error| assert_eq!(error.kind(), ErrorKind::OutOfMemory)).ok()
        };
        let (failures, batch) =
            (0..LIMIT).step_by(400).map(attempt).enumerate().find(|(_, batch)| batch.is_some()).unwrap();
        assert!(failures > if stream.device().is_gpu() { 10 } else { 0 });
        let rest = batches_of(&mut reader);
        assert_eq!(batch.flatten().into_iter().chain(rest).map(|batch| batch.rows()).sum::<u64>(), 600);
    }
}
