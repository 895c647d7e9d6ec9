//! Several files as one table, queries of it, and its text, as a user asks for them on the default device.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::process::{Command, Output};
use std::sync::Arc;

use arrow_array::builder::{Int32Builder, MapBuilder, StringBuilder};
use arrow_array::*;
use parquet::arrow::ArrowWriter;
use parquet::basic::CompressionCodec;
use parquet::data_type::{Int96, Int96Type};
use parquet::file::metadata::{KeyValue, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use tempfile::TempDir;

/// A folder with a copy of `orders`, in which scripts have the command as `plinth`.
struct Shell(TempDir);

impl Shell {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        fs::copy("../../tests/data/orders.parquet", folder.path().join("orders")).unwrap();
        Self(folder)
    }

    fn run(&self, script: &str) -> (Option<i32>, String, String) {
        let script = format!("plinth() {{ \"$0\" \"$@\"; }}; {script}");
        let mut command = Command::new("sh");
        command.args(["-ec", &script, env!("CARGO_BIN_EXE_plinth")]).current_dir(&self.0);
        let Output { status, stdout, stderr } = command.output().unwrap();
        (status.code(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
    }

    #[track_caller]
    fn prints(&self, script: &str) -> String {
        let (status, printed, complaint) = self.run(script);
        assert_eq!((status, complaint.as_str()), (Some(0), ""), "{script}");
        printed
    }

    #[track_caller]
    fn csv(&self, words: &str) -> String {
        self.prints(&format!("plinth cat --format csv {words}"))
    }

    #[track_caller]
    fn refuses(&self, script: &str, cause: &str) {
        let (status, _, complaint) = self.run(script);
        assert!(
            status == Some(1) && complaint.lines().count() == 1 && complaint.contains(cause),
            "{script}: {complaint}"
        );
    }

    fn create(&self, path: &str) -> File {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| File::create(&path)).unwrap()
    }

    fn write<const N: usize>(&self, path: &str, columns: [(&str, ArrayRef); N], keys: &[(&str, &str)]) {
        let rows = RecordBatch::try_from_iter(columns).unwrap();
        let mut writer = ArrowWriter::try_new(self.create(path), rows.schema(), None).unwrap();
        keys.iter()
            .for_each(|&(key, value)| writer.append_key_value_metadata(KeyValue::new(key.into(), value.to_owned())));
        writer.write(&rows).and_then(|()| writer.close()).unwrap();
    }

    fn footer(&self, path: &str) -> ParquetMetaData {
        ParquetMetaDataReader::new().parse_and_finish(&File::open(self.0.path().join(path)).unwrap()).unwrap()
    }
}

fn longs(values: impl IntoIterator<Item = i64>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values))
}

fn with_partitions() -> Shell {
    let shell = Shell::new();
    shell.write("t/year=2023/zip=007/a", [("x", longs([1, 2]))], &[]);
    shell.write("t/year=2024/zip=A%2Fé/a", [("x", longs([3])), ("y", longs([30]))], &[]);
    shell.write("t/year=2024/zip=__HIVE_DEFAULT_PARTITION__/a", [("x", longs([4]))], &[]);
    shell.prints("mkdir t/_temporary; echo junk | tee t/_SUCCESS t/_temporary/a t/year=2023/.a.crc; : > t/empty");
    shell
}

#[test]
fn folders_globs_and_files_are_one_table_with_their_partitions() {
    let shell = with_partitions();
    for inputs in
        ["t", "./t/", "'t/*/*/a'", "'t/**/a'", "'./t/**'", "'t/**/[a_z]*'", "t/*/*/a", "t/year=2023 t/year=2024"]
    {
        assert_eq!(shell.csv(inputs), "x,y,year,zip\n1,,2023,007\n2,,2023,007\n3,30,2024,A/é\n4,,2024,\n", "{inputs}");
    }
    assert_eq!(shell.csv("t/year=2023/zip=007/a"), "x\n1\n2\n");
    shell.refuses("plinth cat '*/_temporary/a'", "corrupt input: t/_temporary/a");
    assert_eq!(shell.csv("t/year=2023 - < t/year=2023/zip=007/a"), "x,zip\n1,007\n2,007\n1,\n2,\n");
    assert_eq!(shell.csv("t --columns zip,x --filter 'x > 1 and year + x < 2028'"), "zip,x\n007,2\nA/é,3\n");
    assert_eq!(shell.csv("t --columns year --limit 3"), "year\n2023\n2023\n2024\n");
    assert!(shell.prints("plinth stats t --columns x --group-by year").contains("| 2024 | 2    | x      | 2     | 0 "));
    assert_eq!(shell.prints("plinth histogram t --column year --bins 2 --format json"), "[2, 2]\n");
    let schema = shell.prints("plinth schema t");
    assert!(
        schema.starts_with("4 rows\n") && schema.contains("| year | int64 ") && schema.contains("zip=007/a "),
        "{schema}"
    );
}

