//! Stashes, and the plans that fill and read them.

use std::ops::Range;

use plinth::{Batch, Block, Device, ErrorKind, Input, Partitioning, Plan, Result, Schema, SortKey, Stash, Stream, col};
use rand::prelude::*;

use crate::files::every_type;
use crate::rows::{Maker, records_of};
use crate::support::*;

fn numbered(stream: &Stream, rows: impl IntoIterator<Item = i64>) -> Batch {
    Batch::from_columns([("row", longs(stream, rows))]).unwrap()
}

fn fill(stream: &Stream, stash: &Stash, batches: &[Batch], by: &Partitioning) -> Result<Vec<Batch>> {
    let rows = Input::batches(Vec::from_iter(batches.iter().cloned().map(Ok)));
    drain(stream.execute(&Plan::input(batches[0].schema()).exchange(by)?, [rows, Input::stash(stash)])?)
}

fn read_blocks(stream: &Stream, schema: &Schema, blocks: Vec<Block>) -> Result<Vec<Batch>> {
    let mut left = blocks.into_iter();
    drain(stream.execute(&Plan::input(schema), [Input::blocks(move || Ok(left.next()))])?)
}

fn packed(stash: &Stash, partitions: Range<u32>) -> Vec<Block> {
    let pieces = stash.rounds(partitions).into_iter().flat_map(|round| stash.pack(round).unwrap());
    pieces.map(|(_, bytes)| Block::Packed(bytes.bytes().unwrap().to_vec())).collect()
}

#[test]
fn each_partition_comes_back_in_order_from_the_device_or_packed() {
    for (stream, seed) in seeded_streams(0..12) {
        let mut maker = Maker { stream: &stream, random: StdRng::seed_from_u64(seed) };
        let batch = Batch::from_columns([("key", maker.key(300, 1)), ("other", maker.column(300, 2))]).unwrap();
        let (by, stash) = (Partitioning::hash([col("key")], 1 + seed as u32 % 5), stream.stash(0));
        assert!(fill(&stream, &stash, &maker.cut(&batch), &by).unwrap().is_empty());
        for (place, wanted) in (0..).zip(stream.partition(&batch, &by).unwrap()) {
            assert_eq!(stash.sizes()[place as usize].0, wanted.rows());
            for blocks in [vec![Block::Stashed(stash.clone(), place..place + 1)], packed(&stash, place..place + 1)] {
                let found = read_blocks(&stream, batch.schema(), blocks).unwrap();
                assert!(
                    records_of(&stream, &found) == records_of(&stream, std::slice::from_ref(&wanted)),
                    "seed {seed}"
                );
            }
        }
    }
}

#[test]
fn several_partitions_come_back_batch_by_batch() {
    for stream in streams() {
        let by = Partitioning::range(&[SortKey::ascending(col("row"))], &numbered(&stream, [9, 19, 29, 39]));
        // A batch of 16 MiB is dealt alone.
        let first = numbered(&stream, [31, 11, 21, 12].into_iter().chain(std::iter::repeat_n(50, 2 << 20)));
        let (batches, stash) = ([first, numbered(&stream, [32, 1, 13, 41])], stream.stash(0));
        fill(&stream, &stash, &batches, &by).unwrap();
        let found = read_blocks(&stream, batches[0].schema(), vec![Block::Stashed(stash.clone(), 1..4)]).unwrap();
        assert!(records_of(&stream, &found) == records_of(&stream, &[numbered(&stream, [11, 12, 21, 31, 13, 32])]));
    }
}

#[test]
fn a_large_partition_is_packed_a_few_small_pieces_at_a_time() {
    const ROWS: i64 = 2_200_000;
    let (stream, by) = (cpu(), Partitioning::range(&[SortKey::ascending(col("row"))], &numbered(&cpu(), [-1, 9])));
    let (batch, stash) = ([numbered(&stream, 0..ROWS)], stream.stash(0));
    fill(&stream, &stash, &batch, &by).unwrap();
    assert_eq!(stash.sizes().iter().map(|size| size.0).collect::<Vec<_>>(), [0, 10, ROWS as u64 - 10]);
    assert!(stash.rounds(0..1).is_empty());
    let rounds = Vec::from_iter(stash.rounds(0..3).into_iter().map(|round| stash.pack(round).unwrap()));
    let partitions = Vec::from_iter(rounds.iter().map(|round| Vec::from_iter(round.iter().map(|piece| piece.0))));
    assert_eq!(partitions, [vec![1, 2, 2, 2], vec![2, 2]]);
    let found = read_blocks(&stream, batch[0].schema(), packed(&stash, 0..3)).unwrap();
    let bytes = |batches| stream.to_vec(stream.pack(&[stream.concat_batches(batches)?])?.bytes());
    assert!(bytes(&found).unwrap() == bytes(&batch).unwrap());
}

#[test]
fn stashes_of_four_times_the_limit_spill_and_are_freed() {
    const LIMIT: u64 = 1 << 20;
    let table = every_type(&mut StdRng::seed_from_u64(1), 200);
    for stream in streams_with(Device::builder().memory_limit(LIMIT)) {
        let batch = [on_device(&stream, &table)];
        let stashes = Vec::from_iter((0..4 * LIMIT / batch[0].bytes()).map(|turn| stream.stash(turn as u32)));
        stashes.iter().for_each(|stash| _ = fill(&stream, stash, &batch, &Partitioning::round_robin(3, 0)).unwrap());
        assert!(stream.device().spill_use().total_bytes > 0);
        for blocks in [vec![Block::Stashed(stashes[0].clone(), 0..3)], packed(&stashes[1], 0..3)] {
            let found = read_blocks(&stream, batch[0].schema(), blocks).unwrap();
            assert_eq!(sorted_lines(&stream, &found), sorted_lines(&stream, &batch));
        }
        drop((stashes, batch));
        assert_holds_nothing(&stream);
    }
}

#[test]
fn a_used_stash_and_damaged_bytes_are_refused() {
    for stream in streams() {
        let (batch, stash) = ([numbered(&stream, 0..50)], stream.stash(0));
        fill(&stream, &stash, &batch, &Partitioning::round_robin(2, 0)).unwrap();
        assert!(refusal(fill(&stream, &stash, &batch, &Partitioning::round_robin(2, 0))).contains("an empty stash"));
        assert!(refusal(stash.pack(1..3)).contains("no pieces 1..3"));
        let cut_short = Block::Packed(stash.pack(0..1).unwrap()[0].1.bytes().unwrap()[..20].to_vec());
        assert_eq!(kind_of(read_blocks(&stream, batch[0].schema(), vec![cut_short])), ErrorKind::CorruptInput);
    }
}

#[test]
fn a_smaller_share_of_the_device_spills_what_is_idle_and_refuses_nothing() {
    for stream in streams() {
        let (stash, device) = (stream.stash(0), stream.device());
        let rows = || [numbered(&stream, 0..200_000)];
        fill(&stream, &stash, &rows(), &Partitioning::round_robin(2, 0)).unwrap();
        assert!(live_bytes(&stream) > 1 << 20);
        device.set_memory_share(1 << 20).unwrap();
        assert_eq!(live_bytes(&stream), 0);
        let found = read_blocks(&stream, rows()[0].schema(), vec![Block::Stashed(stash.clone(), 0..2)]).unwrap();
        assert_eq!(found.iter().map(Batch::rows).sum::<u64>(), 200_000);
    }
}
