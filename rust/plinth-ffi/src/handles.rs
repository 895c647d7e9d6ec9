//! The one table of the objects that C and Java hold.
//!
//! A handle is the generation of the table in which its object was added. Generations never repeat, so a stale handle
//! finds nothing. A call takes its own share of the object, so a close on another thread cannot free it in mid-call.

use std::any::Any;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use plinth::{
    Batch, BloomFilter, Buffer, Chunks, Column, ColumnChunk, DataType, Device, Expr, GroupBy, Groups, Histogram,
    HostBuffer, JoinTable, ParquetFile, Plan, Result, ScanBuilder, Stash, Stream, Totals,
};

use crate::codec::ChunkJob;
use crate::execution::{Mailbox, Run};
use crate::reader::Reader;
use crate::status::{invalid, with_article};
use crate::writer::FileWriter;

/// The handle of no object.
pub const NONE: u64 = 0;

/// The table is in this many parts, so that threads seldom wait for each other.
const SHARDS: usize = 64;

/// Nothing is dropped under these locks: a drop may wait for the GPU, or run a caller's callback that closes a handle.
static TABLE: [Shard; SHARDS] = [const { Mutex::new(BTreeMap::new()) }; SHARDS];
static GENERATION: LazyLock<AtomicU64> = LazyLock::new(|| first_generation().into());

type Shard = Mutex<BTreeMap<u64, Entry>>;

/// Far from the indices and lengths that a caller might pass by mistake, and positive in Java. It is random, since a
/// process may hold several copies of this library, and one must not take another's handles for its own.
fn first_generation() -> u64 {
    1 << 61 | RandomState::new().hash_one(()) >> 3
}

fn shard_of(handle: u64) -> &'static Shard {
    &TABLE[handle as usize % SHARDS]
}

#[derive(Clone)]
struct Entry {
    kind: &'static str,
    object: Arc<dyn Any + Send + Sync>,
}

/// A guard from `HostBuffer::keep_mapped` or `HostBuffer::keep_contents`.
pub struct Mapping {
    pub _guard: Box<dyn Send + Sync>,
}

/// What a handle can stand for.
pub trait Object: Any + Send + Sync {
    /// What error messages call it.
    const KIND: &str;
}

macro_rules! objects {
    ($($type:ty => $kind:literal,)+) => {
        $(impl Object for $type { const KIND: &str = $kind; })+
    };
}

objects! {
    Device => "device",
    Stream => "stream",
    Buffer => "device buffer",
    HostBuffer => "host buffer",
    DataType => "type",
    Column => "column",
    Batch => "batch",
    Expr => "expression",
    Chunks => "list of chunks",
    ChunkJob => "chunk job",
    ParquetFile => "file",
    ColumnChunk => "column chunk",
    Mutex<Histogram> => "histogram",
    Mutex<ScanBuilder> => "scan",
    Reader => "reader",
    Plan => "plan",
    Run => "execution",
    JoinTable => "join table",
    BloomFilter => "Bloom filter",
    Stash => "stash",
    Mailbox => "mailbox",
    Mapping => "mapping",
    FileWriter => "writer",
    Mutex<GroupBy> => "group-by query",
    Mutex<Groups> => "set of groups",
    Mutex<Totals> => "totals object",
}

pub fn add<T: Object>(object: T) -> u64 {
    let entry = Entry { kind: T::KIND, object: Arc::new(object) };
    let handle = GENERATION.fetch_add(1, Ordering::Relaxed);
    shard_of(handle).lock().insert(handle, entry);
    handle
}

pub fn add_optional<T: Object>(object: Option<T>) -> u64 {
    object.map_or(NONE, add)
}

pub fn get<T: Object>(handle: u64) -> Result<Arc<T>> {
    let entry = shard_of(handle).lock().get(&handle).cloned();
    let Entry { kind, object } = entry.ok_or_else(|| invalid(format_args!("the {} is not open", T::KIND)))?;
    object.downcast().map_err(|_| {
        invalid(format_args!("{} was given where {} is needed", with_article(kind), with_article(T::KIND)))
    })
}

/// A clone of the object, for calls that take one by value.
pub fn cloned<T: Object + Clone>(handle: u64) -> Result<T> {
    get(handle).map(Arc::unwrap_or_clone)
}

/// The same, where the handle may be [`NONE`].
pub fn optional<T: Object + Clone>(handle: u64) -> Result<Option<T>> {
    (handle != NONE).then(|| cloned(handle)).transpose()
}

pub fn all<T: Object + Clone>(handles: &[u64]) -> Result<Vec<T>> {
    handles.iter().copied().map(cloned).collect()
}

pub fn close(handle: u64) -> Result<()> {
    let entry = shard_of(handle).lock().remove(&handle);
    entry.map(drop).ok_or_else(|| invalid("the handle is not open"))
}

/// How many handles are open, by which tests find leaks.
pub fn count() -> u64 {
    TABLE.iter().map(|shard| shard.lock().len() as u64).sum()
}
