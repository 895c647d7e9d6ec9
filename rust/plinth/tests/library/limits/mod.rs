//! Input at and past the stated limits.

mod depth;
mod growth;
mod sizes;

use std::process::Command;
use std::{env, fs};

/// Runs `body` in a process of its own, where running out of stack or memory ends only the test called `name`.
fn alone(name: &str, body: impl FnOnce()) {
    const IS_ALONE: &str = "PLINTH_TEST_ALONE";
    if env::var_os(IS_ALONE).is_some() {
        return body();
    }
    let child = Command::new(env::current_exe().unwrap()).args(["--exact", name]).env(IS_ALONE, "1").output().unwrap();
    let printed = String::from_utf8_lossy(&child.stdout) + String::from_utf8_lossy(&child.stderr);
    assert!(child.status.success() && printed.contains(" 1 passed"), "{}: {printed}", child.status);
}

/// From now on, the process cannot allocate more than this beyond what it has, even if it never touches it.
fn cap_memory(more: u64) {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmData:")?.strip_suffix("kB")).unwrap();
    let bytes = 1024 * kilobytes.trim().parse::<u64>().unwrap() + more;
    // SAFETY: it only reads the struct.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_DATA, &libc::rlimit { rlim_cur: bytes, rlim_max: bytes }) }, 0);
}

/// The time that all its threads have run, which other processes do not add to.
fn seconds_used() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only writes the struct.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) }, 0);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}
