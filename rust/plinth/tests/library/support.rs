//! Devices to test on, and ways to look at what they hold.

use std::io::Write;
use std::mem::transmute;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi, to_ffi};
use arrow_array::{Array, Decimal128Array, RecordBatch, StructArray, downcast_primitive_array};
use bytemuck::NoUninit;
use plinth::{
    ArrowArray, ArrowSchema, Batch, BatchReader, Buffer, Column, DataType, Device, DeviceBuilder, DeviceChoice,
    ErrorKind, Execution, ExportOptions, Input, ParquetFile, Plan, RangeRequest, Result, Scan, Source, Split, Stream,
};

use crate::files;

pub fn cpu() -> Stream {
    open(Device::builder().choice(DeviceChoice::Cpu))
}

/// A stream on a new GPU device with these settings, if GPUs are being tested.
pub fn gpu_with(settings: DeviceBuilder) -> Option<Stream> {
    let stream = std::env::var_os("PLINTH_TEST_CUDA").map(|_| open(settings.choice(DeviceChoice::Cuda(0))));
    if stream.is_none() {
        // The harness hides what a test that passes prints, but not what it writes.
        let line = format!("skipped on the GPU: {}\n", std::thread::current().name().unwrap_or("a test"));
        std::io::stderr().write_all(line.as_bytes()).unwrap();
    }
    stream
}

pub fn gpu() -> Option<Stream> {
    gpu_with(Device::builder())
}

/// The same, for tests of more than 2^32 rows. They need a real GPU with 16 GB, which `PLINTH_TEST_LARGE=cuda`
/// promises.
pub fn large_gpu() -> Option<Stream> {
    gpu().filter(|_| std::env::var("PLINTH_TEST_LARGE").is_ok_and(|devices| devices.contains("cuda")))
}

/// The devices that `PLINTH_TEST_LARGE` names: `cpu`, `cuda` or `cpu,cuda`.
pub fn large_streams() -> impl Iterator<Item = Stream> {
    std::env::var("PLINTH_TEST_LARGE")
        .is_ok_and(|devices| devices.contains("cpu"))
        .then(cpu)
        .into_iter()
        .chain(large_gpu())
}

/// A stream on each device under test. The devices are new, so their counters start at zero.
pub fn streams_with(settings: DeviceBuilder) -> impl Iterator<Item = Stream> {
    [open(settings.clone().choice(DeviceChoice::Cpu))].into_iter().chain(gpu_with(settings))
}

pub fn streams() -> impl Iterator<Item = Stream> {
    streams_with(Device::builder())
}

/// A stream on each device, with each of a sweep's seeds.
pub fn seeded_streams(seeds: Range<u64>) -> impl Iterator<Item = (Stream, u64)> {
    streams().flat_map(move |stream| thinned(seeds.clone()).into_iter().map(move |seed| (stream.clone(), seed)))
}

/// Tests open every device here, so that all of them take turns with the driver in checking mode.
pub fn open(settings: DeviceBuilder) -> Stream {
    let checking = std::env::var_os("PLINTH_TEST_CHECKING").is_some();
    if checking { settings.checking(true) } else { settings }.open().unwrap().new_stream().unwrap()
}

/// A sweep of many like cases, or every nth of them where `PLINTH_TEST_THINNING` is n, as it is under sanitizers.
pub fn thinned<T>(sweep: impl IntoIterator<Item = T>) -> Vec<T> {
    let step = std::env::var("PLINTH_TEST_THINNING").map_or(1, |step| step.parse().unwrap());
    sweep.into_iter().step_by(step).collect()
}

/// Whether `PLINTH_TEST_FULL` asks for the longest sweeps.
pub fn is_full_run() -> bool {
    std::env::var_os("PLINTH_TEST_FULL").is_some()
}

pub fn live_bytes(stream: &Stream) -> u64 {
    stream.device().memory_use().live_bytes
}

/// A copy of `bytes` that starts `offset` bytes into its allocation and ends with it.
pub fn buffer_at(stream: &Stream, offset: usize, bytes: &[u8]) -> Buffer {
    let whole = stream.buffer_from(&[&vec![0xee; offset], bytes].concat()).unwrap();
    whole.slice(offset as u64..whole.len()).unwrap()
}

