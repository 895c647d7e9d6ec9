//! Lets the kernels' branches guide libFuzzer, beside the Rust library's.

const COUNT: usize = 1 << 16;

/// libFuzzer clears this section before each input, and keeps the inputs that leave something new in it.
#[unsafe(link_section = "__libfuzzer_extra_counters")]
static mut COUNTERS: Counters = Counters([0; COUNT]);

/// libFuzzer goes through them a word at a time.
#[repr(C, align(64))]
struct Counters([u8; COUNT]);

/// Lends the counters to `coverage.cpp`, in the simulator.
pub fn count_kernel_blocks() {
    // SAFETY: both names end in NUL, and the simulator never unloads.
    let lend = unsafe {
        libc::dlsym(libc::dlopen(c"libcuda.so".as_ptr(), libc::RTLD_NOW), c"plinth_sim_count_blocks".as_ptr())
    };
    assert!(!lend.is_null(), "the CUDA driver is not the traced simulator");
    // SAFETY: that is the function's signature.
    let lend: extern "C" fn(*mut u8, usize) = unsafe { std::mem::transmute(lend) };
    lend((&raw mut COUNTERS).cast(), COUNT);
}
