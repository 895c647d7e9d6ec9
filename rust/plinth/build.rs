//! Compiles each `kernels/<path>.cu` into `$OUT_DIR/<path>.fatbin.zst`, for the library to embed.
//!
//! | Variable | Value |
//! | --- | --- |
//! | `PLINTH_NVCC` | The compiler, whose warnings are then errors. By default it is the one on the path, if any. |
//! | `PLINTH_ARCHITECTURES` | `all`, the default, or a list of machine codes and PTX such as `sm_80,compute_90`. |
//! | `PLINTH_KERNELS` | `release`, the default; `stripped`, without line tables; `debug`, with `-G` and assertions. |

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::SystemTime;
use std::{env, fs, io, thread};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The first with C++20, in CUDA's numbering.
const OLDEST_NVCC: u32 = 12_000;
/// The first whose threads are scheduled independently.
const OLDEST_ARCHITECTURE: u32 = 70;
const TURING: u32 = 75;
/// The kernels use nothing newer, so later cards' machine code is assembled from this PTX, which tests have run.
const NEWEST_PTX: u32 = 90;

fn main() -> Result<()> {
    let kernels = Path::new("../../kernels").canonicalize()?;
    println!("cargo::rerun-if-changed={}", kernels.display());
    for variable in ["PLINTH_NVCC", "PLINTH_ARCHITECTURES", "PLINTH_KERNELS"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    println!("cargo::rustc-check-cfg=cfg(has_kernels)");

    let Some(nvcc) = Nvcc::find()? else {
        println!("cargo::warning=nvcc 12 or later was not found, so Plinth is built with its CPU back end alone");
        describe_kernels(&[], 0);
        return Ok(());
    };
    let architectures = chosen_architectures(&nvcc)?;
    describe_kernels(&architectures, nvcc.version);
    println!("cargo::rustc-cfg=has_kernels");
    let flags = flags(&nvcc, &architectures)?;
    Compiler { nvcc: nvcc.program, flags, kernels, out: env::var("OUT_DIR")?.into() }.compile_changed_modules()
}

/// Tells `src/device/coverage.rs` what was built.
fn describe_kernels(architectures: &[String], nvcc_version: u32) {
    println!("cargo::rustc-env=PLINTH_BUILT_FOR={}", architectures.join(", "));
    println!("cargo::rustc-env=PLINTH_BUILT_BY={nvcc_version}");
}

struct Nvcc {
    program: OsString,
    version: u32,
    /// Whether it was asked for, not merely found.
    is_named: bool,
}

impl Nvcc {
    fn find() -> Result<Option<Self>> {
        match env::var_os("PLINTH_NVCC") {
            Some(program) => Self::examine(program, true).map(Some),
            None => Ok(Self::examine("nvcc".into(), false).ok()),
        }
    }

    fn examine(program: OsString, is_named: bool) -> Result<Self> {
        let banner = ask(&program, "--version")?;
        let release = banner.split("release ").nth(1).and_then(|rest| rest.split(',').next()?.split_once('.'));
        let (major, minor) = release.ok_or_else(|| format!("{} is not nvcc", program.display()))?;
        let version = major.parse::<u32>()? * 1000 + minor.parse::<u32>()? * 10;
        if version < OLDEST_NVCC {
            return Err(format!("{} is release {major}.{minor}, and 12 or later is needed", program.display()).into());
        }
        Ok(Self { program, version, is_named })
    }

    /// Machine code also runs on the later minor versions of its major one, so the first of each is enough, but
    /// for Turing, whose kernels are held to fewer blocks. PTX serves the cards that are newer than the compiler.
    fn all_architectures(&self) -> Result<Vec<String>> {
        let listed = ask(&self.program, "--list-gpu-code")?;
        let mut known: Vec<_> = listed.split_whitespace().filter_map(number_of).collect();
        known.retain(|number| *number >= OLDEST_ARCHITECTURE);
        known.sort();
        known.dedup_by_key(|number| (*number / 10, *number == TURING));
        Ok(known.iter().map(|number| format!("sm_{number}")).chain([format!("compute_{NEWEST_PTX}")]).collect())
    }
}

fn ask(nvcc: &OsString, option: &str) -> Result<String> {
    let answer = Command::new(nvcc).arg(option).output();
    Ok(String::from_utf8(answer.map_err(|error| format!("cannot run {}: {error}", nvcc.display()))?.stdout)?)
}

fn chosen_architectures(nvcc: &Nvcc) -> Result<Vec<String>> {
    match env::var("PLINTH_ARCHITECTURES").as_deref() {
        Err(_) | Ok("all") => nvcc.all_architectures(),
        Ok(list) => Ok(list.split(',').map(|name| name.trim().into()).collect()),
    }
}

fn number_of(architecture: &str) -> Option<u32> {
    architecture.strip_prefix("sm_").or(architecture.strip_prefix("compute_"))?.parse().ok()
}

fn flags(nvcc: &Nvcc, architectures: &[String]) -> Result<Vec<String>> {
    let mut flags = vec!["--fatbin".into(), "--std=c++20".into()];
    flags.extend(architecture_flags(architectures)?);
    // Zstd does far better than nvcc's own compression, since it finds what the codes for different cards share.
    flags.push("--no-compress".into());
    // A new warning from whichever compiler a user has must not stop an install.
    flags.extend(nvcc.is_named.then(|| "--Werror=all-warnings".into()));
    flags.extend(mode_flags()?.iter().map(ToString::to_string));
    Ok(flags)
}

fn architecture_flags(architectures: &[String]) -> Result<Vec<String>> {
    let mut by_ptx = BTreeMap::<u32, Vec<&str>>::new();
    for name in architectures {
        let number = number_of(name).filter(|number| *number >= OLDEST_ARCHITECTURE).ok_or_else(|| {
            format!("PLINTH_ARCHITECTURES takes sm_N and compute_N from {OLDEST_ARCHITECTURE}, not \"{name}\"")
        })?;
        let ptx = if name.starts_with("sm_") { number.min(NEWEST_PTX) } else { number };
        by_ptx.entry(ptx).or_default().push(name);
    }
    let codes = by_ptx.iter().map(|(ptx, all)| format!("--generate-code=arch=compute_{ptx},code=[{}]", all.join(",")));
    let has_volta = by_ptx.keys().any(|ptx| *ptx < 75);
    Ok(codes.chain(has_volta.then(|| "-Wno-deprecated-gpu-targets".into())).collect())
}

fn mode_flags() -> Result<&'static [&'static str]> {
    match env::var("PLINTH_KERNELS").as_deref() {
        Err(_) | Ok("release") => Ok(&["-lineinfo", "-DNDEBUG"]),
        Ok("stripped") => Ok(&["-DNDEBUG"]),
        Ok("debug") => Ok(&["-G"]),
        Ok(other) => Err(format!("PLINTH_KERNELS must be release, stripped or debug, not {other}").into()),
    }
}

