//! A plan that spills, with a fault at another allocation, write or read each time.

use std::cell::Cell;
use std::ffi::{c_int, c_void};

use plinth::{Batch, Device, DeviceBuilder, ErrorKind, Join, JoinKind, Partitioning, Plan, SortKey, Stream, col};

use crate::pairs::Pairs;
use crate::simulator::{Simulator, turn};
use crate::stride;
use crate::support::*;

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    FullDisk,
    UnreadableDisk,
    FlippedBit,
}

thread_local! {
    /// A fault, and how many chances it lets pass first.
    static PLANNED: Cell<Option<(Fault, usize)>> = const { Cell::new(None) };
}

fn strikes(fault: Fault) -> bool {
    let Some((_, chances)) = PLANNED.get().filter(|(planned, _)| *planned == fault) else { return false };
    PLANNED.set(chances.checked_sub(1).map(|left| (fault, left)));
    chances == 0
}

fn fail_with(code: c_int) -> isize {
    // SAFETY: it points to this thread's own `errno`.
    unsafe { *libc::__errno_location() = code };
    -1
}

/// This and `pread64` stand in for the C library's, in this binary alone.
#[unsafe(no_mangle)]
unsafe extern "C" fn pwrite64(file: c_int, bytes: *const c_void, len: usize, offset: i64) -> isize {
    if strikes(Fault::FullDisk) {
        return fail_with(libc::ENOSPC);
    }
    // SAFETY: the caller vouches for the arguments.
    unsafe { libc::syscall(libc::SYS_pwrite64, file, bytes, len, offset) as isize }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pread64(file: c_int, bytes: *mut u8, len: usize, offset: i64) -> isize {
    if strikes(Fault::UnreadableDisk) {
        return fail_with(libc::EIO);
    }
    // SAFETY: the caller vouches for the arguments, and the bit is among those that were read.
    unsafe {
        let read = libc::syscall(libc::SYS_pread64, file, bytes, len, offset) as isize;
        if read > 0 && strikes(Fault::FlippedBit) {
            *bytes.offset(read / 2) ^= 4;
        }
        read
    }
}

const GROUPS: i64 = 2500;

fn small() -> DeviceBuilder {
    Device::builder().memory_limit(384 << 10).spill_host_limit(0)
}

/// The full run tries every point of failure.
fn points(usual: usize) -> impl Iterator<Item = usize> {
    (0..).step_by(stride(usual))
}

fn survives(stream: &Stream, pairs: &Pairs, fault: Fault, chances: usize) -> bool {
    PLANNED.set(Some((fault, chances)));
    let outcome = pairs.group(stream, || ());
    assert_holds_nothing(stream);
    if PLANNED.take().is_some() {
        return outcome.map(|()| true).unwrap();
    }
    let (error, wanted) =
        (outcome.unwrap_err(), if fault == Fault::FlippedBit { ErrorKind::CorruptInput } else { ErrorKind::Io });
    assert_eq!(error.kind(), wanted, "{error}");
    false
}

#[test]
fn a_disk_that_fails_gives_a_typed_error_and_the_next_run_is_right() {
    let (_turn, pairs) = (turn(), Pairs::new(GROUPS));
    for stream in streams_with(small()) {
        for fault in [Fault::FullDisk, Fault::UnreadableDisk, Fault::FlippedBit] {
            assert!(points(31).take_while(|&chances| !survives(&stream, &pairs, fault, chances)).count() > 0);
        }
    }
}

#[test]
fn an_allocation_that_fails_gives_the_answer_or_a_typed_error() {
    let (_turn, pairs) = (turn(), Pairs::new(GROUPS));
    let (Some(simulator), Some(stream)) = (Simulator::find(), gpu_with(small().checking(true))) else { return };
    let is_felt = |&point: &usize| {
        (simulator.fail_allocations)(point as u64 + 1, 1);
        let outcome = pairs.group(&stream, || ());
        let was_felt = (simulator.fail_allocations)(0, 0) > 0;
        assert!(outcome.err().is_none_or(|error| was_felt && error.kind() == ErrorKind::OutOfMemory));
        assert_holds_nothing(&stream);
        was_felt
    };
    assert!(points(31).take_while(is_felt).count() > 3);
}

#[test]
fn so_does_each_of_those_of_a_join_a_sort_and_a_partition() {
    let (_turn, host) = (turn(), cpu());
    let (Some(simulator), Some(stream)) = (Simulator::find(), gpu_with(Device::builder().checking(true))) else {
        return;
    };
    let sides = [("l", 0), ("r", 3)]
        .map(|(name, first)| Batch::from_columns([(name, longs(&host, (0..80).map(|row| first + row % 9)))]).unwrap());
    let join = Join::new(JoinKind::FullOuter).on(col("l"), col("r")).condition("l > 4".parse().unwrap());
    let joined = Plan::input(sides[0].schema()).join(&Plan::input(sides[1].schema()), &join).unwrap();
    let sorted = joined.sort(&[SortKey::ascending(col("l")), SortKey::descending(col("r"))]).unwrap();
    let plan = sorted.partition(&Partitioning::hash([col("l")], 3)).unwrap();
    let run = |stream| run_plan(stream, &plan, &[&sides[..1], &sides[1..]]);
    let wanted = sorted_lines(&host, &run(&host).unwrap());
    let is_felt = |&point: &usize| {
        (simulator.fail_allocations)(point as u64 + 1, 1);
        let (outcome, was_felt) = (run(&stream), (simulator.fail_allocations)(0, 0) > 0);
        match outcome {
            Ok(batches) => assert_eq!(sorted_lines(&stream, &batches), wanted),
            Err(error) => assert!(was_felt && error.kind() == ErrorKind::OutOfMemory),
        }
        assert_holds_nothing(&stream);
        was_felt
    };
    assert!(points(3).take_while(is_felt).count() > 3);
}