#[test]
fn a_partition_that_the_filter_rules_out_is_not_read() {
    let shell = with_partitions();
    shell.prints("printf '%020d' 0 | dd of=t/year=2023/zip=007/a bs=1 seek=4 conv=notrunc status=none");
    shell.refuses("plinth cat t", "corrupt input: t/year=2023");
    assert_eq!(shell.csv("t --columns x --filter 'x < 4 and year = 2024'"), "x\n3\n");
}

#[test]
fn more_files_are_read_than_may_be_open() {
    let shell = Shell::new();
    (0..700).for_each(|file| shell.write(&format!("t/{file:03}"), [("x", longs([file]))], &[]));
    let wanted = String::from_iter((0..700).map(|x| format!("{x}\n")));
    assert_eq!(
        shell.prints("ulimit -n 512; plinth rewrite t - --device cpu | plinth cat - --format csv"),
        format!("x\n{wanted}")
    );
}

#[test]
fn inputs_that_are_no_table_are_named() {
    let shell = with_partitions();
    shell.write("t/year=2025/b", [("x", Arc::new(StringArray::from(vec!["a"])))], &[]);
    shell.refuses("plinth cat t", "t/year=2025/b: \"x\" is string, and int64 in an earlier file");
    shell.refuses("plinth cat 'u*'", "I/O error: u*: there are no files there");
    shell.refuses("plinth cat 'u['", "invalid argument: u[: ");
    shell.refuses("echo text | plinth stats -", "corrupt input: standard input: ");
    shell.refuses("mkdir t/_delta_log; plinth cat t", "unsupported: t/_delta_log: ");
    shell.refuses("plinth cat orders --columns 'id,uper(city)'", "unknown function uper; the nearest is upper");
    shell.refuses("plinth cat orders --sort 'cost desc'", "there is no column \"cost\"");
    shell.refuses("plinth cat orders --columns id,id --format json", "two columns are named \"id\"");
}

#[test]
fn columns_and_keys_are_names_before_they_are_expressions() {
    let shell = Shell::new();
    let words = "orders --columns \"id, -price * 2 AS cost, concat(city, ',(')\" --filter paid --sort 'city desc nulls last, cost' --limit 2";
    assert_eq!(shell.csv(words), "id,cost,\"concat(city, ',(')\"\n297,-98.50,\"Zürich,(\"\n285,-92.50,\"Zürich,(\"\n");
    shell.write(
        "odd",
        [("it's (", longs([2, 1])), ("a-b", longs([5, 6])), ("a desc", longs([7, 8])), ("x,y", longs([0, 9]))],
        &[],
    );
    assert_eq!(
        shell.csv("odd --columns \"it's (,a-b,\\`x,y\\`\" --sort 'a desc desc'"),
        "it's (,a-b,\"x,y\"\n1,6,9\n2,5,0\n"
    );
    assert_eq!(shell.csv("odd --columns a-b --sort 'a desc'"), "a-b\n5\n6\n");
}