/// The validity lies at an odd address.
pub fn column<T: NoUninit>(stream: &Stream, data_type: DataType, values: &[T], validity: Option<&[u8]>) -> Column {
    let buffer = stream.buffer_from(bytemuck::cast_slice(values)).unwrap();
    Column::new(data_type, values.len() as u64, buffer, validity.map(|bits| buffer_at(stream, 1, bits))).unwrap()
}

pub fn longs(stream: &Stream, values: impl IntoIterator<Item = i64>) -> Column {
    column(stream, DataType::Int64, &Vec::from_iter(values), None)
}

pub fn longs_of(stream: &Stream, column: &Column) -> Vec<i64> {
    let all: Vec<i64> = bytemuck::pod_collect_to_vec(&stream.to_vec(column.values().unwrap()).unwrap());
    all[column.offset() as usize..][..column.len() as usize].to_vec()
}

/// `len` bytes that repeat `pattern`, made on the device.
pub fn repeated(stream: &Stream, pattern: &[u8], len: u64) -> Buffer {
    let (buffer, mut done) = (stream.allocate(len).unwrap(), pattern.len() as u64);
    stream.copy(&stream.buffer_from(pattern).unwrap(), &buffer.slice(0..done).unwrap()).unwrap();
    while done < len {
        let more = done.min(len - done);
        stream.copy(&buffer.slice(0..more).unwrap(), &buffer.slice(done..done + more).unwrap()).unwrap();
        done += more;
    }
    buffer
}

pub fn kind_of<T>(result: Result<T>) -> ErrorKind {
    result.err().expect("the call should fail").kind()
}

pub fn refusal<T>(result: Result<T>) -> String {
    let error = result.err().expect("the call should fail");
    assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}");
    error.message().to_owned()
}

pub fn host_file(bytes: &[u8]) -> Result<ParquetFile> {
    ParquetFile::open(Source::host(bytes.to_vec().into()).named("test.parquet"))
}

/// A file that the caller's own source gives, which shows each call's requests to `watch` first.
pub fn custom_file(
    bytes: Vec<u8>,
    watch: impl Fn(&[RangeRequest]) -> Result<()> + Send + Sync + 'static,
) -> ParquetFile {
    let len = bytes.len() as u64;
    let fill = move |request: &RangeRequest| {
        let mut to = request.buffer().bytes_mut()?;
        let from = &bytes[request.offset() as usize..][..to.len()];
        to.copy_from_slice(from);
        Ok(())
    };
    let read = move |requests: &[RangeRequest]| watch(requests).and_then(|()| requests.iter().try_for_each(&fill));
    ParquetFile::open(Source::custom("store", len, read)).unwrap()
}

pub fn whole(file: &ParquetFile) -> Scan {
    Scan::builder().add(file, Split::All).build().unwrap()
}

pub fn first_batch(stream: &Stream, scan: &Scan) -> Batch {
    stream.read(scan).next_batch().unwrap().unwrap()
}

pub fn batches_of(reader: &mut BatchReader) -> impl Iterator<Item = Batch> {
    std::iter::from_fn(|| reader.next_batch().unwrap())
}

/// A file's rows, of which it has some, as one batch.
pub fn load(stream: &Stream, file: &[u8]) -> Batch {
    first_batch(stream, &whole(&host_file(file).unwrap()))
}

/// The same for a table, by way of a file.
pub fn on_device(stream: &Stream, table: &RecordBatch) -> Batch {
    load(stream, &files::write(table, files::snappy()))
}

pub fn import(stream: &Stream, array: &dyn Array) -> Column {
    let (array, schema) = to_ffi(&array.to_data()).unwrap();
    // SAFETY: each pair of types is one C struct, and the schema describes the array.
    unsafe {
        let mut array = transmute::<FFI_ArrowArray, ArrowArray>(array);
        stream.import(&transmute::<FFI_ArrowSchema, ArrowSchema>(schema), &mut array).unwrap()
    }
}

pub fn to_host(stream: &Stream, batch: &Batch) -> Result<RecordBatch> {
    export(stream, batch, &ExportOptions::default())
}

pub fn export(stream: &Stream, batch: &Batch, options: &ExportOptions) -> Result<RecordBatch> {
    let (schema, array) = stream.export(batch, options)?;
    // SAFETY: each pair of types is one C struct, and the schema describes the array.
    let rows = unsafe {
        from_ffi(transmute::<ArrowArray, FFI_ArrowArray>(array), &transmute::<ArrowSchema, FFI_ArrowSchema>(schema))
    };
    Ok(StructArray::from(rows.unwrap()).into())
}