/// The highest level takes minutes, which only the kernels of a release are worth.
fn zstd_level() -> i32 {
    if env::var("PLINTH_KERNELS").is_ok_and(|mode| mode == "stripped") { 19 } else { zstd::DEFAULT_COMPRESSION_LEVEL }
}

struct Compiler {
    nvcc: OsString,
    flags: Vec<String>,
    kernels: PathBuf,
    out: PathBuf,
}

impl Compiler {
    fn compile_changed_modules(&self) -> Result<()> {
        let queue = Mutex::new(sources_under(&self.kernels)?);
        let next = || queue.lock().unwrap().pop();
        let work = || std::iter::from_fn(next).try_for_each(|source| self.compile_if_changed(&source));
        let jobs: usize = env::var("NUM_JOBS")?.parse()?;
        thread::scope(|scope| {
            let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
            workers.into_iter().try_for_each(|worker| worker.join().unwrap())
        })
    }

    fn compile_if_changed(&self, source: &Path) -> Result<()> {
        let fatbin = self.out.join(source.strip_prefix(&self.kernels)?).with_extension("fatbin");
        let (depfile, stamp) = (fatbin.with_extension("d"), fatbin.with_extension("command"));
        let mut command = Command::new(&self.nvcc);
        command.args(&self.flags).arg("-I").arg(&self.kernels);
        command.arg("-MMD").arg("-MF").arg(&depfile).arg("-o").arg(&fatbin).arg(source);

        // The stamp holds the command that last succeeded, so another compiler or mode also counts as a change.
        let command_line = format!("{command:?}");
        if fs::read_to_string(&stamp).is_ok_and(|last| last == command_line) && is_newer_than_inputs(&stamp, &depfile)?
        {
            return Ok(());
        }
        fs::create_dir_all(fatbin.parent().ok_or("a fatbin has no directory")?)?;
        let (mut stamp, started) = (fs::File::create(stamp)?, SystemTime::now());
        if !command.status()?.success() {
            return Err(format!("nvcc failed on {}", source.display()).into());
        }
        fs::write(fatbin.with_extension("fatbin.zst"), zstd::bulk::compress(&fs::read(&fatbin)?, zstd_level())?)?;
        stamp.write_all(command_line.as_bytes())?;
        // A source that was edited while nvcc ran must count as newer.
        Ok(stamp.set_modified(started)?)
    }
}

/// Whether `path` is newer than every input that a Make-style dependency file names.
fn is_newer_than_inputs(path: &Path, depfile: &Path) -> io::Result<bool> {
    let built = modified(path)?;
    let rule = fs::read_to_string(depfile)?;
    let mut inputs = rule.split_whitespace().skip_while(|word| *word != ":").skip(1).filter(|word| *word != "\\");
    Ok(inputs.all(|input| modified(input.as_ref()).is_ok_and(|edited| edited < built)))
}

fn modified(path: &Path) -> io::Result<SystemTime> {
    fs::metadata(path)?.modified()
}

fn sources_under(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut sources = Vec::new();
    for entry in fs::read_dir(directory)? {
        match entry?.path() {
            path if path.is_dir() => sources.extend(sources_under(&path)?),
            path if path.extension() == Some("cu".as_ref()) => sources.push(path),
            _ => {}
        }
    }
    Ok(sources)
}
