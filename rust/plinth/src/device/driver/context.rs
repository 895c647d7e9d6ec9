//! Cards, their primary contexts, and the modules loaded there.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::{CStr, CString};
use std::{fmt, ptr};

use super::sys::{self, CUdevice_attribute as Attribute, CUresult};
use once_cell::sync::Lazy;
use parking_lot::Mutex;

use super::{Handle, Spares, check, loss};
use crate::error::error;
use crate::{Error, ErrorKind, Result};

/// Every driver call that Plinth makes exists in this version, since each is checked against cudarc's for it.
const OLDEST_DRIVER: CudaVersion = CudaVersion(12_000);

static DRIVER: Lazy<Result<Driver>> = Lazy::new(|| Driver::start().map_err(as_no_device));
/// By the card's ordinal, and whether calls take turns.
static CONTEXTS: Lazy<Mutex<HashMap<(u32, bool), &'static Context>>> = Lazy::new(Mutex::default);
static TURN: Mutex<()> = Mutex::new(());

/// A release of CUDA in its own numbering, where 12.9 is 12,090.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(in crate::device) struct CudaVersion(pub u32);

impl CudaVersion {
    pub fn first_of_major(self) -> Self {
        Self(self.0 / 1000 * 1000)
    }
}

impl fmt::Display for CudaVersion {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "CUDA {}.{}", self.0 / 1000, self.0 % 1000 / 10)
    }
}

#[derive(Clone)]
struct Driver {
    version: CudaVersion,
    cards: u32,
}

impl Driver {
    fn start() -> Result<Self> {
        if !sys::is_installed() {
            return Err(error!(NoDevice, "the NVIDIA driver (libcuda.so.1) is not installed"));
        }
        let (mut number, mut cards) = (0, 0);
        // SAFETY: the library is there, and the call writes only to `number`.
        check("ask the driver's version", unsafe { sys::cuDriverGetVersion(&mut number) })?;
        let version = CudaVersion(number as u32);
        if version < OLDEST_DRIVER {
            return Err(error!(NoDevice, "the driver supports {version}, and {OLDEST_DRIVER} (driver 525) is needed"));
        }
        // SAFETY: as above, with `cards`.
        unsafe {
            check("start the NVIDIA driver", sys::cuInit(0))?;
            check("count the GPUs", sys::cuDeviceGetCount(&mut cards))?;
        }
        Ok(Self { version, cards: cards as u32 })
    }
}

/// Loads the driver once, and counts the cards that it sees.
pub(in crate::device) fn card_count() -> Result<u32> {
    Ok(DRIVER.clone()?.cards)
}

fn as_no_device(error: Error) -> Error {
    Error::new(ErrorKind::NoDevice, error.message())
}

/// What the driver says of a GPU without making a context on it.
#[derive(Clone)]
pub(in crate::device) struct Card {
    pub ordinal: u32,
    pub name: String,
    /// Of its slice, if the process sees only that.
    pub uuid: [u8; 16],
    pub memory_bytes: u64,
    /// The compute capability, as in `sm_90`.
    pub architecture: u32,
    pub multiprocessors: u32,
    pub driver: CudaVersion,
    device: sys::CUdevice,
}

impl Card {
    pub fn describe(ordinal: u32) -> Result<Self> {
        let Driver { version, cards } = DRIVER.clone()?;
        if ordinal >= cards {
            return Err(error!(NoDevice, "there is no GPU {ordinal}; the driver sees {cards}"));
        }
        let (mut device, mut name, mut memory_bytes) = (0, [0u8; 256], 0);
        let mut uuid = sys::CUuuid { bytes: [0; 16] };
        // SAFETY: each call writes only to the local that it is given.
        unsafe {
            check("find the GPU", sys::cuDeviceGet(&mut device, ordinal as i32))?;
            check("name the GPU", sys::cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32 - 1, device))?;
            check("identify the GPU", sys::cuDeviceGetUuid_v2(&mut uuid, device))?;
            check("size the GPU's memory", sys::cuDeviceTotalMem_v2(&mut memory_bytes, device))?;
        }
        let attribute = |which| {
            let mut value = 0;
            // SAFETY: the call writes only to `value`.
            check("describe the GPU", unsafe { sys::cuDeviceGetAttribute(&mut value, which, device) })?;
            Ok(value as u32)
        };
        Ok(Self {
            ordinal,
            name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned(),
            uuid: bytemuck::cast(uuid.bytes),
            memory_bytes: memory_bytes as u64,
            architecture: 10 * attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
                + attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            driver: version,
            device,
        })
    }
}

