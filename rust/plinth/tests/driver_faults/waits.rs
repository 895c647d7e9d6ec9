//! Calls that must only queue their work. The simulator runs none until the host waits, so a needless wait shows.

use std::ptr;

use plinth::Result;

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
