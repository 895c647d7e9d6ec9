//! The controls of the simulator, and the fault that a real driver can be given too.

use std::ffi::{CStr, CString};
use std::mem::transmute_copy;
use std::process::Command;
use std::{env, fs};

use parking_lot::{Mutex, MutexGuard};

/// As `tests/simulator/driver/api.h` describes them.
#[derive(Clone, Copy)]
pub struct Simulator {
    pub fail_allocations: extern "C" fn(first: u64, count: u64) -> u64,
    pub stall_queries: extern "C" fn(bool),
    live_bytes: extern "C" fn() -> u64,
    pinned_bytes: extern "C" fn() -> u64,
}

impl Simulator {
    /// Gives nothing where the driver is a real one, or GPUs are not being tested.
    pub fn find() -> Option<Self> {
        env::var_os("PLINTH_TEST_CUDA")?;
        let driver = c"libcuda.so.1";
        // SAFETY: each field has its control's type.
        unsafe {
            Some(Self {
                fail_allocations: function(driver, c"plinth_sim_fail_allocations")?,
                stall_queries: function(driver, c"plinth_sim_stall_queries")?,
                live_bytes: function(driver, c"plinth_sim_live_bytes")?,
                pinned_bytes: function(driver, c"plinth_sim_pinned_bytes")?,
            })
        }
    }

    /// The bytes of device memory, and of pinned memory, that the driver has handed out.
    pub fn held_bytes(self) -> (u64, u64) {
        ((self.live_bytes)(), (self.pinned_bytes)())
    }
}

/// Keeps other tests away from the driver.
pub fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock()
}

/// Compiles and calls `lose_device` of `tests/c/staged_faults.h`.
pub fn lose_device() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("staged_faults.h"), include_str!("../../../../tests/c/staged_faults.h")).unwrap();
    fs::write(folder.path().join("staged_faults.c"), include_str!("../../../../tests/c/staged_faults.c")).unwrap();
    let arguments = ["-shared", "-fPIC", "staged_faults.c", "-ldl", "-o", "faults.so"];
    assert!(Command::new("cc").current_dir(&folder).args(arguments).status().unwrap().success());
    let library = CString::new(folder.path().join("faults.so").to_str().unwrap()).unwrap();
    // SAFETY: that is its type.
    unsafe { function::<extern "C" fn()>(&library, c"lose_device") }.unwrap()();
}

/// # Safety
///
/// `Function` must be the type of the library's function of this name, if it has one.
unsafe fn function<Function>(library: &CStr, name: &CStr) -> Option<Function> {
    // SAFETY: the names are C strings, the library is never closed, and the caller vouches for the type.
    unsafe {
        let library = libc::dlopen(library.as_ptr(), libc::RTLD_LAZY);
        let symbol = if library.is_null() { library } else { libc::dlsym(library, name.as_ptr()) };
        (!symbol.is_null()).then(|| transmute_copy(&symbol))
    }
}
