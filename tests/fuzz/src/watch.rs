//! Findings that neither libFuzzer nor the simulator would see: leaks, and panics that the library catches.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::{panic, process};

use crate::devices::Devices;
use crate::{reading, samples};

/// Far more than threads, tables and pools keep between inputs. A leak gets there by being repeated.
const MOST_KEPT_BYTES: usize = 4 << 20;

#[global_allocator]
static HEAP: CountedHeap = CountedHeap(AtomicUsize::new(0));

struct CountedHeap(AtomicUsize);

impl CountedHeap {
    fn counted(&self, block: *mut u8, layout: Layout) -> *mut u8 {
        self.0.fetch_add(if block.is_null() { 0 } else { layout.size() }, Relaxed);
        block
    }
}

// SAFETY: each call goes to the system's allocator as it came.
unsafe impl GlobalAlloc for CountedHeap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the same.
        self.counted(unsafe { System.alloc(layout) }, layout)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the same.
        self.counted(unsafe { System.alloc_zeroed(layout) }, layout)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.0.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(block, layout) }
    }
}

pub fn check_for_leaks(devices: &Devices) {
    for stream in devices.both() {
        stream.synchronize().unwrap();
        assert_eq!(stream.device().memory_use().live_bytes, 0, "{stream:?} leaks");
    }
    let kept = HEAP.0.load(Relaxed);
    assert!(kept <= MOST_KEPT_BYTES, "{kept} bytes of the heap are not freed");
}

/// The CPU back end reports a panic under the parquet crate as corrupt input. One in Plinth's own code, which that
/// crate calls for each page, is still a finding.
pub fn see_caught_panics(devices: &Devices) {
    // The library puts its silencing hook in front on its first read, and this one must be in front of that.
    let file = reading::open(samples::file(samples::LEAVES[0], 1, samples::options(0))).unwrap();
    reading::compare(devices, reading::Window(0).scan(&file));
    let library_hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if panic.location().is_some_and(|place| place.file().contains("rust/plinth/")) {
            eprintln!("{panic}");
            process::abort();
        }
        library_hook(panic);
    }));
}
