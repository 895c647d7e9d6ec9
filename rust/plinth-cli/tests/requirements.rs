//! What the command says of drivers and cards that the simulator pretends to be.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// The simulator's library, if these tests run under `./dev sim`.
fn simulator() -> Option<PathBuf> {
    env::var_os("PLINTH_TEST_CUDA")?;
    let folders = env::var_os("LD_LIBRARY_PATH")?;
    let folder = env::split_paths(&folders).find(|folder| folder.ends_with("target/sim"))?;
    Some(folder.join("libcuda.so"))
}

/// What `plinth stats` prints on standard error, which is nothing if it succeeds.
fn complaint(device: &str, (variable, value): (&str, &str)) -> String {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/data/orders.parquet");
    let mut command = Command::new(env!("CARGO_BIN_EXE_plinth"));
    let output = command.args(["stats", file, "--device", device]).env(variable, value).output().unwrap();
    assert_eq!(output.status.success(), output.stderr.is_empty());
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn an_old_driver_is_told_which_is_needed() {
    let Some(_) = simulator() else { return };
    let old = ("PLINTH_SIM_DRIVER_VERSION", "11080");
    let expected = "no device: the driver supports CUDA 11.8, and CUDA 12.0 (driver 525) is needed\n";
    assert_eq!(complaint("cuda", old), expected);
    assert_eq!(complaint("auto", old), "");
}

#[test]
fn an_old_card_is_told_which_is_needed() {
    let Some(_) = simulator() else { return };
    let old = ("PLINTH_SIM_ARCHITECTURE", "61");
    let message = complaint("cuda", old);
    assert!(message.starts_with("no device: Plinth simulator is sm_61, and this build needs sm_"), "{message}");
    assert_eq!(complaint("auto", old), "");
}

/// Containers get the driver under its versioned name alone.
#[test]
fn the_driver_is_found_without_its_development_link() {
    let Some(library) = simulator() else { return };
    let folder = tempfile::tempdir().unwrap();
    fs::copy(library, folder.path().join("libcuda.so.1")).unwrap();
    assert_eq!(complaint("cuda", ("LD_LIBRARY_PATH", folder.path().to_str().unwrap())), "");
}

/// An image with the toolkit may have its stub earlier on the path.
#[test]
fn the_driver_is_found_before_a_stub() {
    let Some(library) = simulator() else { return };
    let (stubs, drivers) = (tempfile::tempdir().unwrap(), library.parent().unwrap());
    let source = stubs.path().join("stub.c");
    fs::write(&source, "int cuDriverGetVersion(int* version) { return 34; }").unwrap();
    let built = Command::new("cc").arg("-shared").arg(source).arg("-o").arg(stubs.path().join("libcuda.so")).status();
    assert!(built.unwrap().success());
    let path = env::join_paths([stubs.path(), drivers]).unwrap();
    assert_eq!(complaint("cuda", ("LD_LIBRARY_PATH", path.to_str().unwrap())), "");
}