/// A card's primary context, which other CUDA libraries in the process share. It lasts as long as the process.
pub(in crate::device) struct Context {
    pub card: Card,
    handle: Handle<sys::CUctx_st>,
    /// Whether one thread at a time calls the driver. Racecheck loses track of launches when several use it at once,
    /// even if their launches do not overlap.
    takes_turns: bool,
    loaded: Mutex<Loaded>,
    /// The untimed ones, then the timed.
    pub(super) spare_events: [Spares<sys::CUevent_st>; 2],
    /// The lasting ones, then the brief.
    pub(super) spare_streams: [Spares<sys::CUstream_st>; 2],
}

#[derive(Default)]
struct Loaded {
    /// By the address of their image.
    modules: HashMap<usize, Handle<sys::CUmod_st>>,
    /// By name, which no two kernels share.
    functions: HashMap<&'static str, Function>,
}

/// A loaded kernel.
#[derive(Clone, Copy)]
pub(in crate::device) struct Function {
    pub(super) handle: Handle<sys::CUfunc_st>,
    pub(super) threads: u32,
    /// How many of its blocks the card runs at once.
    pub resident_blocks: u64,
}

impl Context {
    pub fn of(card: Card, takes_turns: bool) -> Result<&'static Self> {
        match CONTEXTS.lock().entry((card.ordinal, takes_turns)) {
            Entry::Occupied(known) => Ok(known.get()),
            Entry::Vacant(place) => {
                let mut handle = ptr::null_mut();
                // SAFETY: the call writes only to `handle`.
                let status = unsafe { sys::cuDevicePrimaryCtxRetain(&mut handle, card.device) };
                check("open the GPU", status).map_err(as_no_device)?;
                let context = Self {
                    card,
                    handle: Handle(handle),
                    takes_turns,
                    loaded: Mutex::default(),
                    spare_events: Default::default(),
                    spare_streams: Default::default(),
                };
                Ok(place.insert(Box::leak(Box::new(context))))
            }
        }
    }

    /// Makes a driver call in this context, from any thread, and leaves the thread's own context as it was.
    pub(super) fn call(&self, action: &str, call: impl FnOnce() -> CUresult) -> Result<()> {
        let _turn = self.takes_turns.then(|| TURN.lock());
        // SAFETY: the context is never released.
        check(action, unsafe { sys::cuCtxPushCurrent_v2(self.handle.0) }).inspect_err(loss::note)?;
        let status = call();
        // SAFETY: this undoes the push above.
        unsafe { sys::cuCtxPopCurrent_v2(&mut ptr::null_mut()) };
        check(action, status).inspect_err(loss::note)
    }

    /// Waits for the work of every stream, other libraries' too.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the call takes no arguments.
        self.call("finish the card's work", || unsafe { sys::cuCtxSynchronize() })
    }

    /// Finds a kernel that runs in blocks of `threads`, loading its module from the compressed `image` on first use.
    pub fn function(&self, image: &'static [u8], name: &'static str, threads: u32) -> Result<Function> {
        let mut loaded = self.loaded.lock();
        if let Some(function) = loaded.functions.get(name) {
            return Ok(*function);
        }
        let module = match loaded.modules.entry(image.as_ptr() as usize) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(place) => *place.insert(self.load_module(image)?),
        };
        let symbol = CString::new(name).map_err(|cause| error!(Internal, "{cause}"))?;
        let (mut handle, mut blocks) = (ptr::null_mut(), 0);
        // SAFETY: the module is never unloaded, and each call writes only to the local that it is given.
        unsafe {
            self.call("find a kernel", || sys::cuModuleGetFunction(&mut handle, module.0, symbol.as_ptr()))?;
            self.call("size a grid", || {
                sys::cuOccupancyMaxActiveBlocksPerMultiprocessor(&mut blocks, handle, threads as i32, 0)
            })?;
        }
        let resident_blocks = blocks as u64 * u64::from(self.card.multiprocessors);
        Ok(*loaded.functions.entry(name).or_insert(Function { handle: Handle(handle), threads, resident_blocks }))
    }

    fn load_module(&self, image: &'static [u8]) -> Result<Handle<sys::CUmod_st>> {
        let plain = zstd::decode_all(image).map_err(|cause| error!(Internal, "the kernels are damaged: {cause}"))?;
        // The driver reads a fatbin's header as 64-bit words.
        let (fatbin, mut handle) = (bytemuck::pod_collect_to_vec::<u8, u64>(&plain), ptr::null_mut());
        // SAFETY: this is a whole fatbin, of which the driver copies what it needs.
        self.call("load kernels", || unsafe { sys::cuModuleLoadData(&mut handle, fatbin.as_ptr().cast()) })?;
        Ok(Handle(handle))
    }
}
