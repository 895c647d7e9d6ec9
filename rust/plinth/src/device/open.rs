//! Choosing and opening a device.

use std::any::Any;
use std::fmt::{self, Debug, Display};
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use super::allocation::Region;
use super::driver::{Card, Context, check_not_lost};
use super::memory::{GpuMemory, allocate_pageable};
use super::meter::{MemoryUse, Meter};
use super::pinned::{PinnedPool, SMALLEST_BLOCK};
use super::{HostBuffer, probe};
use crate::error::error;
use crate::{Error, Result};

const DEFAULT_PINNED_LIMIT: u64 = 4 << 30;
/// It fits the memory that Spark allows an executor beside its heap, which is at least 384 MiB.
const DEFAULT_SPILL_HOST_LIMIT: u64 = 128 << 20;

/// Which device to open. As text it is `auto`, `cpu`, `cuda` or `cuda:N`. N may also be a UUID, written as
/// `nvidia-smi -L` does with `GPU-` or `MIG-` first, which parsing looks up.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum DeviceChoice {
    /// The first GPU that works, or else the CPU.
    #[default]
    Auto,
    /// The CPU back end.
    Cpu,
    /// The GPU with this ordinal. It never hands work to the CPU.
    Cuda(u32),
}

impl FromStr for DeviceChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match (text, text.strip_prefix("cuda:").map(str::parse)) {
            ("auto", _) => Ok(Self::Auto),
            ("cpu", _) => Ok(Self::Cpu),
            ("cuda", _) => Ok(Self::Cuda(0)),
            (_, Some(Ok(ordinal))) => Ok(Self::Cuda(ordinal)),
            _ if text.starts_with("cuda:GPU-") || text.starts_with("cuda:MIG-") => probe::find(&text["cuda:".len()..]),
            _ => Err(error!(InvalidArgument, "{text:?} is not a device; use auto, cpu, cuda or cuda:N")),
        }
    }
}

impl Display for DeviceChoice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => out.write_str("auto"),
            Self::Cpu => out.write_str("cpu"),
            Self::Cuda(ordinal) => write!(out, "cuda:{ordinal}"),
        }
    }
}

/// The settings of a [`Device`] that is not open yet.
#[derive(Clone, Debug)]
#[must_use]
pub struct DeviceBuilder {
    choice: DeviceChoice,
    memory_limit: u64,
    pinned_limit: u64,
    checking: bool,
    spill: SpillSettings,
}

/// Where memory that is idle may go when the device is full.
#[derive(Clone, Debug)]
pub(crate) struct SpillSettings {
    pub host_limit: u64,
    pub directories: Vec<PathBuf>,
}

impl DeviceBuilder {
    /// Which device to open. The default is [`DeviceChoice::Auto`].
    pub fn choice(self, choice: DeviceChoice) -> Self {
        Self { choice, ..self }
    }

    /// The most bytes that the device's buffers may hold at once. The default is no limit.
    pub fn memory_limit(self, bytes: u64) -> Self {
        Self { memory_limit: bytes, ..self }
    }

    /// The most pinned host memory that a GPU may hold: at least 64 KiB, and 4 GiB by default.
    pub fn pinned_limit(self, bytes: u64) -> Self {
        Self { pinned_limit: bytes, ..self }
    }

    /// The most host memory that may hold what has spilled from the device. The rest goes to disk. The default is 128
    /// MiB.
    pub fn spill_host_limit(mut self, bytes: u64) -> Self {
        self.spill.host_limit = bytes;
        self
    }

    /// The directories that take what spills, in turn. The default is the system's temporary one. Their files have no
    /// names, so nobody else can open them, and they go when the process does.
    pub fn spill_directories(mut self, directories: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.spill.directories = directories.into_iter().map(Into::into).collect();
        self
    }

    /// For runs under compute-sanitizer: gives every GPU buffer its own allocation of exact size, so that it sees
    /// overruns, and calls the driver from one thread at a time, so that it can follow. This is slow.
    pub fn checking(self, checking: bool) -> Self {
        Self { checking, ..self }
    }

    /// Opens the device.
    pub fn open(&self) -> Result<Device> {
        if self.pinned_limit < SMALLEST_BLOCK {
            return Err(error!(InvalidArgument, "the pinned limit must be at least {SMALLEST_BLOCK} bytes"));
        }
        let meter = Meter::new(self.memory_limit);
        let (gpu, fallback_reason) = match self.choice {
            DeviceChoice::Cpu => (None, None),
            DeviceChoice::Cuda(ordinal) => (Some(self.open_gpu(ordinal, &meter)?), None),
            DeviceChoice::Auto => self.open_any_gpu(&meter),
        };
        let shared = Shared { gpu, fallback_reason, meter, spill: self.spill.clone(), manager: OnceLock::new() };
        Ok(Device { shared: Arc::new(shared), account: None })
    }

    /// The first GPU that opens, or why none did.
    fn open_any_gpu(&self, meter: &Arc<Meter>) -> (Option<Gpu>, Option<String>) {
        let mut reasons = Vec::new();
        for ordinal in probe::ordinals_to_try() {
            match self.open_gpu(ordinal, meter) {
                Ok(gpu) => return (Some(gpu), None),
                Err(error) => reasons.push(error.message().to_owned()),
            }
        }
        (None, Some(reasons.join("; ")))
    }

    fn open_gpu(&self, ordinal: u32, meter: &Arc<Meter>) -> Result<Gpu> {
        let context = Context::of(probe::usable(Card::describe(ordinal)?)?, self.checking)?;
        let memory = GpuMemory::new(context, meter.clone(), self.checking);
        Ok(Gpu { context, memory, pinned: PinnedPool::new(context, self.pinned_limit) })
    }
}

