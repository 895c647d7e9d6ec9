//! Sharing a device's memory among tasks.
//!
//! ```text
//! device --pack--> host memory, up to its limit
//!              \-> files, after that
//! ```
//!
//! A task reserves memory before each piece of work, and whatever it keeps in between is a [`Spillable`]. A reservation
//! that does not fit spills idle values first, and then waits for other reservations to end. Nobody waits while holding
//! one, so every wait ends.

mod manager;
mod spillable;
mod store;

pub(crate) use manager::{Enrolment, Permit};
pub(crate) use spillable::{Found, Handle, Restore, Spill, Spillable};
pub use store::SpillUse;
