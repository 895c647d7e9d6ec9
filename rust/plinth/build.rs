//! Compiles each `kernels/<layer>/<name>.cu` into `$OUT_DIR/<layer>/<name>.fatbin`, for the library to embed.
//!
//! `PLINTH_NVCC` names the compiler, and `PLINTH_KERNELS=debug` builds with `-G` and assertions.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::SystemTime;
use std::{env, fs, io, thread};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const FLAGS: &[&str] = &[
    "--fatbin",
    "--std=c++20",
    "--generate-code=arch=compute_90,code=[sm_90,compute_90]",
    "-Xfatbin=-compress-all",
    "--Werror=all-warnings",
];

fn main() -> Result<()> {
    let kernels = Path::new("../../kernels").canonicalize()?;
    println!("cargo::rerun-if-changed={}", kernels.display());
    println!("cargo::rerun-if-env-changed=PLINTH_NVCC");
    println!("cargo::rerun-if-env-changed=PLINTH_KERNELS");
    println!("cargo::rustc-check-cfg=cfg(has_kernels)");

    let Some(nvcc) = find_nvcc() else {
        println!("cargo::warning=nvcc was not found, so Plinth is built with its CPU back end alone");
        return Ok(());
    };
    let compiler = Compiler { nvcc, mode: mode_flags()?, kernels, out: env::var("OUT_DIR")?.into() };
    compiler.compile_changed_modules()?;
    println!("cargo::rustc-cfg=has_kernels");
    Ok(())
}

fn find_nvcc() -> Option<OsString> {
    let on_path = || Command::new("nvcc").arg("--version").output().is_ok().then(|| "nvcc".into());
    env::var_os("PLINTH_NVCC").or_else(on_path)
}

fn mode_flags() -> Result<&'static [&'static str]> {
    match env::var("PLINTH_KERNELS").as_deref() {
        Err(_) | Ok("release") => Ok(&["-lineinfo", "-DNDEBUG"]),
        Ok("debug") => Ok(&["-G"]),
        Ok(other) => Err(format!("PLINTH_KERNELS must be release or debug, not {other}").into()),
    }
}

struct Compiler {
    nvcc: OsString,
    mode: &'static [&'static str],
    kernels: PathBuf,
    out: PathBuf,
}

impl Compiler {
    fn compile_changed_modules(&self) -> Result<()> {
        let queue = Mutex::new(self.sources()?);
        let next = || queue.lock().unwrap().pop();
        let work = || std::iter::from_fn(next).try_for_each(|source| self.compile_if_changed(&source));
        let jobs: usize = env::var("NUM_JOBS")?.parse()?;
        thread::scope(|scope| {
            let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
            workers.into_iter().try_for_each(|worker| worker.join().unwrap())
        })
    }

    fn sources(&self) -> io::Result<Vec<PathBuf>> {
        let mut sources = Vec::new();
        for layer in list(&self.kernels)?.iter().filter(|path| path.is_dir()) {
            sources.extend(list(layer)?.into_iter().filter(|path| path.extension() == Some("cu".as_ref())));
        }
        Ok(sources)
    }

    fn compile_if_changed(&self, source: &Path) -> Result<()> {
        let fatbin = self.out.join(source.strip_prefix(&self.kernels)?).with_extension("fatbin");
        let (depfile, stamp) = (fatbin.with_extension("d"), fatbin.with_extension("command"));
        let mut command = Command::new(&self.nvcc);
        command.args(FLAGS).args(self.mode).arg("-I").arg(&self.kernels);
        command.arg("-MMD").arg("-MF").arg(&depfile).arg("-o").arg(&fatbin).arg(source);

        // The stamp holds the command that last succeeded, so another compiler or mode also counts as a change.
        let command_line = format!("{command:?}");
        if fs::read_to_string(&stamp).is_ok_and(|last| last == command_line) && is_newer_than_inputs(&stamp, &depfile)?
        {
            return Ok(());
        }
        fs::create_dir_all(fatbin.parent().ok_or("a fatbin has no directory")?)?;
        let (mut stamp, started) = (fs::File::create(stamp)?, SystemTime::now());
        if !command.status().map_err(|error| format!("cannot run {}: {error}", self.nvcc.display()))?.success() {
            return Err(format!("nvcc failed on {}", source.display()).into());
        }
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

fn list(directory: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect()
}
