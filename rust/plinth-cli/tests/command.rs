//! The built command, run as a user runs it, on the default device.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, chown};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output, Stdio};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::*;
use arrow_ipc::reader::StreamReader;
use parquet::arrow::ArrowWriter;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};

fn table<const N: usize>(columns: [(&str, ArrayRef); N]) -> RecordBatch {
    RecordBatch::try_from_iter_with_nullable(columns.map(|(name, column)| (name, column, true))).unwrap()
}

/// In the types that `cat` writes.
fn sales() -> RecordBatch {
    let prices = Decimal128Array::from(vec![Some(-5), None, Some(10i128.pow(30))]);
    table([
        ("id", Arc::new(Int64Array::from(vec![i64::MAX, i64::MAX, 1]))),
        ("name", Arc::new(LargeStringArray::from(vec![Some("pear"), Some("fig"), None]))),
        ("price", Arc::new(prices.with_precision_and_scale(38, 2).unwrap())),
        ("day", Arc::new(Date32Array::from(vec![0, 59, i32::MAX]))),
        ("at", Arc::new(TimestampMillisecondArray::from(vec![1500, 0, 7]).with_timezone("UTC"))),
        ("ratio", Arc::new(Float64Array::from(vec![f64::NAN, 0.5, f64::NEG_INFINITY]))),
    ])
}

fn parquet(table: &RecordBatch) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(2.max(table.num_rows() / 2)));
    let mut writer = ArrowWriter::try_new(file.as_file(), table.schema(), Some(properties.build())).unwrap();
    writer.write(table).unwrap();
    writer.close().unwrap();
    file
}

fn plinth(words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_plinth"));
    command.args(words.split_whitespace());
    command
}

fn succeeds(command: &mut Command) -> Vec<u8> {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert_eq!((status.code(), String::from_utf8_lossy(&stderr).as_ref()), (Some(0), ""));
    stdout
}

fn printed(words: &str, table: &RecordBatch) -> String {
    String::from_utf8(succeeds(plinth(words).arg(parquet(table).path()))).unwrap()
}

/// The one line that a failure prints.
fn failure(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), message.lines().count()), (Some(1), 1), "{message}");
    message
}

fn cat_arrow(words: &str, table: &RecordBatch) -> StreamReader<std::io::Cursor<Vec<u8>>> {
    let bytes = succeeds(plinth("cat --format arrow").args(words.split_whitespace()).arg(parquet(table).path()));
    StreamReader::try_new(std::io::Cursor::new(bytes), None).unwrap()
}

#[test]
fn histogram_counts_in_the_bins_given() {
    let counts = |words| printed(&format!("histogram --format json --column {words}"), &sales());
    assert_eq!(counts("id --bins 2 --lower=-9223372036854775807 --upper 9223372036854775807"), "[0, 1]\n");
    assert_eq!(counts("price --edges -0.05,0,1e28,1e29"), "[1, 0, 1]\n");
    assert_eq!(counts("day --bins 2 --lower 1970-01-01 --upper 1970-03-02"), "[1, 1]\n");
    assert_eq!(counts("at --edges 0,1970-01-01T00:00:01Z,2000"), "[2, 1]\n");
    let spaced = ["--edges", "-0.05, 0, 1e28\r"];
    let file = parquet(&sales());
    assert_eq!(succeeds(plinth("histogram --format json --column price").args(spaced).arg(file.path())), b"[1, 0]\n");
    let mistake = |words| failure(plinth(&format!("histogram --column {words}")).arg(parquet(&sales()).path()));
    assert_eq!(mistake("id --bins 0"), "invalid argument: a histogram cannot have zero bins\n");
    assert_eq!(mistake("name"), "invalid argument: a histogram does not apply to a string column\n");
    assert_eq!(mistake("ratio --lower NaN"), "invalid argument: the lower bound is NaN\n");
    assert!(mistake("day --upper soon").contains("\"soon\" is not a bound"));
}

