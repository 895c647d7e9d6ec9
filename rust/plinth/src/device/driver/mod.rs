//! The CUDA driver's objects, each owned by a Rust value, and its errors in Plinth's kinds.

mod card;
mod context;
mod errors;
mod event;
mod handle;
mod memory;
mod queue;
mod sys;

pub(super) use card::{Card, CudaVersion, card_count};
pub(super) use context::{Context, Function};
pub(super) use errors::check_not_lost;
pub(super) use event::Event;
pub(super) use memory::Route;
pub(super) use queue::Queue;

use self::handle::{Handle, Spares};
