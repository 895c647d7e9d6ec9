//! Joins, sorts, partitions, grouped sums and strings, timed by the clock from columns on the device to the results
//! there.
//!
//! A row is checked against the CPU back end, by the number of its rows and the sum of their hashes. Where their order
//! is defined, each hash is of the row's place too.

use plinth::{
    Batch, Buffer, Column, DataType, Expr, GroupBy, HostBuffer, Input, Join, JoinKind, Partitioning, Plan, Reduction,
    Result, Scalar, SortKey, Source, Stream, col,
};

use super::common::{cpu_stream, read_all, repeated, timed, whole_file};
use super::{Bench, Session};
use crate::failure;

/// A file's name, the columns to read or none for all, and perhaps a condition on its rows.
type Table = (&'static str, &'static [&'static str], Option<&'static str>);

type Work = fn(&Stream, &[Batch]) -> Result<Vec<Batch>>;

struct Case {
    name: &'static str,
    tables: &'static [Table],
    work: Work,
}

const LINES: Table = ("snappy", &["l_orderkey", "l_extendedprice", "l_discount"], None);
const LINEITEM: Table = ("snappy", &[], None);
const ORDERS: Table = ("orders", &["o_orderkey", "o_orderdate", "o_custkey"], None);
const EARLY_ORDERS: Table = (ORDERS.0, ORDERS.1, Some("o_orderdate < date '1992-04-01'"));
const FACTS: Table = ("facts", &["key", "value"], None);
const SKEWED: Table = ("facts", &["skewed", "value"], None);
const DIMS: Table = ("dims", &["key", "day"], None);
const COMMENTS: Table = ("snappy", &["l_comment"], None);
const PARTITIONS: u32 = 200;

const CASES: [Case; 19] = [
    Case { name: "join/orders", tables: &[LINES, ORDERS], work: inner_join },
    Case { name: "join/selective", tables: &[LINES, EARLY_ORDERS], work: inner_join },
    Case { name: "join/scattered", tables: &[FACTS, DIMS], work: inner_join },
    Case { name: "join/skewed", tables: &[SKEWED, DIMS], work: inner_join },
    Case { name: "join/semi", tables: &[DIMS, ("facts", &["key"], None)], work: semi_join },
    Case { name: "sort/key", tables: &[FACTS], work: |stream, tables| sort(stream, &tables[0], &[SortKey::ascending]) },
    Case {
        name: "sort/columns",
        tables: &[("snappy", &["l_returnflag", "l_shipdate", "l_extendedprice"], None)],
        work: |stream, tables| sort(stream, &tables[0], &[SortKey::ascending, SortKey::descending, SortKey::ascending]),
    },
    Case {
        name: "sort/strings",
        tables: &[COMMENTS],
        work: |stream, tables| sort(stream, &tables[0], &[SortKey::ascending]),
    },
    Case {
        name: "sort/top",
        tables: &[FACTS],
        work: |stream, tables| Ok(vec![stream.top(&tables[0], &[SortKey::ascending(at(&tables[0], 0))], 100)?]),
    },
    Case { name: "partition/narrow", tables: &[FACTS], work: |stream, tables| partition(stream, &tables[0], 0) },
    Case { name: "partition/wide", tables: &[LINEITEM], work: |stream, tables| partition(stream, &tables[0], 1) },
    Case { name: "sums/parts", tables: &[("snappy", &["l_partkey", "l_extendedprice"], None)], work: sums },
    Case { name: "sums/scattered", tables: &[FACTS], work: sums },
    Case { name: "sums/skewed", tables: &[SKEWED], work: sums },
    Case {
        name: "strings/substring",
        tables: &[COMMENTS],
        work: |on, all| compute(on, all, "substring(l_comment, 3, 8)"),
    },
    Case { name: "strings/upper", tables: &[COMMENTS], work: |on, all| compute(on, all, "upper(l_comment)") },
    Case {
        name: "strings/concat",
        tables: &[("snappy", &["l_shipmode", "l_comment"], None)],
        work: |on, all| compute(on, all, "concat(l_shipmode, l_comment)"),
    },
    Case {
        name: "strings/like",
        tables: &[COMMENTS],
        work: |on, all| compute(on, all, "l_comment like '%special%requests%'"),
    },
    Case {
        name: "strings/from-long",
        tables: &[("facts", &["value"], None)],
        work: |on, all| compute(on, all, "cast(value as string)"),
    },
];
/// All of lineitem goes to pinned memory: as it is, and partitioned and packed.
const DOWNLOADS: [&str; 2] = ["download/plain", "download/packed"];

/// The rows `keys/WORK/SHAPE/ROWS` show that no shape of keys is much slower than the others, and how time grows.
const KEYED_WORK: [(&str, Work); 4] = [
    ("join", semi_join),
    ("sort", |stream, tables| sort(stream, &tables[1], &[SortKey::ascending])),
    ("partition", |stream, tables| partition(stream, &tables[1], 0)),
    ("sums", |stream, tables| sums(stream, &tables[1..])),
];
/// Each is an expression of a row's number.
const SHAPES: [(&str, &str); 5] = [
    ("scattered", "xxhash64(row)"),
    ("sequential", "row"),
    ("multiples", "row * 4294967296"),
    ("equal", "row - row"),
    ("null", "nullif(row, row)"),
];
const MILLIONS_OF_ROWS: [u64; 2] = [6, 60];

pub(super) fn run(session: &mut Session<'_>) -> failure::Result<()> {
    let options = session.options;
    let keyed = KEYED_WORK
        .iter()
        .flat_map(|work| SHAPES.iter().flat_map(move |shape| MILLIONS_OF_ROWS.map(|rows| (work, shape, rows))));
    let keyed = Vec::from_iter(
        keyed.map(|((verb, work), (shape, key), rows)| (format!("keys/{verb}/{shape}/{rows}m"), *work, *key, rows)),
    );
    let names =
        Vec::from_iter(CASES.iter().map(|it| it.name).chain(DOWNLOADS).chain(keyed.iter().map(|it| it.0.as_str())));
    options.check_cases(|case| names.iter().any(|name| name.starts_with(case)))?;
    for Case { name, tables, work } in CASES.iter().filter(|case| options.wants(case.name)) {
        time(session, name, *work, |stream| tables.iter().map(|table| load(stream, options, table)).collect())?;
    }
    for (name, work, key, millions) in keyed.iter().filter(|it| !options.cases.is_empty() && options.wants(&it.0)) {
        time(session, name, *work, |stream| made_of(stream, key, millions * 1_000_000))?;
    }
    if DOWNLOADS.iter().any(|name| options.wants(name)) { download(session) } else { Ok(()) }
}

fn time(
    session: &mut Session<'_>,
    name: &str,
    work: Work,
    inputs_on: impl Fn(&Stream) -> Result<Vec<Batch>>,
) -> failure::Result<()> {
    let stream = session.stream.clone();
    let inputs = inputs_on(&stream)?;
    let (found, time) = session.median(|| timed(&stream, || work(&stream, &inputs)))?;
    session.report(name, time, inputs.iter().map(Batch::bytes).sum(), || {
        let cpu = cpu_stream()?;
        let is_ordered = ["sort/", "partition/", "strings/"].iter().any(|kind| name.contains(kind));
        Ok(digest(&stream, &found, is_ordered)? == digest(&cpu, &work(&cpu, &inputs_on(&cpu)?)?, is_ordered)?)
    })
}

/// The first quarter of a table of keys and the rows' numbers, and then all of it.
fn made_of(stream: &Stream, key: &str, rows: u64) -> Result<Vec<Batch>> {
    let filled = Column::new(DataType::Int8, rows, repeated(stream, &[1], rows)?, None)?;
    let numbers = Batch::from_columns([("row", stream.inclusive_scan(&filled, Reduction::Sum)?)])?;
    let table = Batch::from_columns([
        ("key", stream.evaluate(&numbers, &key.parse()?)?),
        ("row", numbers.columns()[0].clone()),
    ])?;
    Ok(vec![table.slice(0..rows / 4)?, table])
}

fn load(stream: &Stream, options: &Bench, (file, columns, condition): &Table) -> Result<Batch> {
    let mut scan = whole_file(Source::path(options.parquet_file(file))?)?;
    if !columns.is_empty() {
        scan = scan.columns(columns.iter().copied());
    }
    if let Some(condition) = condition {
        scan = scan.filter(condition.parse()?);
    }
    stream.concat_batches(&read_all(stream, &scan.build()?)?)
}

fn at(batch: &Batch, place: usize) -> Expr {
    col(batch.schema().fields()[place].name())
}

/// On each side's first column. The result has all of the left, and the rest of the right.
fn inner_join(stream: &Stream, sides: &[Batch]) -> Result<Vec<Batch>> {
    let (left, right) = (&sides[0], &sides[1]);
    let names = right.schema().fields().iter().map(|field| format!("right {}", field.name()));
    let right = Batch::from_columns(names.zip(right.columns().iter().cloned()))?;
    let wanted = left.schema().fields().iter().chain(&right.schema().fields()[1..]).map(|field| field.name());
    join(stream, left, &right, &Join::new(JoinKind::Inner).on(at(left, 0), at(&right, 0)).columns(wanted))
}

fn semi_join(stream: &Stream, sides: &[Batch]) -> Result<Vec<Batch>> {
    let semi = Join::new(JoinKind::Semi).on(at(&sides[0], 0), at(&sides[1], 0));
    join(stream, &sides[0], &sides[1], &if sides[0].rows() < sides[1].rows() { semi.build_left() } else { semi })
}

fn join(stream: &Stream, left: &Batch, right: &Batch, join: &Join) -> Result<Vec<Batch>> {
    let plan = Plan::input(left.schema()).join(&Plan::input(right.schema()), join)?;
    let mut execution = stream.execute(&plan, [left, right].map(|side| Input::batches([Ok(side.clone())])))?;
    std::iter::from_fn(|| execution.next_batch().transpose()).collect()
}

/// By the first columns, one for each order.
fn sort(stream: &Stream, batch: &Batch, orders: &[fn(Expr) -> SortKey]) -> Result<Vec<Batch>> {
    let keys = Vec::from_iter(orders.iter().enumerate().map(|(place, order)| order(at(batch, place))));
    Ok(vec![stream.sort(batch, &keys)?])
}

fn partition(stream: &Stream, batch: &Batch, key: usize) -> Result<Vec<Batch>> {
    stream.partition(batch, &Partitioning::hash([at(batch, key)], PARTITIONS))
}

fn sums(stream: &Stream, tables: &[Batch]) -> Result<Vec<Batch>> {
    let query = GroupBy::new().key("key", at(&tables[0], 0)).aggregate("sum", Reduction::Sum, at(&tables[0], 1));
    let mut groups = stream.group_by(&query, tables[0].schema())?;
    groups.add(&tables[0])?;
    Ok(vec![groups.result()?])
}

fn compute(stream: &Stream, tables: &[Batch], expression: &str) -> Result<Vec<Batch>> {
    Ok(vec![Batch::from_columns([("result", stream.evaluate(&tables[0], &expression.parse()?)?)])?])
}

fn download(session: &mut Session<'_>) -> failure::Result<()> {
    let (stream, [plain, packed]) = (session.stream.clone(), DOWNLOADS);
    let lineitem = load(&stream, session.options, &LINEITEM)?;
    let buffers =
        lineitem.columns().iter().flat_map(|it| [it.validity(), it.offsets().map(|it| it.buffer()), it.values()]);
    let buffers = Vec::from_iter(buffers.flatten());
    // A buffer that is larger goes through this in pieces, each over the last.
    let host = stream.device().allocate_host(1 << 30)?;
    let ((), time) =
        session.median(|| timed(&stream, || buffers.iter().try_for_each(|it| send(&stream, it, &host))))?;
    session.report_size(plain, time, lineitem.bytes(), lineitem.bytes(), || Ok(true))?;
    let pack = || {
        let packed = stream.pack(&partition(&stream, &lineitem, 1)?)?;
        send(&stream, packed.bytes(), &host).map(|()| packed)
    };
    let (found, time) = session.median(|| timed(&stream, pack))?;
    session.report_size(packed, time, lineitem.bytes(), found.bytes().len(), || {
        let unpacked = stream.unpack(lineitem.schema(), &stream.to_vec(found.bytes())?)?;
        Ok(digest(&stream, &[unpacked], false)? == digest(&stream, std::slice::from_ref(&lineitem), false)?)
    })
}

fn send(stream: &Stream, buffer: &Buffer, to: &HostBuffer) -> Result<()> {
    (0..buffer.len()).step_by(to.len() as usize).try_for_each(|start| {
        let len = to.len().min(buffer.len() - start);
        stream.download(&buffer.slice(start..start + len)?, &to.slice(0..len)?)
    })
}

fn digest(stream: &Stream, batches: &[Batch], is_ordered: bool) -> Result<Vec<Scalar>> {
    if batches.is_empty() {
        return Ok(Vec::new());
    }
    let all = stream.concat_batches(batches)?;
    let hashes = stream.evaluate(&all, &Expr::call("hash", (0..all.columns().len()).map(|place| at(&all, place)))?)?;
    let places = stream.inclusive_scan(&hashes, Reduction::Count)?;
    let placed = Batch::from_columns([("hash", hashes), ("place", places)])?;
    let hashes = stream.evaluate(&placed, &if is_ordered { "hash(hash, place)" } else { "hash" }.parse()?)?;
    stream.reduce(&hashes, &[Reduction::Count, Reduction::Sum])?.wait()
}