#[test]
fn histogram_finds_a_range_that_holds_the_greatest_value() {
    let counts = |column| printed(&format!("histogram --format json --bins 2 --column {column}"), &sales());
    assert_eq!(["id", "price", "ratio"].map(counts), ["[1, 2]\n", "[1, 1]\n", "[1, 0]\n"]);
    let floats = [Some(0.0), Some(f32::INFINITY), Some(1.0), Some(3.0), None];
    let table = table([("x", Arc::new(Float32Array::from(floats.to_vec())))]);
    let bars = format!("[0.0, 1.5)  2  {}\n[1.5, 3.0]  1  {}\n", "#".repeat(50), "#".repeat(25));
    assert_eq!(printed("histogram --column x --bins 2", &table), bars);
    assert_eq!(printed("histogram --column x --bins 2 --format json", &table.slice(4, 1)), "[0, 0]\n");
}

#[test]
fn cat_writes_an_arrow_stream() {
    let batches = |words| cat_arrow(words, &sales()).map(Result::unwrap).collect::<Vec<_>>();
    assert_eq!(batches(""), [sales()]);
    assert_eq!(batches("--columns day,id --checking"), [sales().project(&[3, 0]).unwrap()]);
}

#[test]
fn a_file_of_no_rows_still_has_its_schema() {
    let empty = sales().slice(0, 0);
    let stream = cat_arrow("", &empty);
    assert_eq!((stream.schema(), stream.count()), (empty.schema(), 0));
    assert!(printed("cat", &empty).contains("| id | name | price | day | at | ratio |"));
    let stats: Value = serde_json::from_str(&printed("stats --format json", &empty)).unwrap();
    assert_eq!(stats["id"], json!({"count": 0, "null_count": 0, "min": null, "max": null, "sum": null}));
}

#[test]
fn cat_prints_a_table() {
    let expected = "\
+------+------------+--------------------------+
| name | day        | at                       |
+==============================================+
| pear | 1970-01-01 | 1970-01-01T00:00:01.500Z |
| fig  | 1970-03-01 | 1970-01-01T00:00:00Z     |
| null | 2147483647 | 1970-01-01T00:00:00.007Z |
+------+------------+--------------------------+
";
    assert_eq!(printed("cat --columns name,day,at", &sales()), expected);
}

