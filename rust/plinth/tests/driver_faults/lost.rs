//! Life after a fatal fault, on the simulator or a real GPU. Each test does its work in a process of its own.

use std::process::{Command, exit};
use std::{env, io, thread};

use plinth::Reduction::{Count, Sum};
use plinth::{
    Batch, Bins, Codec, Column, DataType, Device, DeviceChoice, ErrorKind, ExportOptions, Histogram, HostBuffer,
    ParquetFile, ParquetWriter, Result, Scalar, Scan, Schema, Sink, Source, Split, Stream, Totals, WriteOptions, col,
    devices,
};

use crate::jobs::{file_bytes, query};
use crate::simulator::{Simulator, lose_device};
use crate::stride;
use crate::support::*;

const IS_CHILD: &str = "PLINTH_TEST_CHILD";
/// How a child says that it got to the end of its work.
const NEVER_LOST: i32 = 3;

fn is_child() -> bool {
    env::var_os(IS_CHILD).is_some()
}

/// Runs the current test in another process, which must pass it or exit with [`NEVER_LOST`]. Says whether it passed.
fn passes_in_child(variables: &[(&str, String)]) -> bool {
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--exact", thread::current().name().unwrap()]).env(IS_CHILD, "1").envs(variables.iter().cloned());
    let output = child.output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    let passed = output.status.success() && printed.contains("1 passed");
    assert!(passed || output.status.code() == Some(NEVER_LOST), "{variables:?}, {}:\n{printed}", output.status);
    passed
}

#[track_caller]
fn is_lost<T>(outcome: Result<T>) {
    assert_eq!(outcome.err().map(|error| error.kind()), Some(ErrorKind::DeviceLost));
}

fn writer(stream: &Stream, schema: &Schema) -> Result<ParquetWriter> {
    stream.write(Sink::custom("nowhere", io::sink()), schema, &WriteOptions::default().row_group_rows(25))
}

/// Some calls, with what they need made while the device still works. Run, they check that each says it is lost.
type Calls<'a> = Box<dyn FnOnce() + 'a>;

#[test]
fn every_call_says_that_the_device_is_lost() {
    if !is_child() {
        assert!(env::var_os("PLINTH_TEST_CUDA").is_none() || passes_in_child(&[]));
        return;
    }
    let (stream, file) = (gpu().unwrap(), host_file(&file_bytes()).unwrap());
    let batch = first_batch(&stream, &whole(&file));
    // With no rows, most calls have nothing to ask of the driver.
    let batches = [batch.slice(0..0).unwrap(), batch];
    let mut calls = vec![opening(&stream), reading(&stream, &file)];
    for batch in &batches {
        calls.extend([copying, coding, computing, accumulating, exchanging, writing].map(|of| of(&stream, batch)));
    }

    lose_device();
    is_lost(stream.synchronize());
    calls.into_iter().for_each(|run| run());
    drop(batches);
    assert_eq!(live_bytes(&stream), 0);
    assert_eq!(read(&cpu(), &whole(&file)).unwrap().num_rows() as u64, file.rows());
}

fn opening(stream: &Stream) -> Calls<'_> {
    let device = stream.device();
    drop(device.allocate_host(1).unwrap());
    Box::new(move || {
        is_lost(Device::builder().choice(device.choice()).open());
        is_lost(device.new_stream());
        // SAFETY: the stream outlives the result.
        is_lost(unsafe { device.wrap_stream(stream.cuda_handle().unwrap()) });
        is_lost(device.allocate_host(1));
        is_lost(stream.time(|| Ok(())));
        assert!(devices()[0].problem.as_ref().unwrap().contains("lost"));
        let fallback = Device::builder().open().unwrap();
        assert!(fallback.choice() == DeviceChoice::Cpu && fallback.fallback_reason().unwrap().contains("lost"));
    })
}

fn reading<'a>(stream: &'a Stream, file: &'a ParquetFile) -> Calls<'a> {
    let mut midway = stream.read(&Scan::builder().add(file, Split::All).batch_bytes(600).build().unwrap());
    midway.next_batch().unwrap();
    let mut ended = stream.read(&whole(file));
    while ended.next_batch().unwrap().is_some() {}
    let on_device = stream.buffer_from(&file_bytes()).unwrap();
    Box::new(move || {
        is_lost(midway.next_batch());
        is_lost(ended.next_batch());
        is_lost(stream.read(&whole(file)).next_batch());
        is_lost(ParquetFile::open(Source::device(on_device)));
    })
}

fn copying<'a>(stream: &'a Stream, batch: &'a Batch) -> Calls<'a> {
    let len = batch.rows() * 8;
    let [buffer, other] = [len; 2].map(|len| stream.allocate(len).unwrap());
    let hosts = [stream.device().allocate_host(len).unwrap(), HostBuffer::from(vec![0; len as usize])];
    Box::new(move || {
        is_lost(stream.allocate(len));
        is_lost(stream.allocate(u64::MAX));
        is_lost(stream.buffer_from(&vec![0; len as usize]));
        // SAFETY: the owner holds the bytes.
        is_lost(unsafe { stream.wrap(buffer.address(), len, buffer.clone()) });
        is_lost(stream.copy(&buffer, &other));
        is_lost(stream.to_vec(&buffer));
        for host in &hosts {
            is_lost(stream.upload(host, &buffer));
            is_lost(stream.download(&buffer, host));
            is_lost(stream.download_values(&batch.columns()[0], host));
        }
    })
}

