//! Plans whose state is larger than their device, alone and side by side.

use std::sync::Barrier;
use std::{fs, iter, slice, thread};

use plinth::{
    Batch, Block, Device, DeviceBuilder, DeviceChoice, ErrorKind, Input, Partitioning, Plan, Stream, col, lit,
};
use rand::prelude::*;

use crate::pairs::Pairs;
use crate::rows::{Maker, rows_of};
use crate::support::*;

const LIMIT: u64 = 512 << 10;
/// Their keys alone take four times the limit.
const GROUPS: i64 = 21_000;

fn small() -> DeviceBuilder {
    Device::builder().memory_limit(LIMIT)
}

#[test]
fn groups_of_four_times_the_limit_pass_through_the_host_and_two_disks() {
    let (pairs, folders) = (Pairs::new(GROUPS), [(); 2].map(|()| tempfile::tempdir().unwrap()));
    let paths = folders.each_ref().map(|folder| folder.path());
    for stream in streams_with(small().spill_host_limit(64 << 10).spill_directories(paths)) {
        let (mut host, mut disk) = (0, 0);
        let look = || {
            let now = stream.device().spill_use();
            (host, disk) = (host.max(now.host_bytes), disk.max(now.disk_bytes));
            assert!(paths.iter().all(|path| fs::read_dir(path).unwrap().count() == 0), "a spill file has a name");
        };
        pairs.group(&stream, look).unwrap();
        assert!((1..=64 << 10).contains(&host) && disk > 0, "{host} bytes on the host, and {disk} on disk");
        assert!(stream.device().memory_use().peak_bytes <= LIMIT);
        assert_holds_nothing(&stream);
    }
}

fn run_sixteen(stream: &Stream, pairs: &Pairs) {
    thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| pairs.group(&stream.device().new_stream().unwrap(), || ()).unwrap());
        }
    });
    assert_holds_nothing(stream);
}

#[test]
fn sixteen_tasks_share_one_limit() {
    streams_with(small()).for_each(|stream| run_sixteen(&stream, &Pairs::new(150)));
}

#[test]
fn sixteen_tasks_that_each_have_four_times_the_limit() {
    for choice in large_streams().map(|stream| stream.device().choice()) {
        let scale = if choice == DeviceChoice::Cpu { 4 } else { 32 };
        let device = open(Device::builder().choice(choice).memory_limit(LIMIT * scale)).device().clone();
        run_sixteen(&device.new_stream().unwrap(), &Pairs::new(GROUPS * scale as i64));
    }
}

#[test]
fn nowhere_to_spill_is_a_typed_error_and_leaks_nothing() {
    let (pairs, folder) = (Pairs::new(GROUPS / 3), tempfile::tempdir().unwrap());
    let missing = folder.path().join("missing");
    for (directories, kind) in [(vec![missing.clone()], ErrorKind::Io), (vec![], ErrorKind::OutOfMemory)] {
        for stream in streams_with(small().spill_host_limit(0).spill_directories(directories.clone())) {
            assert_eq!(kind_of(pairs.group(&stream, || ())), kind);
            assert_holds_nothing(&stream);
        }
    }
    let one_of_two = small().spill_host_limit(0).spill_directories([&missing, folder.path()]);
    streams_with(one_of_two).for_each(|stream| pairs.group(&stream, || ()).unwrap());
}

/// A projection that is too large for one step keeps its input between batches, and another task's scan needs the room.
#[test]
fn a_batch_of_any_shape_comes_back_as_it_was() {
    let pairs = Pairs::new(10);
    for seed in thinned(0..16) {
        for stream in streams_with(small()) {
            let mut maker = Maker { stream: &stream, random: StdRng::seed_from_u64(seed) };
            let batch = Batch::from_columns([("a", maker.column(400, seed as u32 % 4))]).unwrap();
            let wide = (0..100).map(|place| (place.to_string(), lit(place as i64)));
            let plan = Plan::input(batch.schema()).project([("a".into(), col("a"))].into_iter().chain(wide)).unwrap();
            let wanted = rows_of(&stream, &batch.columns()[0]);
            let mut execution = stream.execute(&plan, [Input::batches([Ok(batch)])]).unwrap();
            let mut next = || execution.next_batch().unwrap().map(|batch| rows_of(&stream, &batch.columns()[0]));
            let first = next().unwrap();
            let hog = stream.allocate(LIMIT - live_bytes(&stream)).unwrap();
            // Whether it then has enough depends on the size of the batch.
            let _ = pairs.group(&stream, || ());
            assert!(stream.device().spill_use().total_bytes > 0, "seed {seed}");
            drop(hog);
            assert!(first.into_iter().chain(std::iter::from_fn(next).flatten()).eq(wanted), "{stream:?}, seed {seed}");
        }
    }
}

#[test]
fn tasks_spill_ahead_of_need_and_their_rows_come_back_in_order() {
    const ROWS: i64 = 1 << 16;
    const PARTS: i64 = 64;
    const ROOM: u64 = 64 << 20;
    let device = open(Device::builder().choice(DeviceChoice::Cpu).memory_limit(ROOM).spill_host_limit(0));
    let (device, all_dealt) = (device.device(), Barrier::new(4));
    let task = || {
        let (stream, host) = (device.new_stream().unwrap(), cpu());
        let batch = move |part: i64| Batch::from_columns([("x", longs(&host, part * ROWS..(part + 1) * ROWS))]);
        let (input, stash) = (Plan::input(batch(0).unwrap().schema()), stream.stash(0));
        let dealing = input.exchange(&Partitioning::round_robin(1, 0)).unwrap();
        let dealt = stream.execute(&dealing, [Input::batches((0..PARTS).map(batch)), Input::stash(&stash)]);
        let dealt = dealt.and_then(drain);
        all_dealt.wait();
        let held = live_bytes(&stream);
        all_dealt.wait();
        assert!(dealt.unwrap().is_empty() && held <= ROOM / 16 * 15 && device.spill_use().disk_bytes > 0, "{held}");

        let mut block = Some(Block::Stashed(stash, 0..1));
        let mut back = stream.execute(&input, [Input::blocks(move || Ok(block.take()))]).unwrap();
        let batches = iter::from_fn(|| back.next_batch().unwrap());
        assert!(batches.flat_map(|batch| longs_of(&stream, &batch.columns()[0])).eq(0..PARTS * ROWS));
    };
    thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(task)));
    assert_holds_nothing(&device.new_stream().unwrap());
}

#[test]
fn blocks_that_shrank_a_lot_are_unpacked_a_few_at_a_time() {
    let batch = Batch::from_columns([("x", longs(&cpu(), [7; 4096]))]).unwrap();
    let bytes = cpu().pack(slice::from_ref(&batch)).and_then(|packed| cpu().to_vec(packed.bytes())).unwrap();
    for stream in streams_with(small()) {
        let mut blocks = vec![bytes.clone(); 64].into_iter().map(Block::Packed);
        let mut rows =
            stream.execute(&Plan::input(batch.schema()), [Input::blocks(move || Ok(blocks.next()))]).unwrap();
        assert_eq!(iter::from_fn(|| rows.next_batch().unwrap().map(|it| it.rows())).sum::<u64>(), 64 * 4096);
    }
}