#[test]
fn csv_and_json_have_a_stated_form_for_every_value() {
    let (shell, mut maps) = (Shell::new(), MapBuilder::new(None, Int32Builder::new(), StringBuilder::new()));
    maps.keys().append_value(1);
    maps.values().append_null();
    maps.append(true).and_then(|()| maps.append(false)).unwrap();
    let lists = ListArray::from_iter_primitive::<types::Float64Type, _, _>([Some([Some(f64::NAN), None]), None]);
    let columns: [(_, ArrayRef); 5] = [
        ("text", Arc::new(StringArray::from(vec!["\"a\",\n\u{1b}\u{9b}\u{202e}é", ""]))),
        ("bytes", Arc::new(BinaryArray::from(vec![Some(&[0, 255][..]), None]))),
        ("size", Arc::new(Float32Array::from(vec![f32::NEG_INFINITY, 0.1]))),
        ("nest", Arc::new(StructArray::try_from(vec![("list", Arc::new(lists) as ArrayRef)]).unwrap())),
        ("map", Arc::new(maps.finish())),
    ];
    shell.write("all", columns, &[]);
    let json = r#"{"text":"\"a\",\n\u001b\u009b\u202eé","bytes":"00ff","size":"-inf","nest":{"list":["NaN",null]},"map":[{"key":1,"value":null}]}
{"text":"","bytes":null,"size":0.1,"nest":{"list":null},"map":null}
"#;
    assert_eq!(shell.prints("plinth cat all --format json"), json);
    assert!(shell.prints("plinth stats all --columns text --format json").contains(r"\u009b\u202e"));
    let rest = r#"00ff,-inf,"{""list"":[""NaN"",null]}","[{""key"":1,""value"":null}]"
,NA,0.1,"{""list"":null}",NA
"#;
    assert_eq!(
        shell.csv("all --null NA"),
        format!("text,bytes,size,nest,map\n\"\"\"a\"\",\n\u{1b}\u{9b}\u{202e}é\",{rest}")
    );
}

#[test]
fn one_long_cell_pads_no_other_row() {
    let (shell, long) = (Shell::new(), "x".repeat(150));
    shell.write("t", [("s", Arc::new(StringArray::from(vec!["a", &long, "bc"])))], &[]);
    assert_eq!(shell.prints("plinth cat t"), format!("+----+\n| s  |\n+====+\n| a  |\n| {long} |\n| bc |\n+----+\n"));
}

#[test]
fn a_merge_keeps_the_way_of_storing_and_the_key_values_that_still_hold() {
    let shell = Shell::new();
    let day = || Arc::new(Date32Array::from(vec![1])) as ArrayRef;
    let write = |name, x, version, more: &[_]| {
        shell.write(
            name,
            [("x", longs([x])), ("day", day())],
            &[&[("both", "1"), ("own", name), ("org.apache.spark.version", version)], more].concat(),
        );
    };
    write("a", 1, "3.5.1", &[]);
    write("b", 2, "4.0.0", &[]);
    write("julian", 3, "4.0.0", &[("org.apache.spark.legacyDateTime", "")]);
    let keys = |path| {
        Vec::from_iter(shell.footer(path).file_metadata().key_value_metadata().unwrap().iter().map(|it| it.key.clone()))
    };
    shell.prints("plinth rewrite a a --codec x=zstd; plinth rewrite a b all --sort 'x desc'; plinth rewrite a b new --columns 'day,x'");
    assert_eq!(shell.csv("all --columns x"), "x\n2\n1\n");
    assert_eq!(
        keys("all").into_iter().collect::<BTreeSet<_>>(),
        ["ARROW:schema", "both", "org.apache.spark.version"].map(String::from).into()
    );
    assert_eq!(keys("new"), ["both", "org.apache.spark.version"]);
    assert!(shell.footer("all").row_group(0).sorting_columns().unwrap()[0].descending);
    let codecs =
        Vec::from_iter(shell.footer("new").row_group(0).columns().iter().map(|chunk| chunk.compression_codec()));
    assert_eq!(
        (shell.footer("new").num_row_groups(), codecs),
        (1, vec![CompressionCodec::UNCOMPRESSED, CompressionCodec::ZSTD])
    );
    shell.refuses("plinth rewrite a julian mixed", "different calendars");
    shell.refuses("plinth rewrite a b all", "add --overwrite");
    shell.refuses("plinth rewrite a b all --overwrite --columns 'x / (x - 2)'", "overflow");
    assert_eq!(shell.csv("all --columns x"), "x\n2\n1\n");
}

#[test]
fn int96_is_computed_on_only_if_it_loses_nothing() {
    let shell = Shell::new();
    for (name, nanoseconds) in [("even", 1000), ("odd", 1001)] {
        let schema = parse_message_type("message m { required int96 at; }").unwrap();
        let mut writer = SerializedFileWriter::new(shell.create(name), Arc::new(schema), Arc::default()).unwrap();
        let mut group = writer.next_row_group().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        let times = [vec![0, 0, 2_440_589], vec![nanoseconds, 0, 2_440_588]].map(Int96::from);
        column.typed::<Int96Type>().write_batch(&times, None, None).unwrap();
        column.close().unwrap();
        group.close().unwrap();
        writer.close().unwrap();
    }
    assert!(shell.prints("plinth rewrite even out --sort at; plinth schema out").contains("| INT96 "));
    assert_eq!(shell.csv("out"), "at\n1970-01-01T00:00:00.000001\n1970-01-02T00:00:00\n");
    shell.refuses("plinth rewrite odd out --sort at", "column \"at\" has INT96 nanoseconds");
    shell.prints("plinth rewrite odd even merged --codec none --encoding plain");
    assert!(fs::read(shell.0.path().join("merged")).unwrap().windows(8).any(|bytes| bytes == 1001u64.to_le_bytes()));
}

