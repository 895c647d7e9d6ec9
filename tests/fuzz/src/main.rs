//! The fuzz targets, in one libFuzzer program that `./dev fuzz` builds and runs on the simulator.
//!
//! Each target gives its input to the CPU and to the kernels. Either may refuse it. A finding is a crash, a panic, a
//! hang, a leak, an error that blames Plinth or the device, or two results that differ.
//!
//! `PLINTH_FUZZ_TARGET` names the target, and without it the program lists them. Its seeds are first written to the
//! folder `PLINTH_FUZZ_SEEDS`, if that is set.
#![no_main]

mod chunk;
mod codec;
mod coverage;
mod devices;
mod file;
mod pages;
mod reading;
mod samples;
mod watch;

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs, process};

use plinth::Codec;

use self::devices::Devices;

#[derive(Clone, Copy)]
enum Target {
    File,
    Chunk,
    Pages,
    Codec(Codec),
}

const NAMES: [&str; 9] = ["file", "chunk", "pages", "snappy", "lz4", "deflate", "gzip", "zstd", "cascaded"];

impl Target {
    fn named(name: &str) -> Self {
        match name {
            "file" => Self::File,
            "chunk" => Self::Chunk,
            "pages" => Self::Pages,
            codec => Self::Codec(codec.parse().expect("the name of a target")),
        }
    }

    fn seeds(self) -> Vec<Vec<u8>> {
        match self {
            Self::File => file::seeds(),
            Self::Chunk => chunk::seeds(&DEVICES.cpu),
            Self::Pages => pages::seeds(),
            Self::Codec(codec) => codec::seeds(&DEVICES.cpu, codec),
        }
    }

    /// Gives `None` for an input that is too short to say what to do.
    fn run(self, input: &[u8]) -> Option<()> {
        match self {
            Self::File => file::run(&DEVICES, input),
            Self::Chunk => chunk::run(&DEVICES, input),
            Self::Pages => pages::run(&DEVICES, input),
            Self::Codec(codec) => codec::run(&DEVICES, codec, input),
        }
    }
}

static DEVICES: LazyLock<Devices> = LazyLock::new(Devices::open);
static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let Ok(name) = env::var("PLINTH_FUZZ_TARGET") else {
        println!("{}", NAMES.join("\n"));
        process::exit(0);
    };
    Target::named(&name)
});

fn start() {
    let target = *TARGET;
    if let Some(folder) = env::var_os("PLINTH_FUZZ_SEEDS") {
        for (number, seed) in target.seeds().iter().enumerate() {
            fs::write(Path::new(&folder).join(format!("seed-{number}")), seed).unwrap();
        }
    }
    coverage::count_kernel_blocks();
    watch::see_caught_panics(&DEVICES);
}

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| {
    TARGET.run(input);
    watch::check_for_leaks(&DEVICES);
});
