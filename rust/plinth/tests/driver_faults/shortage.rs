//! Running a job again and again, with memory running out at another point each time.

use std::cell::{Cell, RefCell};
use std::iter::successors;

use plinth::{Buffer, Device, DeviceBuilder, DeviceChoice, ErrorKind, Result, Stream};

use crate::simulator::{Simulator, turn};
use crate::stride;
use crate::support::{cpu, gpu_with, live_bytes};

/// More than any job needs.
const LIMIT: u64 = 8 << 20;

/// One run of a job, on a new device.
pub struct Trial {
    pub stream: Stream,
    shortage: RefCell<Option<Shortage>>,
    /// Whether the shortage made any allocation fail.
    was_felt: Cell<bool>,
}

enum Shortage {
    /// The driver refuses some allocations.
    Refusals(Simulator),
    /// A buffer takes up most of the device's limit.
    Hog { _buffer: Buffer },
}

impl Trial {
    /// Makes a call. If it fails, that must be for want of memory and leak none. The shortage then ends, and the same
    /// call on the same objects must succeed.
    #[track_caller]
    pub fn call<T>(&self, mut call: impl FnMut() -> Result<T>) -> T {
        let before = live_bytes(&self.stream);
        let error = match call() {
            Ok(value) => return value,
            Err(error) => error,
        };
        assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{error}");
        assert!(live_bytes(&self.stream) <= before, "bytes leaked after {error}");
        assert!(self.shortage.borrow().is_some(), "{error}");
        self.end_shortage();
        self.was_felt.set(true);
        call().unwrap()
    }

    /// A job ends the shortage before it looks at its answer.
    pub fn end_shortage(&self) {
        if let Some(Shortage::Refusals(simulator)) = self.shortage.take() {
            self.was_felt.set((simulator.fail_allocations)(0, 0) > 0);
            (simulator.stall_queries)(false);
        }
    }

    /// Says whether the job felt the shortage.
    fn run(settings: DeviceBuilder, begin: impl FnOnce(&Stream) -> Shortage, job: &impl Fn(&Self)) -> bool {
        let stream = settings.memory_limit(LIMIT).open().unwrap().new_stream().unwrap();
        let trial = Self { shortage: RefCell::new(Some(begin(&stream))), stream, was_felt: Cell::new(false) };
        job(&trial);
        assert!(trial.shortage.borrow().is_none(), "the job did not end the shortage");
        assert_eq!(live_bytes(&trial.stream), 0);
        trial.was_felt.get()
    }
}

/// A job that panics must not leave the driver refusing the next test.
impl Drop for Trial {
    fn drop(&mut self) {
        self.end_shortage();
    }
}

/// Runs a job through every shortage that the devices under test can have. `prepare` makes its inputs, on a stream of
/// the same card whose memory is not short.
pub fn sweep<Job: Fn(&Trial)>(prepare: impl Fn(&Stream) -> Job) {
    let _turn = turn();
    under_the_limit(DeviceChoice::Cpu, &prepare(&cpu()));
    let Some(gpu) = gpu_with(Device::builder().checking(true)) else { return };
    let job = prepare(&gpu);
    under_the_limit(gpu.device().choice(), &job);
    if let Some(simulator) = Simulator::find() {
        // Readers and writers get over some single failures by themselves, so only a lasting one reaches the caller.
        let allocations = in_the_driver(simulator, &gpu, true, u64::MAX, 1, &job);
        in_the_driver(simulator, &gpu, true, 1, stride(5), &job);
        in_the_driver(simulator, &gpu, false, u64::MAX, stride(5), &job);
        println!("each of {allocations} allocations failed in turn");
    }
}

/// Leaves the job no room, and then more and more until it has enough.
fn under_the_limit(choice: DeviceChoice, job: &impl Fn(&Trial)) {
    let rooms = successors(Some(0), |room| Some(room + room / 4 + 64)).step_by(stride(3));
    let hog = |room| move |stream: &Stream| Shortage::Hog { _buffer: stream.allocate(LIMIT - room).unwrap() };
    assert!(
        rooms.take_while(|&room| Trial::run(Device::builder().choice(choice), hog(room), job)).count() > 0,
        "the job needs no memory"
    );
}

/// Fails `count` allocations from the first on, then from a later one on, and so past the last. Gives the runs made.
///
/// With `checking` each buffer is an allocation of the driver's. Without it only the arena's slabs are.
fn in_the_driver(
    simulator: Simulator,
    inputs: &Stream,
    checking: bool,
    count: u64,
    step: usize,
    job: &impl Fn(&Trial),
) -> usize {
    let is_felt = |&first: &u64| {
        let refuse = |_: &Stream| {
            // The pinned pool would otherwise serve most transfers from the few blocks that it has.
            (simulator.stall_queries)(true);
            (simulator.fail_allocations)(first, count);
            Shortage::Refusals(simulator)
        };
        let was_felt = Trial::run(Device::builder().choice(DeviceChoice::Cuda(0)).checking(checking), refuse, job);
        let others = inputs.device().memory_use();
        assert_eq!(simulator.held_bytes(), (others.live_bytes, others.pinned_bytes), "after allocation {first} failed");
        was_felt
    };
    let runs = (1..).step_by(step).take_while(is_felt).count();
    assert!(runs > 0, "the job allocates nothing");
    runs
}