/// A GPU or the CPU, with its memory. Clones share it, any thread may use it, and its streams and buffers keep
/// it open.
#[derive(Clone)]
pub struct Device {
    shared: Arc<Shared>,
    /// The reservation that its allocations draw on, while that lasts.
    pub(super) account: Option<u64>,
}

struct Shared {
    gpu: Option<Gpu>,
    fallback_reason: Option<String>,
    meter: Arc<Meter>,
    spill: SpillSettings,
    /// The layer above keeps its memory manager here.
    manager: OnceLock<Box<dyn Any + Send + Sync>>,
}

pub(super) struct Gpu {
    pub context: &'static Context,
    pub memory: Arc<GpuMemory>,
    pub pinned: Arc<PinnedPool>,
}

impl Device {
    /// Default settings, to change and then open.
    pub fn builder() -> DeviceBuilder {
        DeviceBuilder {
            choice: DeviceChoice::Auto,
            memory_limit: u64::MAX,
            pinned_limit: DEFAULT_PINNED_LIMIT,
            checking: false,
            spill: SpillSettings { host_limit: DEFAULT_SPILL_HOST_LIMIT, directories: vec![std::env::temp_dir()] },
        }
    }

    /// The device that was opened: never [`DeviceChoice::Auto`].
    pub fn choice(&self) -> DeviceChoice {
        self.gpu().map_or(DeviceChoice::Cpu, |gpu| DeviceChoice::Cuda(gpu.context.card.ordinal))
    }

    /// Whether work runs on a GPU.
    pub fn is_gpu(&self) -> bool {
        self.gpu().is_some()
    }

    /// Its name for people.
    pub fn name(&self) -> String {
        self.gpu().map_or_else(probe::cpu_name, |gpu| gpu.context.card.name.clone())
    }

    /// Why [`DeviceChoice::Auto`] took the CPU, if it did.
    pub fn fallback_reason(&self) -> Option<&str> {
        self.shared.fallback_reason.as_deref()
    }

    /// How much memory is in use.
    pub fn memory_use(&self) -> MemoryUse {
        MemoryUse { pinned_bytes: self.gpu().map_or(0, |gpu| gpu.pinned.held_bytes()), ..self.meter().counts() }
    }

    /// Host memory of unspecified content. A GPU's is pinned, so copies to and from it do not block the caller.
    pub fn allocate_host(&self, len: u64) -> Result<HostBuffer> {
        self.check_alive()?;
        if let Some(gpu) = self.gpu() {
            return Ok(HostBuffer::pinned(gpu.pinned.allocate(len)?));
        }
        let (address, owner) = allocate_pageable(len)?;
        // SAFETY: `owner` holds the bytes, and nothing else knows their address.
        Ok(unsafe { HostBuffer::wrap(address as *mut u8, len, owner) })
    }

    /// Fails if this is a GPU that has been lost. An operation that may end without a driver call starts with it, so
    /// that what a caller is told does not depend on the size of its input.
    pub(crate) fn check_alive(&self) -> Result<()> {
        if self.is_gpu() { check_not_lost() } else { Ok(()) }
    }

    /// The most that its buffers should hold at once, as far as is known.
    pub(crate) fn capacity(&self) -> u64 {
        self.meter().share().min(self.gpu().map_or(u64::MAX, |gpu| gpu.context.card.memory_bytes))
    }

    /// Whether both were opened by one call, and so count their memory together.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }

    /// What is neither in use nor reserved.
    pub(crate) fn free_bytes(&self) -> u64 {
        self.meter().usable_bytes(self.capacity(), None)
    }

    /// The same with what is left of the reservation that it draws on, and up to that one's ceiling.
    pub(crate) fn usable_bytes(&self) -> u64 {
        self.meter().usable_bytes(self.capacity(), self.account)
    }

    /// Makes ready for many allocations that come to about `bytes`.
    pub(crate) fn expect_allocations(&self, bytes: u64) {
        self.gpu().inspect(|gpu| gpu.memory.expect(bytes));
    }

    /// Gives the card the idle blocks that are beyond this device's share.
    pub(crate) fn trim(&self) {
        self.gpu().inspect(|gpu| gpu.memory.trim());
    }

    /// The one memory manager of this device, which `make` is asked for once.
    pub(crate) fn manager<T: Any + Send + Sync>(&self, make: impl FnOnce(&SpillSettings) -> T) -> &T {
        let manager = self.shared.manager.get_or_init(|| Box::new(make(&self.shared.spill)));
        manager.downcast_ref().expect("there is one type of manager")
    }

    /// Counts host memory that `owner` holds as this CPU device's.
    ///
    /// # Safety
    ///
    /// `make` must give `len` bytes that stay valid until their owner is dropped.
    pub(super) unsafe fn charge_cpu<Owner: Send + Sync + 'static>(
        &self,
        len: u64,
        make: impl FnOnce() -> Result<(u64, Owner)>,
    ) -> Result<Region> {
        let ((address, owner), charge) = self.meter().charge(len, self.account, make)?;
        // SAFETY: the caller vouches for it.
        Ok(unsafe { Region::owned_by(address, len, (owner, charge)) })
    }

    pub(super) fn gpu(&self) -> Option<&Gpu> {
        self.shared.gpu.as_ref()
    }

    pub(crate) fn meter(&self) -> &Arc<Meter> {
        &self.shared.meter
    }
}

impl Debug for Device {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Device({})", self.choice())
    }
}