#[test]
fn cat_stops_at_the_limit_of_rows_that_pass_the_filter() {
    let names = |words: &str| {
        let batches = cat_arrow(&format!("--columns name {words}"), &sales()).map(Result::unwrap);
        let names = batches.flat_map(|batch| (0..batch.num_rows()).map(move |row| batch.column(0).slice(row, 1)));
        names.map(|name| name.as_string::<i64>().value(0).to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(names("--limit 2"), ["pear", "fig"]);
    assert_eq!(names("--filter ratio<1"), ["fig", ""]);
    assert_eq!(names("--filter ratio<1 --limit 1"), ["fig"]);
    assert_eq!((names("--limit 0").len(), names("--limit 9").len()), (0, 3));
}

#[test]
fn schema_describes_the_footer() {
    let lists =
        ListArray::from_iter_primitive::<types::Int8Type, _, _>([Some([Some(4), None]), None, Some([Some(-1); 2])]);
    let file = table([("lists", Arc::new(lists))]);
    let footer: Value = serde_json::from_str(&printed("schema --statistics --format json", &file)).unwrap();
    let element = json!({"name": "item", "type": "int8", "nullable": true, "id": null, "stored_as": "INT32"});
    assert_eq!(
        footer["fields"],
        json!([{"name": "lists", "type": "list", "nullable": true, "id": null, "fields": [element]}])
    );
    assert_eq!((&footer["rows"], &footer["key_values"][0]["key"]), (&json!(3), &json!("ARROW:schema")));
    let chunk = &footer["row_groups"][1]["columns"][0];
    assert_eq!(json!([chunk["column"], chunk["values"], chunk["min"]]), json!(["lists.list.item", 2, -1]));

    let tables = printed("schema", &file);
    assert!(tables.starts_with("3 rows, written by parquet-rs") && !tables.contains("codec"), "{tables}");
    assert!(tables.contains("| lists  | list | true     |    |           |\n|   item | int8 | true "), "{tables}");
}

#[test]
fn text_cannot_control_the_terminal() {
    let file = table([("a\nb", Arc::new(StringArray::from(vec!["\u{1b}[2J\u{202e}é"])))]);
    for words in ["cat", "stats", "schema --statistics"] {
        let text = printed(words, &file);
        assert!(text.contains(r"a\nb") && text.contains(r"\u{1b}[2J\u{202e}é"), "{text}");
    }
    assert!(failure(plinth("cat").arg("no\nfile")).starts_with(r"I/O error: no\nfile: "));
    assert_eq!(
        cat_arrow("", &file).next().unwrap().unwrap().column(0).as_string::<i64>().value(0),
        "\u{1b}[2J\u{202e}é"
    );
}

#[test]
fn a_nul_in_a_name_stops_only_the_export() {
    let dates = table([("a\0b", Arc::new(Date32Array::from(vec![0])))]);
    assert!(printed("stats --format json", &dates).contains(r#""a\u0000b""#));
    assert!(
        failure(plinth("cat").arg(parquet(&dates).path())).starts_with(r#"unsupported: the name "a\0b" has a NUL"#)
    );
}

#[test]
fn stats_are_exact_and_readable() {
    let expected = r#"{
        "id": {"count": 3, "null_count": 0, "min": 1, "max": 9223372036854775807, "sum": 18446744073709551615},
        "name": {"count": 2, "null_count": 1, "min": "fig", "max": "pear", "sum": null},
        "price": {"count": 2, "null_count": 1, "min": -0.05, "max": 10000000000000000000000000000.00,
                  "sum": 9999999999999999999999999999.95},
        "day": {"count": 3, "null_count": 0, "min": "1970-01-01", "max": "2147483647", "sum": null},
        "at": {"count": 3, "null_count": 0, "min": "1970-01-01T00:00:00Z", "max": "1970-01-01T00:00:01.500Z",
               "sum": null},
        "ratio": {"count": 3, "null_count": 0, "min": "-inf", "max": "NaN", "sum": "NaN"}
    }"#;
    let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    assert_eq!(parse(&printed("stats --format json", &sales())), parse(expected));
    assert!(
        printed("stats --columns name", &sales()).contains("| name   | string | 2     | 1          | fig | pear |")
    );
}

#[test]
fn stats_take_only_the_rows_that_pass_the_filter() {
    let file = parquet(&sales());
    let stats = |filter| {
        let mut command = plinth("stats --format json --columns id --filter");
        command.arg(filter).arg(file.path());
        command
    };
    let found: Value = serde_json::from_slice(&succeeds(&mut stats("price > 0 or name = 'plum'"))).unwrap();
    assert_eq!(found, json!({"id": {"count": 1, "null_count": 0, "min": 1, "max": 1, "sum": 1}}));
    assert!(failure(&mut stats("id + 1")).contains("id + 1 is int64, not boolean"));
    assert!(failure(&mut stats("id + 1 > 0")).contains("id + 1 does not fit int64"));
    assert!(failure(&mut stats("id >")).starts_with("invalid argument: at character 5"));
}

#[test]
fn stats_are_given_for_each_group_in_the_order_of_the_keys() {
    let rows = table([
        ("shop", Arc::new(Int8Array::from(vec![Some(10), None, Some(9), Some(10)]))),
        ("id", Arc::new(Int64Array::from(vec![Some(i64::MAX), None, Some(-1), Some(2)]))),
        ("ratio", Arc::new(Float32Array::from(vec![f32::NAN, 0.5, 1.0, 2.0]))),
    ]);
    let group = |shop: Value, rows: u64, id: Value| json!({"key": {"shop": shop}, "rows": rows, "columns": {"id": id}});
    let expected = json!([
        group(Value::Null, 1, json!({"count": 0, "null_count": 1, "min": null, "max": null, "sum": null})),
        group(9.into(), 1, json!({"count": 1, "null_count": 0, "min": -1, "max": -1, "sum": -1})),
        group(10.into(), 2, json!({"count": 2, "null_count": 0, "min": 2, "max": i64::MAX, "sum": (1u64 << 63) + 1})),
    ]);
    let found = printed("stats --group-by shop --columns id --format json", &rows);
    assert_eq!(serde_json::from_str::<Value>(&found).unwrap(), expected);
    let filtered = printed("stats --group-by shop --columns shop --filter ratio<1.5", &rows);
    assert!(filtered.contains("| null | 1    |\n| 9    | 1    |\n+"), "{filtered}");
    assert!(
        printed("stats --group-by shop", &rows).contains("| 10   | 2    | ratio  | 2     | 0          | 2.0  | NaN ")
    );
}

#[test]
fn groups_are_in_the_order_of_values_and_not_of_their_text() {
    let keys = |keys: ArrayRef| {
        let groups: Vec<Value> =
            serde_json::from_str(&printed("stats --group-by k --format json", &table([("k", keys)]))).unwrap();
        groups.iter().map(|group| group["key"]["k"].clone()).collect::<Value>()
    };
    let floats = vec![f64::NAN, 1.0, f64::INFINITY, f64::NEG_INFINITY];
    assert_eq!(keys(Arc::new(Float64Array::from(floats))), json!(["-inf", 1.0, "inf", "NaN"]));
    assert_eq!(keys(Arc::new(Int64Array::from(vec![i64::MIN + 1, i64::MIN]))), json!([i64::MIN, i64::MIN + 1]));
    assert_eq!(keys(Arc::new(NullArray::new(2))), json!([null]));
    assert!(printed("stats --group-by id --format json --filter id<0", &sales()).starts_with("[]"));
}

#[test]
fn a_sum_past_76_digits_is_an_overflow() {
    let nines = "9".repeat(76).parse().unwrap();
    let decimals = Decimal256Array::from_value(nines, 2).with_precision_and_scale(76, 0).unwrap();
    assert!(printed("stats --format json", &table([("x", Arc::new(decimals))])).contains(r#""sum": "overflow""#));
}

#[test]
fn devices_lists_the_cpu() {
    let listed = String::from_utf8(succeeds(&mut plinth("devices"))).unwrap();
    assert!(listed.lines().any(|line| line.starts_with("| cpu ") && line.contains("| usable ")), "{listed}");
    assert_eq!(failure(&mut plinth("devices --device cuda:99")), "no device: there is no cuda:99\n");
}

#[test]
fn a_bad_file_gives_its_kind_its_name_and_the_cause() {
    let file = parquet(&sales());
    let (path, good) = (file.path(), fs::read(file.path()).unwrap());
    let fails_with = |bytes: &[u8], cause: &str| {
        fs::write(path, bytes).unwrap();
        let message = failure(plinth("stats").arg(path));
        assert!(message.starts_with(&format!("corrupt input: {}: {cause}", path.display())), "{message}");
    };
    fails_with(b"", "the file is empty");
    fails_with(&good[..good.len() / 2], "the file does not end in \"PAR1\"");
    fails_with(&[b"PAR1", &[0xff; 20][..], &good[24..]].concat(), "column \"id\", row group 0, page 0: ");
    assert!(failure(plinth("cat").arg("/no/such/file")).starts_with("I/O error: /no/such/file: "));
}

#[test]
fn cascaded_takes_a_type_and_layers() {
    let folder = tempfile::tempdir().unwrap();
    let (plain, packed) = (folder.path().join("plain"), folder.path().join("packed"));
    fs::write(&plain, (0..1000_i64).flat_map(|index| (3 * index).to_le_bytes()).collect::<Vec<_>>()).unwrap();
    let size = |options: &str| {
        succeeds(plinth(&format!("compress --codec cascaded {options}")).args([&plain, &packed]));
        fs::metadata(&packed).unwrap().len()
    };
    assert_eq!(size("--type int64"), 32);
    assert_eq!(size("--type uint64 --layers bit-packing"), 1524);
    assert_eq!(size("--type int64 --layers run-length,delta,bit-packing"), 35);
    for options in ["cascaded --type float32", "cascaded --layers huffman", "snappy --type int64"] {
        let message = failure(plinth(&format!("compress --codec {options}")).args([&plain, &packed]));
        assert!(message.starts_with("invalid argument: "), "{message}");
    }
}

#[test]
fn usage_mistakes_are_invalid_arguments() {
    for words in ["", "dog", "cat", "cat x --format xml", "devices --device gpu"] {
        assert!(failure(&mut plinth(words)).starts_with("invalid argument: "), "{words}");
    }
    let file = parquet(&sales());
    for words in ["cat --columns cost", "stats --format json --columns id,id"] {
        assert!(failure(plinth(words).arg(file.path())).starts_with("invalid argument: "), "{words}");
    }
    assert!(String::from_utf8(succeeds(&mut plinth("--help"))).unwrap().contains("Usage: plinth"));
}

#[test]
fn a_closed_pipe_is_quiet_and_a_full_disk_is_not() {
    let file = parquet(&sales());
    for words in ["cat", "cat --format arrow", "stats --format json"] {
        let (_, closed) = std::io::pipe().unwrap();
        assert_eq!(succeeds(plinth(words).arg(file.path()).stdout(closed)), b"");
        let full = Stdio::from(File::options().write(true).open("/dev/full").unwrap());
        assert!(failure(plinth(words).arg(file.path()).stdout(full)).starts_with("I/O error: standard output: "));
    }
}

/// A command that runs in `folder`.
fn plinth_in(folder: &TempDir, words: &str) -> Command {
    let mut command = plinth(words);
    command.current_dir(folder);
    command
}

#[test]
fn a_file_is_compressed_and_restored_in_place() {
    let (folder, plain) = (TempDir::new().unwrap(), b"0123".repeat(500));
    let path = folder.path().join("file");
    fs::write(&path, &plain).unwrap();
    for codec in ["snappy", "lz4", "deflate", "gzip", "zstd", "cascaded"] {
        succeeds(&mut plinth_in(&folder, &format!("compress file file --codec {codec}")));
        assert!(fs::metadata(&path).unwrap().len() < 500, "{codec}");
        succeeds(&mut plinth_in(&folder, &format!("decompress file file --codec {codec} --size 2000")));
        assert_eq!(fs::read(&path).unwrap(), plain, "{codec}");
    }
}

#[test]
fn a_failed_decompression_changes_no_file() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("abc"), b"\x03\x08abc").unwrap();
    for (words, start) in [
        ("abc abc --codec snappy --size 2", "invalid argument: abc: the output is too small"),
        ("abc new --codec snappy --size 4", "corrupt input: abc: it holds 3 plain bytes, not 4"),
        ("abc new --codec zstd --size 3", "corrupt input: abc: the compressed bytes are damaged"),
        ("abc new --codec snappy --size 2147483648", "invalid argument"),
        ("abc new --codec lzo --size 3", "invalid argument"),
        ("absent new --codec snappy --size 3", "I/O error: absent"),
        ("abc absent/new --codec snappy --size 3", "I/O error: absent/new"),
    ] {
        let message = failure(&mut plinth_in(&folder, &format!("decompress {words}")));
        assert!(message.starts_with(start), "{message}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    assert_eq!(succeeds(&mut plinth_in(&folder, "decompress abc /dev/stdout --codec snappy --size 3")), b"abc");
}

#[test]
fn bench_codecs_prints_the_chosen_rows() {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("chunks")).unwrap();
    fs::write(folder.path().join("chunks/shipdate.raw"), vec![7; 1 << 20]).unwrap();
    let words = "bench codecs . --device cpu --runs 1 compress/cascaded/ship decompress/cascaded/shipdate/64K";
    let printed = String::from_utf8(succeeds(&mut plinth_in(&folder, words))).unwrap();
    let rows = printed.lines().skip(1).map(|line| line.split_whitespace().collect::<Vec<_>>());
    let expected = [
        ("decompress/cascaded/shipdate/64K", false),
        ("compress/cascaded/shipdate/64K", true),
        ("compress/cascaded/shipdate/1024K", true),
    ];
    assert_eq!(rows.map(|row| (row[0], row[2] != "0")).collect::<Vec<_>>(), expected);
}

#[test]
fn bench_relational_prints_the_chosen_rows() {
    let words = "bench relational . --device cpu --runs 1 keys/partition/null/6m";
    let printed = String::from_utf8(succeeds(&mut plinth_in(&TempDir::new().unwrap(), words))).unwrap();
    assert!(printed.lines().skip(1).map(|line| line.split(' ').next()).eq([Some("keys/partition/null/6m")]));
}

/// Runs a script in `folder`, where `"$0"` is the command.
fn shell(folder: &TempDir, script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-ec", script, env!("CARGO_BIN_EXE_plinth")]).current_dir(folder);
    command
}

/// A folder with the input of each of [`WRITERS`].
fn inputs() -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::copy(parquet(&sales()).path(), folder.path().join("table")).unwrap();
    fs::write(folder.path().join("abc"), b"\x03\x08abc").unwrap();
    folder
}

/// The subcommands that write a file, up to its name.
const WRITERS: [&str; 3] = ["compress --codec gzip abc", "decompress --codec snappy --size 3 abc", "rewrite table"];

#[test]
fn an_output_that_the_shell_opened_is_written_as_the_shell_asked() {
    let folder = inputs();
    for writer in WRITERS {
        let bytes = succeeds(&mut shell(&folder, &format!("\"$0\" {writer} plain; cat plain")));
        let wanted = [b"before\n", &bytes[..], b"after\n"].concat();
        for script in [
            "echo before > log; WRITE /dev/stdout >> log; echo after >> log",
            "echo before > log; WRITE /dev/stderr 2>> log; echo after >> log",
            "echo before > log; WRITE /dev/fd/7 7>> log; echo after >> log",
            "echo before > log; exec 7>> log; WRITE /proc/$$/fd/7; echo after >&7",
            "{ echo before; WRITE /dev/stdout; echo after; } > log",
            "{ echo before; WRITE /proc/self/fd/1; echo after; } > log",
            "{ echo before; WRITE /dev/stdout; echo after; } | cat > log",
        ] {
            succeeds(&mut shell(&folder, &script.replace("WRITE", &format!("\"$0\" {writer}"))));
            assert!(fs::read(folder.path().join("log")).unwrap() == wanted, "{writer}: {script}");
        }
    }
}

#[test]
fn a_replaced_output_keeps_its_owner_and_its_protection() {
    let folder = inputs();
    let (out, is_root) = (folder.path().join("out"), fs::metadata(&folder).unwrap().uid() == 0);
    let owner_and_mode = || fs::metadata(&out).map(|found| (found.uid(), found.gid(), found.mode())).unwrap();
    for writer in WRITERS {
        succeeds(&mut shell(&folder, "rm -f out; echo old > out; chmod 440 out"));
        let before = chown(&out, is_root.then_some(12), is_root.then_some(34)).map(|()| owner_and_mode()).unwrap();
        let mut command = plinth_in(&folder, &format!("{writer} out"));
        // Root may write to any file, and nobody else may give one away.
        match is_root {
            true => _ = succeeds(&mut command),
            false => assert!(failure(&mut command).starts_with("I/O error: out: Permission denied")),
        }
        assert_eq!((owner_and_mode(), fs::read(&out).unwrap() == b"old\n"), (before, !is_root), "{writer}");
    }
}

#[test]
fn a_command_that_is_killed_as_it_writes_leaves_no_draft() {
    let folder = inputs();
    // Without nameless files, a draft that stays behind is the best that can be done.
    if File::options().write(true).custom_flags(libc::O_TMPFILE).open(&folder).is_err() {
        return;
    }
    for writer in WRITERS {
        let script = format!("ulimit -c 0; ulimit -f 0; exec env --default-signal \"$0\" {writer} out --device cpu");
        assert_eq!(shell(&folder, &script).status().unwrap().signal(), Some(libc::SIGXFSZ));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2, "{writer}");
    }
}

#[test]
fn columns_of_one_name_each_have_their_own_figures() {
    let numbers = |values: [i32; 2]| Arc::new(Int32Array::from(values.to_vec()));
    let twins = table([("k", numbers([1, 1])), ("x", numbers([2, 3])), ("x", numbers([40, 50]))]);
    let expected = "\
| 1 | 2    | x      | 2     | 0          | 2   | 3   | 5   |
| 1 | 2    | x      | 2     | 0          | 40  | 50  | 90  |
";
    assert!(printed("stats --group-by k", &twins).contains(expected));
    let mistake = |words| failure(plinth(words).arg(parquet(&twins).path()));
    assert_eq!(mistake("stats --group-by x"), "invalid argument: column \"x\" is ambiguous: 2 have that name\n");
    assert!(mistake("stats --group-by k --format json").starts_with("invalid argument: two columns are named \"x\""));
}

#[test]
fn a_name_that_two_columns_have_picks_neither() {
    let numbers = |values: [i32; 2]| Arc::new(Int32Array::from(values.to_vec())) as ArrayRef;
    let inner = StructArray::try_from(vec![("y", numbers([6, 7])), ("y", numbers([8, 9]))]).unwrap();
    let twins = table([("k", numbers([1, 2])), ("x", numbers([2, 3])), ("x", numbers([4, 5])), ("s", Arc::new(inner))]);
    for words in [
        "cat --filter x>99",
        "cat --filter x>2 --columns k",
        "cat --columns x",
        "cat --columns s.y",
        "stats --columns k --group-by x",
        "histogram --column x",
    ] {
        let message = failure(plinth(words).arg(parquet(&twins).path()));
        assert!(message.starts_with("invalid argument: ") && message.contains("is ambiguous"), "{words}: {message}");
    }
    assert!(printed("cat --filter k>1", &twins).contains("| 2 | 3 | 5 | {y: 7, y: 9} |"));
    assert!(printed("cat --filter k>1 --columns k,k", &twins).contains("=+\n| 2 | 2 |\n+"));
}

/// What the command prints on the CPU, if it needs no more than so many seconds of the processor and MiB of memory.
/// Other work on the machine counts towards neither.
fn printed_within(seconds: u32, mebibytes: u32, words: &str, file: &NamedTempFile) -> String {
    let script = format!("ulimit -t {seconds}; ulimit -d {}; exec \"$0\" {words} \"$1\" --device cpu", mebibytes << 10);
    let bytes = succeeds(shell(&TempDir::new().unwrap(), &script).arg(file.path()).env("RAYON_NUM_THREADS", "2"));
    String::from_utf8(bytes).unwrap()
}

#[test]
fn a_long_string_is_printed_whole_and_no_other_row_is_padded_to_it() {
    let long = "x".repeat(40 << 20);
    let strings = StringArray::from_iter_values(["世界", &long].into_iter().chain(["y"; 100]));
    let file = parquet(&table([("s", Arc::new(strings))]));
    for words in ["cat", "stats --filter \"s < 'y'\"", "stats --group-by s"] {
        let text = printed_within(10, 1024, words, &file);
        assert!(text.lines().any(|line| line.split(' ').any(|cell| cell == long)), "{words}");
        assert!(text.len() < 2 * long.len() + 100_000, "{words}");
    }
}

#[test]
fn wide_characters_keep_a_table_aligned() {
    let text = printed("cat", &table([("s", Arc::new(StringArray::from(vec!["世界", "é"])))]));
    assert_eq!(text, "+------+\n| s    |\n+======+\n| 世界 |\n| é    |\n+------+\n");
}

fn numbered_columns(columns: usize, rows: i64) -> NamedTempFile {
    let numbers: ArrayRef = Arc::new(Int64Array::from_iter_values(0..rows));
    parquet(&RecordBatch::try_from_iter((0..columns).map(|index| (format!("c{index}"), numbers.clone()))).unwrap())
}

#[test]
fn the_figures_of_many_groups_are_streamed() {
    let file = numbered_columns(15, 20_000);
    let table = printed_within(30, 200, "stats --group-by c0", &file);
    assert_eq!(table.lines().count(), 4 + 14 * 20_000);
    assert!(table.contains("| 19999 | 1    | c14    | 1     | 0          | 19999 | 19999 | 19999 |\n+"));
    let json = printed_within(30, 200, "stats --group-by c0 --format json", &file);
    assert_eq!(json.matches("\"sum\"").count(), 14 * 20_000);
}

#[test]
fn thousands_of_columns_are_grouped() {
    let text = printed_within(10, 2048, "stats --group-by c0", &numbered_columns(16_000, 2));
    assert_eq!(text.lines().count(), 4 + 2 * 15_999);
}

#[test]
fn many_key_values_are_printed() {
    let (file, rows) = (NamedTempFile::new().unwrap(), sales());
    let mut writer = ArrowWriter::try_new(file.as_file(), rows.schema(), None).unwrap();
    (0..200_000).for_each(|index| writer.append_key_value_metadata(KeyValue::new(format!("key{index}"), None)));
    writer.close().unwrap();
    for words in ["schema", "schema --format json"] {
        assert!(printed_within(10, 1024, words, &file).contains("key199999"), "{words}");
    }
}

#[test]
fn a_page_that_fails_its_crc_is_corrupt_unless_crcs_are_skipped() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/data/wrong_crc.parquet");
    let folder = TempDir::new().unwrap();
    for (name, rest) in [("cat", ""), ("stats", ""), ("histogram", "--column x"), ("rewrite", "out.parquet")] {
        let mut command = plinth(name);
        command.current_dir(&folder).arg(file).args(rest.split_whitespace());
        let refusal = String::from_utf8(command.output().unwrap().stderr).unwrap();
        assert!(refusal.starts_with("corrupt input") && refusal.contains("CRC"), "{name}: {refusal}");
        succeeds(command.arg("--skip-crcs"));
    }
}