/// A scan's batches, copied to the host.
pub fn read_batches(stream: &Stream, scan: &Scan) -> Result<Vec<RecordBatch>> {
    let (mut reader, mut batches) = (stream.read(scan), Vec::new());
    while let Some(batch) = reader.next_batch()? {
        batches.push(to_host(stream, &batch)?);
    }
    Ok(batches)
}

/// All the rows of a scan that has some.
pub fn read(stream: &Stream, scan: &Scan) -> Result<RecordBatch> {
    let batches = read_batches(stream, scan)?;
    Ok(arrow_select::concat::concat_batches(&batches[0].schema(), &batches).unwrap())
}

/// Compares column by column, so that a failure names one and does not print the whole table.
pub fn assert_same(found: &RecordBatch, wanted: &RecordBatch, context: &str) {
    assert_eq!((found.num_rows(), found.num_columns()), (wanted.num_rows(), wanted.num_columns()), "{context}");
    for (field, (found, wanted)) in wanted.schema().fields().iter().zip(found.columns().iter().zip(wanted.columns())) {
        assert!(found == wanted, "{context}: column {} differs", field.name());
    }
}

pub fn table<const COLUMNS: usize>(columns: [(&str, &dyn Array); COLUMNS]) -> RecordBatch {
    RecordBatch::try_from_iter(columns.map(|(name, column)| (name, column.slice(0, column.len())))).unwrap()
}

pub fn decimals<const ROWS: usize>(precision: u8, scale: i8, unscaled: [i128; ROWS]) -> Decimal128Array {
    Decimal128Array::from(unscaled.to_vec()).with_precision_and_scale(precision, scale).unwrap()
}

/// Text tells -0.0 from 0.0, and has NaN equal to itself. Decimals are unscaled.
pub fn cell(column: &dyn Array, row: usize) -> String {
    use arrow_schema::DataType as Type;
    downcast_primitive_array! {
        column => if column.is_null(row) { "null".into() } else { format!("{:?}", column.value(row)) },
        other if *other == Type::Null || column.is_null(row) => "null".into(),
        Type::Boolean => column.as_boolean().value(row).to_string(),
        Type::Utf8 => format!("'{}'", column.as_string::<i32>().value(row)),
        Type::List(_) => {
            let elements = column.as_list::<i32>().value(row);
            format!("{:?}", Vec::from_iter((0..elements.len()).map(|at| cell(&elements, at))))
        }
        Type::Struct(_) => format!("{:?}", Vec::from_iter(column.as_struct().columns().iter().map(|it| cell(it, row)))),
        _ => format!("{:?}", column.as_fixed_size_binary().value(row)),
    }
}

/// The batches' rows as text.
pub fn lines_of(stream: &Stream, batches: &[Batch]) -> Vec<String> {
    let line =
        |rows: &RecordBatch, row| Vec::from_iter(rows.columns().iter().map(|column| cell(column, row))).join(" ");
    let on_host = batches.iter().map(|batch| to_host(stream, batch).unwrap());
    on_host.flat_map(|rows| (0..rows.num_rows()).map(move |row| line(&rows, row))).collect()
}

pub fn sorted_lines(stream: &Stream, batches: &[Batch]) -> Vec<String> {
    let mut lines = lines_of(stream, batches);
    lines.sort();
    lines
}

/// Runs a plan to its end. Each input is some batches.
pub fn run_plan(stream: &Stream, plan: &Plan, inputs: &[&[Batch]]) -> Result<Vec<Batch>> {
    let input = |batches: &&[Batch]| Input::batches(Vec::from_iter(batches.iter().cloned().map(Ok)));
    drain(stream.execute(plan, inputs.iter().map(input))?)
}

pub fn drain(mut execution: Execution) -> Result<Vec<Batch>> {
    std::iter::from_fn(|| execution.next_batch().transpose()).collect()
}

pub fn assert_holds_nothing(stream: &Stream) {
    let spills = stream.device().spill_use();
    assert_eq!((live_bytes(stream), spills.host_bytes, spills.disk_bytes), (0, 0, 0));
}
