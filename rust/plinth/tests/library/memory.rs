//! Buffers, copies, counters, and the order of work across streams.

use std::sync::Arc;
use std::thread;

use plinth::{Device, DeviceChoice, ErrorKind, HostBuffer};

use crate::support::*;

fn pattern(len: usize) -> Vec<u8> {
    (0..len).map(|at| (at % 251) as u8).collect()
}

#[test]
fn bytes_survive_every_route_in_any_number_of_pieces() {
    for stream in streams_with(Device::builder().pinned_limit(1 << 20)) {
        for len in [0, 1, 70_001, 5 << 20] {
            let (bytes, back) = (pattern(len), HostBuffer::from(vec![0; len]));
            let (first, second) = (stream.allocate(len as u64).unwrap(), buffer_at(&stream, 3, &vec![0; len]));
            stream.upload(&bytes.clone().into(), &first).unwrap();
            stream.copy(&first, &second).unwrap();
            stream.download(&second, &back).unwrap();
            assert!(*back.bytes().unwrap() == *bytes, "{len} bytes");
        }
    }
}

#[test]
fn other_streams_and_the_host_wait_for_a_buffers_writer_and_its_readers() {
    for first in streams() {
        let device = first.device();
        let (second, third) = (device.new_stream().unwrap(), device.new_stream().unwrap());
        let [from, to] = [(); 2].map(|()| device.allocate_host(1000).unwrap());
        let [shared, copy] = [(); 2].map(|()| first.allocate(1000).unwrap());
        for round in 1..20 {
            from.bytes_mut().unwrap().fill(round);
            first.upload(&from, &shared).unwrap();
            second.copy(&shared, &copy).unwrap();
            // Neither of these may overtake the work that still has to read the old bytes.
            from.bytes_mut().unwrap().fill(0);
            third.upload(&from, &shared).unwrap();
            first.download(&copy, &to).unwrap();
            assert_eq!(*to.bytes().unwrap(), [round; 1000]);
        }
    }
}

#[test]
fn queued_work_keeps_dropped_buffers_and_streams_alive() {
    for stream in streams() {
        let kept = stream.allocate(5000).unwrap();
        {
            let [writer, reader] = [(); 2].map(|()| stream.device().new_stream().unwrap());
            let (host, passing) = (stream.device().allocate_host(5000).unwrap(), writer.allocate(5000).unwrap());
            host.bytes_mut().unwrap().copy_from_slice(&pattern(5000));
            writer.upload(&host, &passing).unwrap();
            reader.copy(&passing, &kept).unwrap();
        }
        stream.device().allocate_host(5000).unwrap().bytes_mut().unwrap().fill(0);
        assert_eq!(stream.to_vec(&kept).unwrap(), pattern(5000));
    }
}

#[test]
fn counters_follow_buffers_and_the_limit_is_retryable() {
    for stream in streams_with(Device::builder().memory_limit(1000)) {
        let slice = stream.allocate(700).unwrap().slice(10..20).unwrap();
        assert_eq!(kind_of(stream.allocate(301)), ErrorKind::OutOfMemory);
        assert_eq!(live_bytes(&stream), 700);
        drop(slice);
        assert_eq!(stream.allocate(301).unwrap().len(), 301);
        let used = stream.device().memory_use();
        assert_eq!((used.live_bytes, used.peak_bytes), (0, 700));
    }
}

#[test]
fn impossible_sizes_are_out_of_memory() {
    for stream in streams() {
        for len in [1 << 60, u64::MAX] {
            assert_eq!(kind_of(stream.allocate(len)), ErrorKind::OutOfMemory);
            assert_eq!(kind_of(stream.device().allocate_host(len)), ErrorKind::OutOfMemory);
        }
        assert_eq!(stream.device().memory_use(), Default::default());
    }
}

#[test]
fn pinned_memory_is_capped_and_reused_at_another_size() {
    let Some(stream) = gpu_with(Device::builder().pinned_limit(256 << 10)) else { return };
    let held = stream.device().allocate_host(200 << 10).unwrap();
    assert!(held.is_pinned());
    assert_eq!(kind_of(stream.buffer_from(&[1])), ErrorKind::OutOfMemory);
    drop(held);
    assert_eq!(stream.to_vec(&stream.buffer_from(&[1]).unwrap()).unwrap(), [1]);
    assert_eq!(stream.device().memory_use().pinned_bytes, 256 << 10, "the idle block serves, and is not unpinned");
}

#[test]
fn kept_contents_stay_as_they_were_and_take_no_pinned_memory() {
    const LEN: usize = 128 << 10;
    for stream in streams_with(Device::builder().pinned_limit(256 << 10)) {
        let keep = |round: u8| {
            let from = stream.buffer_from(&[round; LEN]).unwrap();
            let host = stream.device().allocate_host(LEN as u64).unwrap();
            stream.download(&from, &host).unwrap();
            (round, host.address(), host.slice(0..1).unwrap().keep_contents())
        };
        let kept = Vec::from_iter((0..10).map(keep));
        drop(stream.device().allocate_host(256 << 10).unwrap());
        drop(stream);
        for (round, address, _guard) in kept {
            // SAFETY: the guard keeps the bytes, and dropping their last buffer waited for the copy.
            assert!(unsafe { std::slice::from_raw_parts(address as *const u8, LEN) } == [round; LEN]);
        }
    }
}

