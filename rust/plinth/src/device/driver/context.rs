//! A card's primary context, and the modules loaded there.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::CString;
use std::ptr;

use once_cell::sync::Lazy;
use parking_lot::Mutex;

use super::errors::{as_no_device, check, note_loss};
use super::sys::{self, CUresult};
use super::{Card, Handle, Spares};
use crate::Result;
use crate::error::error;

/// By the card's ordinal, and whether calls take turns.
static CONTEXTS: Lazy<Mutex<HashMap<(u32, bool), &'static Context>>> = Lazy::new(Mutex::default);
static TURN: Mutex<()> = Mutex::new(());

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
    /// Those of `Queue::new`, then those of `Queue::brief`.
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
        check(action, unsafe { sys::cuCtxPushCurrent_v2(self.handle.0) }).inspect_err(note_loss)?;
        let status = call();
        // SAFETY: this undoes the push above.
        unsafe { sys::cuCtxPopCurrent_v2(&mut ptr::null_mut()) };
        check(action, status).inspect_err(note_loss)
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
