//! Partitioning: Spark's own answer, and the GPU against the CPU.

use plinth::{Batch, DataType, Expr, Partitioning, Plan, SortKey, Stream, col};
use rand::prelude::*;

use crate::files::every_type;
use crate::rows::{Maker, records_of, rows_of};
use crate::support::*;

fn dealt(stream: &Stream, batch: &Batch, keys: &[usize], partitions: u32) -> Vec<(usize, Vec<String>)> {
    let keys = keys.iter().map(|&key| col(batch.schema().fields()[key].name()));
    let pieces = stream.partition(batch, &Partitioning::hash(keys, partitions)).unwrap();
    assert_eq!(pieces.len(), partitions as usize);
    let filled = pieces.into_iter().enumerate().filter(|(_, piece)| piece.rows() > 0);
    filled.map(|(place, piece)| (place, lines_of(stream, &[piece]))).collect()
}

#[test]
fn rows_go_where_spark_sends_them() {
    // From `spark.range(12).repartition(5, "id")`.
    let places = [0, 4, 3, 2, 0, 3, 0, 1, 1, 4, 2, 1];
    let ids_at = |place| Vec::from_iter((0..12).filter(|&id| places[id] == place).map(|id| id.to_string()));
    let wanted = Vec::from_iter((0..5).map(|place| (place, ids_at(place))).filter(|(_, ids)| !ids.is_empty()));
    for stream in streams() {
        let ids = column(&stream, DataType::Int64, &Vec::from_iter(0..12i64), None);
        assert_eq!(dealt(&stream, &Batch::from_columns([("id", ids)]).unwrap(), &[0], 5), wanted);
    }
}

#[test]
fn a_gpu_agrees_with_the_cpu_on_every_type() {
    let Some(gpu) = gpu() else { return };
    let mut rng = StdRng::seed_from_u64(3);
    let (table, cpu) = (every_type(&mut rng, 150), cpu());
    let [on_cpu, on_gpu] = [&cpu, &gpu].map(|stream| on_device(stream, &table).slice(9..150).unwrap());
    for key in thinned(0..table.num_columns()) {
        let keys = [key, rng.random_range(0..table.num_columns())];
        assert!(dealt(&gpu, &on_gpu, &keys, 3) == dealt(&cpu, &on_cpu, &keys, 3), "columns {keys:?}");
    }
}

#[test]
fn any_number_of_partitions_keeps_the_order_of_the_rows() {
    for (stream, partitions) in streams().flat_map(|stream| [1, 200, 257, 70_000].map(|count| (stream.clone(), count)))
    {
        let rows = 0..20_000i32;
        let keys = column(&stream, DataType::Int32, &Vec::from_iter(rows.clone().map(|row| row % 300)), None);
        let numbers = column(&stream, DataType::Int32, &Vec::from_iter(rows.clone()), None);
        let batch = Batch::from_columns([("key", keys), ("row", numbers)]).unwrap();
        let hashes = stream.evaluate(&batch, &"hash(key)".parse().unwrap()).unwrap();
        let hashes: Vec<i32> = bytemuck::pod_collect_to_vec(&stream.to_vec(hashes.values().unwrap()).unwrap());
        let mut wanted = Vec::from_iter(rows.map(|row| (hashes[row as usize].rem_euclid(partitions) as usize, row)));
        wanted.sort_unstable();
        let found = dealt(&stream, &batch, &[0], partitions as u32).into_iter();
        let found = found.flat_map(|(place, lines)| lines.into_iter().map(move |line| (place, line)));
        assert!(found.eq(wanted.into_iter().map(|(place, row)| (place, format!("{} {row}", row % 300)))));
    }
}

#[test]
fn a_gpu_agrees_with_the_cpu_on_nested_keys_and_payloads() {
    let Some(gpu) = gpu() else { return };
    for seed in thinned(0..30) {
        let [on_cpu, on_gpu] = [cpu(), gpu.clone()].map(|stream| {
            let mut maker = Maker { stream: &stream, random: StdRng::seed_from_u64(seed) };
            let batch =
                Batch::from_columns([("a", maker.column(700, seed as u32 % 4)), ("b", maker.column(700, 0))]).unwrap();
            let pieces = stream.partition(&batch, &Partitioning::hash([col("a"), col("b")], 5)).unwrap();
            let hashes = stream.evaluate(&batch, &"xxhash64(a, b)".parse::<Expr>().unwrap()).unwrap();
            (Vec::from_iter(pieces.iter().map(Batch::rows)), records_of(&stream, &pieces), rows_of(&stream, &hashes))
        });
        assert!(on_cpu == on_gpu, "seed {seed}");
    }
}

fn ids_of(stream: &Stream, batch: &Batch, partitioning: &Partitioning) -> Vec<Vec<i64>> {
    stream.partition(batch, partitioning).unwrap().iter().map(|piece| longs_of(stream, &piece.columns()[0])).collect()
}

#[test]
fn a_row_that_equals_a_bound_goes_below_it() {
    for stream in streams() {
        let batch = Batch::from_columns([("id", longs(&stream, [5, 1, 9, 3, 7, 4]))]).unwrap();
        let by = |key, bounds: &[i64]| {
            let bounds = Batch::from_columns([("bound", longs(&stream, bounds.to_vec()))]).unwrap();
            ids_of(&stream, &batch, &Partitioning::range(&[key], &bounds))
        };
        assert_eq!(by(SortKey::ascending(col("id")), &[3, 3, 7]), [vec![1, 3], vec![], vec![5, 7, 4], vec![9]]);
        assert_eq!(by(SortKey::descending(col("id")), &[5]), [[5, 9, 7], [1, 3, 4]]);
        assert_eq!(by(SortKey::ascending(col("id")), &[]), [[5, 1, 9, 3, 7, 4]]);
    }
}

#[test]
fn rows_take_turns_also_from_one_batch_of_a_plan_to_the_next() {
    for stream in streams() {
        let (batch, turns) =
            (Batch::from_columns([("id", longs(&stream, 0..4))]).unwrap(), Partitioning::round_robin(3, 2));
        assert_eq!(ids_of(&stream, &batch, &turns), [vec![1], vec![2], vec![0, 3]]);
        let plan = Plan::input(batch.schema()).partition(&turns).unwrap();
        let lines = lines_of(&stream, &run_plan(&stream, &plan, &[&[batch.clone(), batch]]).unwrap());
        assert_eq!(lines, ["1 0", "2 1", "0 2", "3 2", "0 0", "3 0", "1 1", "2 2"]);
    }
}

#[test]
fn bad_counts_and_bounds_are_refused() {
    for stream in streams() {
        let batch = Batch::from_columns([("id", longs(&stream, [1, 2]))]).unwrap();
        refusal(stream.partition(&batch, &Partitioning::hash([col("id")], 0)));
        refusal(stream.partition(&batch, &Partitioning::round_robin((1 << 24) + 1, 0)));
        let bounds = Batch::from_columns([("id", column(&stream, DataType::Int32, &[1], None))]).unwrap();
        let message =
            refusal(stream.partition(&batch, &Partitioning::range(&[SortKey::ascending(col("id"))], &bounds)));
        assert!(message.contains("int32") && message.contains("int64"), "{message}");
        assert_eq!(ids_of(&stream, &batch.slice(0..0).unwrap(), &Partitioning::hash([col("id")], 2)), [[0; 0], []]);
    }
}
