//! `plinth rewrite`, run as a user runs it, on the default device.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use parquet::basic::{CompressionCodec, Encoding};
use parquet::file::metadata::ParquetMetaDataReader;
use tempfile::TempDir;

const PLINTH: &str = env!("CARGO_BIN_EXE_plinth");
const ORDERS: &str = "../../tests/data/orders.parquet";

fn copy_of_orders() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("orders.parquet");
    fs::copy(ORDERS, &path).unwrap();
    (folder, path)
}

fn rewrite(mut command: Command, path: &Path, words: &str) -> (Option<i32>, String) {
    let Output { status, stderr, .. } =
        command.arg("rewrite").args([path, path]).args(words.split_whitespace()).output().unwrap();
    (status.code(), String::from_utf8(stderr).unwrap())
}

fn printed(path: &Path) -> String {
    let output = Command::new(PLINTH).arg("cat").arg(path).output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_file_is_rewritten_onto_itself_with_its_options_and_its_key_values() {
    use CompressionCodec::*;
    let (_folder, path) = copy_of_orders();
    let words =
        "--codec zstd --codec id=cascaded --codec city=NONE --encoding day=delta-binary-packed --row-group-rows 200";
    assert_eq!(rewrite(Command::new(PLINTH), &path, words), (Some(0), String::new()));
    assert_eq!(printed(&path), printed(ORDERS.as_ref()));

    let footer = ParquetMetaDataReader::new().parse_and_finish(&File::open(&path).unwrap()).unwrap();
    let codecs: Vec<_> = footer.row_group(0).columns().iter().map(|chunk| chunk.compression_codec()).collect();
    assert_eq!((footer.row_group(1).num_rows(), codecs), (100, vec![LZO, ZSTD, ZSTD, ZSTD, UNCOMPRESSED, ZSTD, ZSTD]));
    assert!(footer.row_group(0).column(6).encodings_mask().is_set(Encoding::DELTA_BINARY_PACKED));
    let keys: Vec<_> = footer.file_metadata().key_value_metadata().unwrap().iter().map(|pair| &pair.key).collect();
    assert_eq!(keys, ["origin", "plinth.cascaded"]);
}

#[test]
fn with_no_options_a_file_keeps_its_codec_and_its_row_groups() {
    let (_folder, path) = copy_of_orders();
    for words in ["--codec gzip", ""] {
        assert_eq!(rewrite(Command::new(PLINTH), &path, words), (Some(0), String::new()));
    }
    let footer = ParquetMetaDataReader::new().parse_and_finish(&File::open(&path).unwrap()).unwrap();
    let groups: Vec<_> =
        footer.row_groups().iter().map(|group| (group.num_rows(), group.column(0).compression_codec())).collect();
    assert_eq!(groups, [(100, CompressionCodec::GZIP); 3]);
}

#[test]
fn a_failure_leaves_the_file_as_it_was() {
    let (folder, path) = copy_of_orders();
    // A limit on the size of files stands in for a full disk.
    let mut cramped = Command::new("sh");
    cramped.args(["-c", "trap '' XFSZ; ulimit -f 4; exec \"$0\" \"$@\"", PLINTH]);
    for (command, words, start) in [
        (cramped, "--device cpu", format!("I/O error: {}: File too large", path.display())),
        (
            Command::new(PLINTH),
            "--codec city=cascaded",
            format!("invalid argument: {}: column \"city\"", path.display()),
        ),
        (Command::new(PLINTH), "--codec brotli", "invalid argument: invalid value 'brotli'".to_owned()),
    ] {
        let (status, message) = rewrite(command, &path, words);
        assert!(status == Some(1) && message.starts_with(&start), "{message}");
        assert!(fs::read(&path).unwrap() == fs::read(ORDERS).unwrap());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
