//! Failures of the driver itself, which only the simulator can stage. Its controls act on the whole process, so this is
//! one test in a binary of its own.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::transmute_copy;

use plinth::{
    Batch, Device, DeviceChoice, ErrorKind, ParquetFile, Reduction, Result, Scalar, Scan, Sink, Source, Split, Stream,
    WriteOptions,
};

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

struct Simulator {
    fail_allocation: extern "C" fn(u64),
    live_bytes: extern "C" fn() -> u64,
    lose_device: extern "C" fn(),
}

impl Simulator {
    fn find() -> Option<Self> {
        fn control<Function>(name: &CStr) -> Option<Function> {
            const LAZY: c_int = 1;
            // SAFETY: the names are C strings, and each field of `Simulator` has its control's type.
            unsafe {
                let library = dlopen(c"libcuda.so".as_ptr(), LAZY);
                let symbol = if library.is_null() { library } else { dlsym(library, name.as_ptr()) };
                (!symbol.is_null()).then(|| transmute_copy(&symbol))
            }
        }
        Some(Self {
            fail_allocation: control(c"plinth_sim_fail_allocation")?,
            live_bytes: control(c"plinth_sim_live_bytes")?,
            lose_device: control(c"plinth_sim_lose_device")?,
        })
    }
}

/// The extremes of every column.
fn job(stream: &Stream, scan: &Scan) -> Result<Vec<Vec<Scalar>>> {
    let batch = stream.read(scan).next_batch()?.expect("the file has rows");
    batch.columns().iter().map(|column| stream.reduce(column, &[Reduction::Min, Reduction::Max])?.wait()).collect()
}

/// The batch as a file of three row groups.
fn written(stream: &Stream, batch: &Batch) -> Result<Vec<u8>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut writer = stream.write(Sink::path(&file), batch.schema(), &WriteOptions::default().row_group_rows(120))?;
    writer.write(batch)?;
    writer.commit().map(|_| std::fs::read(&file).unwrap())
}

#[test]
fn failed_allocations_leak_nothing_and_a_lost_device_says_so() {
    let Some(simulator) = Simulator::find() else { return };
    let open = |choice, checking| Device::builder().choice(choice).checking(checking).open()?.new_stream();
    let file = ParquetFile::open(Source::path("../../tests/data/orders.parquet").unwrap()).unwrap();
    let scan = Scan::builder().add(&file, Split::All).build().unwrap();
    let wanted = job(&open(DeviceChoice::Cpu, false).unwrap(), &scan).unwrap();

    for checking in [false, true] {
        let stream = open(DeviceChoice::Cuda(0), checking).unwrap();
        let attempt = |allocation| {
            (simulator.fail_allocation)(allocation);
            let outcome = job(&stream, &scan).inspect_err(|error| assert_eq!(error.kind(), ErrorKind::OutOfMemory));
            assert_eq!((stream.device().memory_use().live_bytes, (simulator.live_bytes)()), (0, 0));
            outcome.ok().map(|found| (allocation, found))
        };
        let (allocations, found) = (1..).find_map(attempt).unwrap();
        (simulator.fail_allocation)(0);
        assert!(allocations > 15);
        assert_eq!(found, wanted);
    }

    let stream = open(DeviceChoice::Cuda(0), false).unwrap();
    let cities = Scan::builder().add(&file, Split::All).columns(["city"]).build().unwrap();
    let batch = stream.read(&cities).next_batch().unwrap().unwrap();
    let (wanted, before) = (written(&stream, &batch).unwrap(), stream.device().memory_use().live_bytes);
    // The writer gets over one failure by itself, since it then tries again with less at once.
    for allocation in (1..120).step_by(5) {
        (simulator.fail_allocation)(allocation);
        assert!(written(&stream, &batch).unwrap() == wanted, "allocation {allocation}");
        assert_eq!(stream.device().memory_use().live_bytes, before);
    }
    (simulator.fail_allocation)(0);

    let buffer = stream.buffer_from(&[1, 2, 3]).unwrap();
    (simulator.lose_device)();
    assert_eq!(job(&stream, &scan).unwrap_err().kind(), ErrorKind::DeviceLost);
    assert_eq!(stream.to_vec(&buffer).unwrap_err().kind(), ErrorKind::DeviceLost);
    assert_eq!(written(&stream, &batch).unwrap_err().kind(), ErrorKind::DeviceLost);
    drop((buffer, batch));
    assert_eq!(stream.device().memory_use().live_bytes, 0);
}
