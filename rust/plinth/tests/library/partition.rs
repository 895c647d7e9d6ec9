//! Hash partitioning: Spark's own answer, and the GPU against the CPU.

use plinth::{Batch, DataType, Stream};
use rand::prelude::*;

use crate::files::every_type;
use crate::support::*;

fn dealt(stream: &Stream, batch: &Batch, keys: &[usize], partitions: u32) -> Vec<(usize, Vec<String>)> {
    let keys = Vec::from_iter(keys.iter().map(|&key| batch.columns()[key].clone()));
    let pieces = stream.partition(batch, &keys, partitions).unwrap();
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
fn bad_counts_and_keys_are_refused() {
    for stream in streams() {
        let ids = column(&stream, DataType::Int64, &[1i64, 2], None);
        let batch = Batch::from_columns([("id", ids.clone())]).unwrap();
        refusal(stream.partition(&batch, batch.columns(), 0));
        refusal(stream.partition(&batch, &[ids.slice(0..1).unwrap()], 2));
    }
}