#[test]
fn wrapped_memory_is_used_in_place_and_released_after_its_last_use() {
    for stream in streams() {
        let (theirs, copy, owner) =
            (stream.buffer_from(&pattern(64)).unwrap(), stream.allocate(8).unwrap(), Arc::new(()));
        // SAFETY: the wrapper's owner holds the buffer.
        let wrapped = unsafe { stream.wrap(theirs.address() + 8, 16, (theirs.clone(), owner.clone())) }.unwrap();
        let slice = wrapped.slice(8..16).unwrap();
        drop(wrapped);
        stream.device().new_stream().unwrap().copy(&slice, &copy).unwrap();
        assert_eq!(Arc::strong_count(&owner), 2);
        drop(slice);
        assert_eq!(Arc::strong_count(&owner), 1);
        assert_eq!(stream.to_vec(&copy).unwrap(), pattern(24)[16..]);
    }
}

#[test]
fn a_gpu_wraps_only_its_own_memory_and_no_default_stream() {
    let Some(stream) = gpu() else { return };
    let (host, buffer) = ([0u8; 8], stream.allocate(64).unwrap());
    // SAFETY: each of these is refused, or is memory or a stream that outlives its wrapper.
    unsafe {
        assert_eq!(kind_of(stream.wrap(host.as_ptr() as u64, 8, ())), ErrorKind::InvalidArgument);
        assert_eq!(kind_of(stream.wrap(buffer.address(), 1 << 45, ())), ErrorKind::InvalidArgument);
        (0..=2).for_each(|handle| assert_eq!(kind_of(stream.device().wrap_stream(handle)), ErrorKind::InvalidArgument));
        let wrapped = stream.device().wrap_stream(stream.cuda_handle().unwrap()).unwrap();
        assert_eq!(stream.to_vec(&wrapped.buffer_from(&[4, 5]).unwrap()).unwrap(), [4, 5]);
    }
}

#[test]
fn wrong_copies_are_refused() {
    for stream in streams() {
        let buffer = stream.allocate(10).unwrap();
        let part = |bytes| buffer.slice(bytes).unwrap();
        // SAFETY: the bytes are static.
        let read_only = unsafe { HostBuffer::wrap_read_only(b"0123456789".as_ptr(), 10, ()) };
        assert_eq!(kind_of(buffer.slice(5..11)), ErrorKind::InvalidArgument);
        assert_eq!(kind_of(stream.copy(&part(0..4), &part(5..10))), ErrorKind::InvalidArgument);
        assert_eq!(kind_of(stream.copy(&part(0..6), &part(4..10))), ErrorKind::InvalidArgument);
        assert_eq!(kind_of(stream.download(&buffer, &read_only)), ErrorKind::InvalidArgument);
        stream.upload(&read_only, &buffer).unwrap();
        stream.copy(&part(0..5), &part(5..10)).unwrap();
        assert_eq!(stream.to_vec(&buffer).unwrap(), b"0123401234");
        if stream.device().is_gpu() {
            assert_eq!(kind_of(cpu().to_vec(&buffer)), ErrorKind::InvalidArgument);
        }
    }
}

#[test]
fn many_threads_share_a_stream_and_a_small_pinned_pool() {
    for stream in streams_with(Device::builder().pinned_limit(128 << 10)) {
        let round_trip =
            |len| assert!(stream.to_vec(&stream.buffer_from(&pattern(len)).unwrap()).unwrap() == pattern(len));
        thread::scope(|scope| (1..=8).for_each(|thread| drop(scope.spawn(move || round_trip(thread * 40_000)))));
        assert_eq!(live_bytes(&stream), 0);
    }
}

#[test]
fn a_gpu_that_is_not_there_is_no_device() {
    assert_eq!(kind_of(Device::builder().choice(DeviceChoice::Cuda(999)).open()), ErrorKind::NoDevice);
    // In checking mode, so that it takes turns with the tests beside it when they do.
    let auto = Device::builder().checking(true).open().unwrap();
    assert_eq!(auto.fallback_reason().is_none(), auto.is_gpu());
}

#[test]
fn devices_close_with_work_queued_while_other_threads_go_on() {
    let come_and_go = |byte: u8| {
        for stream in std::iter::repeat_with(gpu).take(20).flatten() {
            let (first, other) = (stream.buffer_from(&[byte; 1000]).unwrap(), stream.device().new_stream().unwrap());
            assert_eq!(stream.to_vec(&first).unwrap(), [byte; 1000]);
            other.copy(&first, &other.allocate(1000).unwrap()).unwrap();
        }
    };
    std::thread::scope(|threads| (0..8).for_each(|byte| drop(threads.spawn(move || come_and_go(byte)))));
}
