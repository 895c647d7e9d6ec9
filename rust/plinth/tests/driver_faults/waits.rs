//! Calls that must only queue their work. The simulator runs none until the host waits, so a needless wait shows.

use std::ptr;

use plinth::{Device, Result};

use crate::simulator::{self, Simulator};
use crate::support::{gpu, gpu_with};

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
    let Some((simulator, first)) = Simulator::find().zip(gpu_with(Device::builder().checking(false))) else {
        return Ok(());
    };
    let second = first.device().new_stream()?;
    (simulator.stall_queries)(true);
    let freed = first.allocate(BYTES)?.address();
    let early = second.allocate(BYTES)?;
    first.synchronize()?;
    let late = second.allocate(BYTES)?;
    (simulator.stall_queries)(false);
    assert_eq!([early, late].map(|buffer| buffer.address() == freed), [false, true]);
    Ok(())
}
