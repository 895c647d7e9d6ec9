//! Devices, streams, memory and kernel launch. No other module names the CUDA driver.
//!
//! Every use of a buffer by a GPU goes through a [`Work`], which leaves a mark on the buffer's allocation. Later uses
//! on other streams, reads by the host and the final free all wait for those marks, so callers order nothing by hand.

mod abi;
mod allocation;
mod arena;
mod buffer;
mod buffer_list;
mod cores;
mod coverage;
mod driver;
mod free_ranges;
mod grid;
mod host_buffer;
mod kernel;
mod mapping;
mod memory;
mod meter;
mod open;
mod pending;
mod pinned;
mod probe;
mod sharing;
#[cfg(test)]
mod small_cards;
mod span;
mod stream;
mod sync;
mod tables;
mod transfer;
mod work;

pub use buffer::Buffer;
pub use host_buffer::HostBuffer;
pub use meter::MemoryUse;
pub use open::{Device, DeviceBuilder, DeviceChoice};
pub use pending::Pending;
pub use probe::{DeviceInfo, devices};
pub use stream::Stream;

pub(crate) use abi::TiledJobs;
pub(crate) use buffer_list::BufferList;
pub(crate) use cores::Core;
pub(crate) use free_ranges::FreeRanges;
pub(crate) use grid::Grid;
pub(crate) use kernel::{Kernel, kernels};
pub(crate) use memory::zeroed_vec;
pub(crate) use meter::{Account, Reservation};
pub(crate) use open::SpillSettings;
pub(crate) use sharing::Content;
pub(crate) use span::{Bytes, Input, Output};
pub(crate) use sync::SyncEvent;
pub(crate) use transfer::{SmallCopies, transfer_threads};
pub(crate) use work::Work;