fn coding<'a>(stream: &'a Stream, batch: &'a Batch) -> Calls<'a> {
    let sizes = vec![100; batch.rows().min(1) as usize];
    let zeros = || sizes.iter().map(|&size| stream.buffer_from(&vec![0; size as usize]).unwrap());
    let [inputs, outputs] = [zeros(), zeros()].map(|buffers| stream.chunks(buffers).unwrap());
    let queued = (!sizes.is_empty()).then(|| stream.compress(Codec::Lz4, &inputs, &outputs).unwrap());
    Box::new(move || {
        is_lost(stream.chunks(inputs.buffers().to_vec()));
        is_lost(stream.allocate_chunks(sizes.clone()));
        is_lost(stream.trim(&inputs, &sizes));
        is_lost(stream.compress(Codec::Snappy, &inputs, &outputs));
        is_lost(stream.decompress(Codec::Snappy, &inputs, &outputs));
        is_lost(stream.plain_sizes(Codec::Snappy, &inputs));
        queued.iter().for_each(|queued| is_lost(queued.wait()));
    })
}

fn computing<'a>(stream: &'a Stream, batch: &'a Batch) -> Calls<'a> {
    let (ids, lists) = (batch.column("id").unwrap(), batch.column("list").unwrap());
    let mask = Column::new(DataType::Boolean, batch.rows(), stream.buffer_from(&[0xff; 8]).unwrap(), None).unwrap();
    Box::new(move || {
        is_lost(stream.reduce(ids, &[Count]));
        is_lost(stream.reduce(ids, &[Sum]));
        is_lost(stream.reduce_lists(lists, Sum));
        is_lost(stream.inclusive_scan(ids, Sum));
        is_lost(stream.exclusive_scan(ids, Sum));
        is_lost(stream.evaluate(batch, &col("id")));
        is_lost(stream.gather(ids, ids));
        is_lost(stream.gather_batch(batch, ids));
        is_lost(stream.filter(ids, &mask));
        is_lost(stream.filter_batch(batch, &mask));
    })
}

fn accumulating<'a>(stream: &'a Stream, batch: &'a Batch) -> Calls<'a> {
    let (ids, bins) = (batch.column("id").unwrap(), Bins::even(4, Scalar::Integer(0), Scalar::Integer(60)));
    let mut histogram = Histogram::new(stream, ids.data_type(), &bins).unwrap();
    let mut groups = stream.group_by(&query(), batch.schema()).unwrap();
    groups.add(batch).unwrap();
    Box::new(move || {
        is_lost(Totals::new(&[Count]).add(stream, ids));
        is_lost(Histogram::new(stream, ids.data_type(), &bins));
        is_lost(histogram.add(stream, ids));
        is_lost(histogram.counts(stream));
        is_lost(histogram.to_column(stream));
        is_lost(stream.group_by(&query(), batch.schema()));
        is_lost(groups.add(batch));
        is_lost(groups.result());
    })
}

fn exchanging<'a>(stream: &'a Stream, batch: &'a Batch) -> Calls<'a> {
    let options = ExportOptions::default();
    let (schema, mut on_host) = stream.export(batch, &options).unwrap();
    let (device_schema, mut on_device) = stream.export_device(batch, &options).unwrap();
    Box::new(move || {
        is_lost(stream.export(batch, &options));
        is_lost(stream.export_device(batch, &options));
        is_lost(stream.export_stream(batch.schema(), || Ok(None), &options));
        is_lost(stream.export_device_stream(batch.schema(), || Ok(None), &options));
        // SAFETY: Plinth made the structs.
        unsafe {
            is_lost(stream.import(&schema, &mut on_host));
            is_lost(stream.import_device(&device_schema, &mut on_device));
        }
    })
}

fn writing<'a>(stream: &'a Stream, batch: &'a Batch) -> Calls<'a> {
    let [mut to_write, mut to_commit] = [batch.schema(); 2].map(|schema| writer(stream, schema).unwrap());
    to_commit.write(batch).unwrap();
    Box::new(move || {
        is_lost(writer(stream, batch.schema()));
        is_lost(to_write.write(batch));
        is_lost(to_commit.commit());
    })
}

/// Reads, groups and writes a file.
fn copy_and_group(stream: &Stream) -> Result<()> {
    let scan = Scan::builder().add(&host_file(&file_bytes())?, Split::All).filter("id != 3".parse()?).build()?;
    let mut reader = stream.read(&scan);
    let (mut groups, mut writer) = (stream.group_by(&query(), scan.schema())?, writer(stream, scan.schema())?);
    while let Some(batch) = reader.next_batch()? {
        groups.add(&batch)?;
        writer.write(&batch)?;
    }
    groups.result().and(writer.commit()).map(drop)
}

#[test]
fn a_fault_after_any_kernel_is_reported_as_such_and_leaks_nothing() {
    if !is_child() {
        let is_lost_after = |launch: &u64| passes_in_child(&[("PLINTH_SIM_LOSE_DEVICE", launch.to_string())]);
        assert!(Simulator::find().is_none() || (1..).step_by(stride(13)).take_while(is_lost_after).count() > 5);
        return;
    }
    let stream = gpu().unwrap();
    let outcome = copy_and_group(&stream);
    if outcome.is_ok() {
        exit(NEVER_LOST);
    }
    is_lost(outcome);
    assert_eq!(live_bytes(&stream), 0);
}
