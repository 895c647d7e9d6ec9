//! Sinks that fail, cancelled writes, bad batches and memory that runs out.

use std::panic::{self, AssertUnwindSafe};
use std::thread;

use arrow_buffer::i256;
use plinth::{Device, Encoding, ErrorKind, Field};

use super::*;

/// A sink that asks a function whether to take each piece. Its end is a piece of no bytes.
struct Asking<Ask>(Ask);

impl<Ask: FnMut(&[u8]) -> io::Result<()>> Write for Asking<Ask> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0(&[])
    }
}

fn raw(row_group_rows: u64) -> WriteOptions {
    WriteOptions::default().codec(None).encoding(Encoding::Plain).row_group_rows(row_group_rows)
}

#[test]
fn a_sink_may_fail_at_any_call_and_all_is_freed() {
    for stream in streams() {
        let (batch, caller) = (int64s(&stream, 0..250), thread::current().id());
        let before = live_bytes(&stream);
        let fails = |&failing: &usize| {
            let (mut calls, held) = (0.., Arc::new(()));
            let holder = held.clone();
            let sink = Asking(move |_: &[u8]| {
                assert_eq!((thread::current().id(), Arc::strong_count(&holder)), (caller, 2));
                if calls.next() == Some(failing) { Err(io::Error::other("no room")) } else { Ok(()) }
            });
            let mut writer = stream.write(Sink::custom("out", sink), batch.schema(), &raw(100));
            let mut finish = || {
                writer
                    .as_mut()
                    .map_err(|error| error.clone())
                    .and_then(|to| to.write(&batch).and_then(|()| to.commit()))
            };
            let Err(error) = finish() else { return false };
            assert_eq!([error.to_string(), finish().unwrap_err().to_string()], ["I/O error: out: no room"; 2]);
            assert_eq!((live_bytes(&stream), Arc::strong_count(&held)), (before, 1));
            true
        };
        // The magic, three row groups, the footer and the flush.
        assert_eq!((0..).take_while(fails).count(), 6);
    }
}

#[test]
fn a_sink_that_panics_aborts_the_file() {
    let (stream, mut calls) = (cpu(), 0..);
    let sink = Asking(move |_: &[u8]| if calls.next() == Some(2) { panic!("on purpose") } else { Ok(()) });
    let batch = int64s(&stream, 0..500);
    let mut writer = stream.write(Sink::custom("out", sink), batch.schema(), &raw(100)).unwrap();
    assert!(panic::catch_unwind(AssertUnwindSafe(|| writer.write(&batch))).is_err());
    assert_eq!((live_bytes(&stream), kind_of(writer.commit())), (4000, ErrorKind::Internal));
}

#[test]
fn a_cancel_ends_the_call_in_progress() {
    for stream in streams() {
        let (batch, canceller) = (int64s(&stream, 0..2000), Arc::new(Mutex::new(None::<plinth::Canceller>)));
        let (before, shared) = (live_bytes(&stream), canceller.clone());
        let sink = Asking(move |_: &[u8]| {
            shared.lock().iter().for_each(|canceller| canceller.cancel());
            Ok(())
        });
        let mut writer = stream.write(Sink::custom("out", sink), batch.schema(), &raw(100)).unwrap();
        *canceller.lock() = Some(writer.canceller());
        assert_eq!(kind_of(writer.write(&batch)), ErrorKind::Cancelled);
        assert_eq!((live_bytes(&stream), kind_of(writer.commit())), (before, ErrorKind::Cancelled));
    }
}

#[test]
fn a_batch_of_another_shape_is_refused_and_changes_nothing() {
    for stream in streams() {
        let (batch, memory) = (int64s(&stream, 0..5), Memory::default());
        let mut writer = memory.writer(&stream, batch.schema(), &raw(100)).unwrap();
        writer.write(&batch).unwrap();
        let dates = one_column(&stream, Arc::new(arrow_array::Date32Array::from(vec![1])));
        let message = "invalid argument: memory: column \"x\": the batch has date, and the file has int64";
        assert_eq!(writer.write(&dates).unwrap_err().to_string(), message);
        assert_eq!(kind_of(writer.write(&load(&stream, ORDERS))), ErrorKind::InvalidArgument);
        if stream.device().is_gpu() {
            assert_eq!(kind_of(writer.write(&int64s(&cpu(), 0..5))), ErrorKind::InvalidArgument);
        }
        writer.commit().unwrap();
        assert_eq!(file_contents(&memory.bytes()), contents(&stream, &batch));
        assert_eq!(writer.write(&batch).unwrap_err().message(), "memory: the file is already committed");
    }
}

