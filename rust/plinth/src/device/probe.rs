//! Which devices this machine has, and why an unusable one is unusable.

use super::DeviceChoice;
use super::coverage::Coverage;
use super::driver::{Card, card_count, check_not_lost};
use crate::Result;
use crate::error::error;

/// One line of [`devices`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// What to ask for to open it.
    pub choice: DeviceChoice,
    /// Its name for people.
    pub name: String,
    /// The UUID of a GPU or of its MIG slice, as 32 hexadecimal digits.
    pub uuid: Option<String>,
    /// A GPU's memory.
    pub memory_bytes: Option<u64>,
    /// Why it cannot be used, if it cannot.
    pub problem: Option<String>,
}

/// Lists every GPU and then the CPU. Where no GPU is found, one entry says why. This opens none, and never fails.
pub fn devices() -> Vec<DeviceInfo> {
    let gpu = |ordinal| {
        let card = Card::describe(ordinal);
        DeviceInfo {
            choice: DeviceChoice::Cuda(ordinal),
            name: card.as_ref().map_or_else(|_| "no GPU".into(), |card| card.name.clone()),
            uuid: card.as_ref().ok().map(|card| hex::encode(card.uuid)),
            memory_bytes: card.as_ref().ok().map(|card| card.memory_bytes),
            problem: card.and_then(usable).err().map(|error| error.message().into()),
        }
    };
    let cpu = DeviceInfo { choice: DeviceChoice::Cpu, name: cpu_name(), uuid: None, memory_bytes: None, problem: None };
    ordinals_to_try().map(gpu).chain([cpu]).collect()
}

/// Every GPU's ordinal. With none it is 0 alone, and trying that gives the reason.
pub(super) fn ordinals_to_try() -> impl Iterator<Item = u32> {
    0..card_count().unwrap_or(0).max(1)
}

/// The one GPU whose UUID starts as an `address` such as `GPU-8932f937-d72c` says.
pub(super) fn find(address: &str) -> Result<DeviceChoice> {
    let (_kind, uuid) = address.split_once('-').unwrap_or_default();
    let digits = uuid.replace('-', "").to_lowercase();
    let is_it = |device: &DeviceInfo| device.uuid.as_ref().is_some_and(|uuid| uuid.starts_with(&digits));
    match Vec::from_iter(devices().into_iter().filter(is_it)).as_slice() {
        [only] => Ok(only.choice),
        [] => Err(error!(NoDevice, "none of the {} GPUs that the driver sees is {address:?}", card_count()?)),
        _ => Err(error!(InvalidArgument, "several GPUs start with {address:?}")),
    }
}

pub(super) fn cpu_name() -> String {
    format!("CPU, {} threads", rayon::current_num_threads())
}

/// Passes on a card that can run Plinth's kernels.
pub(super) fn usable(card: Card) -> Result<Card> {
    check_not_lost()?;
    Coverage::BUILT.check(&card.name, card.architecture, card.driver)?;
    Ok(card)
}
