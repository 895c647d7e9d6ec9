//! Reading under limits on memory, from the caller's own source, and until cancelled.

use std::sync::{Arc, Barrier, Mutex};
use std::thread;

use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, ListArray, RecordBatch, StringArray};
use arrow_select::concat::concat_batches;
use parquet::file::properties::{EnabledStatistics, WriterPropertiesBuilder};
use plinth::{Device, Error, ErrorKind, Scan, Split, Stream};

use crate::files::{small_table, snappy, write};
use crate::support::*;

/// Pages of 500 rows, with or without an offset index and the sizes of strings.
fn paged(has_index: bool) -> WriterPropertiesBuilder {
    let statistics = if has_index { EnabledStatistics::Page } else { EnabledStatistics::None };
    let options = snappy().set_write_batch_size(500).set_data_page_row_count_limit(500);
    options.set_statistics_enabled(statistics).set_offset_index_disabled(!has_index)
}

/// The sizes of a scan's batches, and the bytes read for them.
fn sizes(stream: &Stream, scan: &Scan) -> (Vec<u64>, u64) {
    let mut reader = stream.read(scan);
    let sizes = batches_of(&mut reader).map(|batch| batch.bytes()).collect();
    (sizes, reader.metrics().bytes_read)
}

#[test]
fn batches_keep_under_their_limit_when_a_dictionary_hides_their_size() {
    let strings: StringArray = (0..1000).map(|row| Some(["p", "q", "r"][row % 3].repeat(1000))).collect();
    let table = RecordBatch::try_from_iter([("text", Arc::new(strings) as ArrayRef)]).unwrap();
    let file = host_file(&write(&table, paged(false))).unwrap();
    let scan = Scan::builder().add(&file, Split::All).batch_bytes(200_000).build().unwrap();
    for stream in streams() {
        let (sizes, _) = sizes(&stream, &scan);
        assert!(sizes.iter().all(|&bytes| bytes <= 200_000) && sizes.len() <= 7, "{sizes:?}");
        assert_same(&read(&stream, &scan).unwrap(), &table, "text");
    }
}

#[test]
fn a_row_group_larger_than_the_working_memory_is_read_page_by_page() {
    const LIMIT: u64 = 100_000;
    let table = small_table(20_000);
    for has_index in [true, false] {
        let bytes = write(&table, paged(has_index).set_dictionary_enabled(false));
        assert!(bytes.len() as u64 > LIMIT);
        for file in [host_file(&bytes).unwrap(), custom_file(bytes.clone(), |_| Ok(()))] {
            let scan = Scan::builder().add(&file, Split::All).working_bytes(LIMIT).build().unwrap();
            for stream in streams() {
                let (sizes, bytes_read) = sizes(&stream, &scan);
                assert!(stream.device().memory_use().peak_bytes <= LIMIT);
                assert!(sizes.len() < 60 && bytes_read < 3 * bytes.len() as u64, "{sizes:?}, {bytes_read} bytes");
                assert_same(&read(&stream, &scan).unwrap(), &table, file.name());
            }
        }
    }
}

#[test]
fn lists_with_no_offset_index_keep_within_the_working_memory_too() {
    const LIMIT: u64 = 150_000;
    let list = |row: i64| (row % 9 != 0).then(|| (0..row % 11).map(move |item| Some(row * 7919 + item)));
    let lists = ListArray::from_iter_primitive::<Int64Type, _, _>((0..12_000).map(list));
    let table = RecordBatch::try_from_iter([("list", Arc::new(lists) as ArrayRef)]).unwrap();
    let bytes = write(&table, paged(false).set_dictionary_enabled(false));
    assert!(bytes.len() as u64 > LIMIT);
    let scan = Scan::builder().add(&host_file(&bytes).unwrap(), Split::All).working_bytes(LIMIT).build().unwrap();
    for stream in streams() {
        assert_same(
            &read(&stream, &scan).unwrap(),
            &read(&cpu(), &whole(&host_file(&bytes).unwrap())).unwrap(),
            "lists",
        );
        assert!(stream.device().memory_use().peak_bytes <= LIMIT);
    }
}

#[test]
fn too_little_memory_for_one_page_is_an_error() {
    let file = host_file(&write(&small_table(5000), snappy())).unwrap();
    let scan = Scan::builder().add(&file, Split::All).working_bytes(1000).build().unwrap();
    let Some(stream) = gpu() else { return };
    assert_eq!(kind_of(stream.read(&scan).next_batch()), ErrorKind::OutOfMemory);
    assert_eq!(live_bytes(&stream), 0);
}