#[test]
fn columns_may_be_renamed_but_not_as_each_other() {
    for stream in streams() {
        let values = int64s(&stream, 0..5).columns()[0].clone();
        let flat = |names: [&str; 2]| Batch::from_columns(names.map(|name| (name, values.clone()))).unwrap();
        let nested = |names: [&str; 2]| {
            let records = Column::structs(5, names.map(|name| (name, values.clone())), None).unwrap();
            Batch::from_columns([("s", records)]).unwrap()
        };
        for (batch, place) in [(&flat as &dyn Fn(_) -> _, ""), (&nested, "column \"s\": ")] {
            let mut writer = Memory::default().writer(&stream, batch(["x", "y"]).schema(), &raw(100)).unwrap();
            for (names, cause) in [
                (["y", "x"], "\"y\" where the file has \"x\""),
                (["Y", "X"], "\"Y\" where the file has \"x\""),
                (["a", "x"], "\"x\" where the file has \"y\""),
            ] {
                assert_eq!(refusal(writer.write(&batch(names))), format!("memory: {place}the batch has {cause}"));
            }
            [["x", "y"], ["X", "Y"], ["a", "b"]].into_iter().for_each(|names| writer.write(&batch(names)).unwrap());
        }
    }
}

#[test]
fn a_decimal_with_too_many_digits_aborts_the_file() {
    for (stream, precision) in
        streams().flat_map(|stream| [4, 9, 18, 19, 38, 76].map(|digits| (stream.clone(), digits)))
    {
        let (data_type, limit) =
            (DataType::Decimal { precision, scale: 0 }, i256::from(10).wrapping_pow(precision.into()));
        let write = |last: i256, validity| {
            let width = data_type.byte_width().unwrap() as usize;
            let values =
                [limit - i256::ONE, i256::ONE - limit, last].map(|value| value.to_le_bytes()[..width].to_vec());
            let (values, validity) = (stream.buffer_from(&values.concat())?, stream.buffer_from(&[validity])?);
            let batch = Batch::from_columns([("d", Column::new(data_type.clone(), 3, values, Some(validity))?)])?;
            Memory::default().writer(&stream, batch.schema(), &raw(3).page_rows(2))?.write(&batch)
        };
        for unfit in [limit, -limit] {
            let cause = format!("memory: row group 0: column \"d\": {unfit} does not fit {data_type}");
            assert_eq!(refusal(write(unfit, 0b111)), cause);
            write(unfit, 0b011).unwrap();
        }
    }
}

#[test]
fn a_null_in_a_required_field_aborts_the_file() {
    for stream in streams() {
        let batch = one_column(&stream, Arc::new(arrow_array::Int64Array::from(vec![Some(1), Some(2), Some(3), None])));
        let schema = Schema::new([Field::new("id", DataType::Int64, false)]);
        let mut writer = Memory::default().writer(&stream, &schema, &raw(2)).unwrap();
        let error = writer.write(&batch).unwrap_err().to_string();
        assert!(error.starts_with("invalid argument: memory: row group 1: column \"id\": "), "{error}");
        assert_eq!(writer.commit().unwrap_err().to_string(), error);
    }
}

/// Runs a call with ever more memory left, until it succeeds. Gives the number of times that it ran out.
fn with_more_and_more_room<T>(stream: &Stream, limit: u64, mut call: impl FnMut() -> Result<T>) -> usize {
    let runs_out = |room: &u64| {
        let _hog = stream.allocate(limit - live_bytes(stream) - room).unwrap();
        call().inspect_err(|error| assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{error}")).is_err()
    };
    std::iter::successors(Some(256), |room| Some(room * 3 / 2)).take_while(runs_out).count()
}

#[test]
fn a_call_that_ran_out_of_memory_may_be_tried_again() {
    const LIMIT: u64 = 16 << 20;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.parquet");
    // Later row groups need more memory, so a call can fail after some of its bytes have gone out.
    let strings = Arc::new((0..39).map(|row| Some("x".repeat(row * row))).collect::<arrow_array::StringArray>());
    for stream in streams_with(Device::builder().memory_limit(LIMIT)) {
        let (batch, memory) = (one_column(&stream, strings.clone()), Memory::default());
        let (first, second) = (batch.slice(0..3).unwrap(), batch.slice(3..39).unwrap());
        for sink in [Sink::path(&path), Sink::custom("memory", memory.clone())] {
            let mut writer = stream.write(sink, batch.schema(), &raw(10)).unwrap();
            writer.write(&first).unwrap();
            assert!(with_more_and_more_room(&stream, LIMIT, || writer.write(&second)) > 5);
            assert!(with_more_and_more_room(&stream, LIMIT, || writer.commit()) > 0);
        }
        assert_eq!(file_contents(&memory.bytes()), contents(&stream, &batch));
        assert!(std::fs::read(&path).unwrap() == written(&stream, &[first, second], &raw(10)));
    }
}

#[test]
fn working_memory_follows_the_row_group() {
    let extra_bytes = |stream: Stream, group_rows: i64, groups| {
        let batch = int64s(&stream, 0..group_rows * groups);
        let before = live_bytes(&stream);
        written(&stream, &[batch], &raw(group_rows as u64));
        stream.device().memory_use().peak_bytes - before
    };
    // Four row groups are encoded at once, and one more goes out. Small ones count as one for each MiB.
    const MIB_OF_ROWS: i64 = 1 << 17;
    for (group_rows, together) in [(MIB_OF_ROWS, 1), (MIB_OF_ROWS / 64, 64)] {
        for (one, many) in streams().zip(streams()) {
            assert!(extra_bytes(many, group_rows, 12 * together) <= 5 * extra_bytes(one, group_rows, together));
        }
    }
}