#[test]
fn a_partitioned_folder_is_replaced_whole_or_not_at_all() {
    let shell = Shell::new();
    let keys =
        ["", ".", "a/b=c", "é 1", "__HIVE_DEFAULT_PARTITION__"].map(Some).into_iter().chain([None]).cycle().take(12);
    shell.write("in", [("x", longs(0..12)), ("k", Arc::new(StringArray::from_iter(keys)))], &[]);
    let folders =
        shell.prints("plinth rewrite in t --partition-by k; cd t; LC_ALL=C ls -d */part-00000.parquet | cut -d/ -f1");
    assert_eq!(
        folders,
        "k=%2E\nk=%5F_HIVE_DEFAULT_PARTITION__\nk=\nk=__HIVE_DEFAULT_PARTITION__\nk=a%2Fb%3Dc\nk=é 1\n"
    );
    let assert_holds_the_rows = || assert_eq!(shell.csv("t --null NA --sort x"), shell.csv("in --null NA"));
    assert_holds_the_rows();
    shell.refuses("plinth rewrite t t --partition-by k", "add --overwrite");
    shell.refuses("plinth rewrite t t --partition-by k --overwrite --columns 'k, 1 / (x - 9)'", "overflow");
    shell.refuses("plinth rewrite in . --partition-by k --overwrite", "is no part of a table");
    shell.refuses("plinth rewrite in u --partition-by k,x", "leaves no column");
    shell.refuses("plinth rewrite orders u --partition-by weight", "float64, which cannot name a folder");
    assert_holds_the_rows();
    shell.prints(
        "cp t/k=/part-00000.parquet t/k=/more; plinth rewrite t t --partition-by k --overwrite --filter 'x >= 0'",
    );
    assert_eq!(shell.prints("ls -A . t/k="), ".:\nin\norders\nt\n\nt/k=:\npart-00000.parquet\n");
    assert_eq!(shell.csv("t/k="), "x\n0\n6\n0\n6\n");
    shell.prints("plinth rewrite orders days --partition-by paid,day --limit 2; plinth rewrite orders none --partition-by day --limit 0");
    assert_eq!(shell.csv("days --columns 'paid, day + 1 as next'"), "paid,next\nfalse,2024-01-03\ntrue,2024-01-02\n");
    assert_eq!(shell.csv("none --columns id"), "id\n");
}

#[test]
fn a_folder_larger_than_the_memory_is_sorted_into_partitions() {
    let shell = Shell::new();
    (0..8).for_each(|file| {
        shell.write(&format!("t/{file}"), [("x", longs((0..500_000).map(|row| row * 8 + file)))], &[])
    });
    let on_cpu = "--device cpu --memory-limit 16000000";
    shell.prints(&format!(
        "plinth rewrite t u {on_cpu} --columns 'x, x % 3 as k' --sort 'x desc' --partition-by k --row-group-rows 50000"
    ));
    assert_eq!(shell.csv("u/k=1 --limit 2 --device cpu"), "x\n3999997\n3999994\n");
    assert!(
        shell
            .prints("plinth stats u --columns x --device cpu")
            .contains("| 4000000 | 0          | 0   | 3999999 | 7999998000000 |")
    );
}

#[test]
fn a_chunk_needs_no_size() {
    let shell = Shell::new();
    for codec in ["snappy", "lz4", "deflate", "gzip", "zstd", "cascaded"] {
        let there_and_back =
            format!("plinth compress - - --codec {codec} < plain | plinth decompress - - --codec {codec}");
        shell.prints(&format!("head -c 40000 /dev/zero > plain; {there_and_back} | cmp - plain"));
    }
    assert_eq!(
        shell.prints("{ echo first | gzip; echo 2 | gzip; } | plinth decompress - - --codec gzip"),
        "first\n2\n"
    );
    shell.refuses("plinth decompress orders - --codec gzip", "corrupt input: orders: ");
}