#[test]
fn bytes_that_are_read_ahead_are_read_once_and_freed_with_the_reader() {
    let table = small_table(8000);
    let file = host_file(&write(&table, paged(true).set_max_row_group_row_count(Some(1000)))).unwrap();
    let scan = Scan::builder().add(&file, Split::All).batch_bytes(80_000).build().unwrap();
    let Some(stream) = gpu() else { return };
    let (sizes, bytes_read) = sizes(&stream, &scan);
    assert!(sizes.len() > 2);
    assert_eq!(bytes_read, file.row_groups().iter().map(|group| group.compressed_bytes).sum::<u64>());
    assert_same(&read(&stream, &scan).unwrap(), &table, "all");

    let mut reader = stream.read(&scan);
    reader.next_batch().unwrap();
    assert!(live_bytes(&stream) > 0);
    drop(reader);
    assert_eq!(live_bytes(&stream), 0);
}

/// The limit is too small for four whole reads at once, and there is one pinned block for all.
#[test]
fn sixteen_readers_under_one_tight_limit_all_finish() {
    const LIMIT: u64 = 300_000;
    let file = host_file(&write(&small_table(4000), paged(true))).unwrap();
    let all = || Scan::builder().add(&file, Split::All);
    let scans = [all(), all().filter("number > 9".parse().unwrap())].map(|scan| scan.build().unwrap());
    let tables = scans.each_ref().map(|scan| read(&cpu(), scan).unwrap());
    for stream in streams_with(Device::builder().memory_limit(LIMIT).pinned_limit(64 << 10)) {
        let start = Barrier::new(16);
        let read_all = |scan: &Scan, wanted: &RecordBatch| {
            let own = stream.device().new_stream().unwrap();
            let mut reader = own.read(scan);
            start.wait();
            let found: Vec<_> = batches_of(&mut reader).map(|batch| to_host(&own, &batch).unwrap()).collect();
            assert_same(&concat_batches(&wanted.schema(), &found).unwrap(), wanted, "a reader");
        };
        thread::scope(|threads| {
            for (scan, wanted) in scans.iter().zip(&tables).cycle().take(16) {
                threads.spawn(|| read_all(scan, wanted));
            }
        });
        assert_eq!(live_bytes(&stream), 0);
    }
    for stream in streams() {
        read(&stream, &scans[0]).unwrap();
        assert!(4 * stream.device().memory_use().peak_bytes > LIMIT);
    }
}

#[test]
fn a_callers_source_fills_pinned_memory_on_the_callers_thread_and_its_errors_come_back() {
    let table = small_table(20_000);
    for stream in streams_with(Device::builder().pinned_limit(128 << 10)) {
        let (caller, seen) = (thread::current().id(), Arc::new(Mutex::new((false, Vec::new()))));
        let state = seen.clone();
        let file = custom_file(write(&table, paged(true).set_dictionary_enabled(false)), move |requests| {
            assert_eq!(thread::current().id(), caller);
            let (is_down, pinned) = &mut *state.lock().unwrap();
            pinned.extend(requests.iter().map(|request| request.buffer().is_pinned()));
            if *is_down { Err(Error::new(ErrorKind::Io, "the store is down")) } else { Ok(()) }
        });
        *seen.lock().unwrap() = (true, Vec::new());
        let error = read(&stream, &whole(&file)).unwrap_err();
        assert_eq!((error.to_string().as_str(), live_bytes(&stream)), ("I/O error: store: the store is down", 0));

        seen.lock().unwrap().0 = false;
        assert_same(&read(&stream, &whole(&file)).unwrap(), &table, "store");
        assert!(seen.lock().unwrap().1.iter().all(|&is_pinned| is_pinned == stream.device().is_gpu()));
    }
}

#[test]
fn a_read_cancelled_in_mid_call_frees_everything_and_stays_cancelled() {
    let bytes = write(&small_table(20_000), paged(true).set_dictionary_enabled(false));
    for stream in streams_with(Device::builder().pinned_limit(64 << 10)) {
        let canceller = Arc::new(Mutex::new(None::<plinth::Canceller>));
        let to_cancel = canceller.clone();
        let file = custom_file(bytes.clone(), move |_| {
            to_cancel.lock().unwrap().iter().for_each(plinth::Canceller::cancel);
            Ok(())
        });
        let mut reader = stream.read(&whole(&file));
        *canceller.lock().unwrap() = Some(reader.canceller());
        assert_eq!([kind_of(reader.next_batch()), kind_of(reader.next_batch())], [ErrorKind::Cancelled; 2]);
        assert_eq!(live_bytes(&stream), 0);
    }
}
