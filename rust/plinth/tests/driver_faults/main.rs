//! What the library does when memory runs out, a disk fails, or the device is lost.
//!
//! The simulator's controls act on the whole process and a lost device stays lost, so these tests have a binary of
//! their own. Each takes [`simulator::turn`], or starts a process.

mod jobs;
mod lost;
mod shortage;
mod simulator;
mod spills;
mod waits;

#[allow(dead_code, reason = "the library's tests use the rest")]
#[path = "../library/files.rs"]
mod files;
#[path = "../library/pairs.rs"]
mod pairs;
#[allow(dead_code, reason = "the library's tests use the rest")]
#[path = "../library/support.rs"]
mod support;

/// The step between the points of failure that a test tries. The full run tries every one.
fn stride(usual: usize) -> usize {
    if support::is_full_run() { 1 } else { usual }
}
