//! Calls that must only queue their work. The simulator runs none until the host waits, so a needless wait shows.

use std::ptr;

use plinth::{Device, DeviceChoice, Result};

use crate::simulator::{self, Simulator};
use crate::support::gpu;

#[test]
fn dropping_an_empty_buffer_waits_for_nothing() -> Result<()> {
    let _turn = simulator::turn();
    let Some((simulator, stream)) = Simulator::find().zip(gpu()) else { return Ok(()) };
    let (ones, landing) = (stream.buffer_from(&[1])?, stream.device().allocate_host(1)?);
    landing.bytes_mut()?.fill(0);
    (simulator.stall_queries)(true);
    stream.download(&ones, &landing)?;
    drop(stream.allocate(0)?);
    // SAFETY: the byte is alive, and the simulator writes it on this thread.
    let early = unsafe { ptr::read_volatile(landing.address() as *const u8) };
    (simulator.stall_queries)(false);
    assert_eq!((early, landing.bytes()?[0]), (0, 1));
    Ok(())
}

#[test]
fn a_wait_frees_what_came_before_it_without_a_query() -> Result<()> {
    const BYTES: u64 = 4 << 20;
    let _turn = simulator::turn();
    let Some(simulator) = Simulator::find() else { return Ok(()) };
    // Only a device that is not in checking mode has an arena.
    let device = Device::builder().choice(DeviceChoice::Cuda(0)).open()?;
    let (first, second) = (device.new_stream()?, device.new_stream()?);
    (simulator.stall_queries)(true);
    let freed = first.allocate(BYTES)?.address();
    let early = second.allocate(BYTES)?;
    first.synchronize()?;
    let late = second.allocate(BYTES)?;
    (simulator.stall_queries)(false);
    assert_eq!([early, late].map(|buffer| buffer.address() == freed), [false, true]);
    Ok(())
}
