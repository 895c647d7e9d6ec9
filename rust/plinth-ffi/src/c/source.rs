//! Files that the caller reads.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use plinth::{ParquetFile, RangeRequest, Source};

use super::boundary;
use super::callbacks::{Owner, PlinthRelease, io_outcome};
use super::parquet::PlinthFile;
use super::pointers::{null, open, text};
use crate::status::PlinthStatus;

/// Bytes that a source is asked for.
#[repr(C)]
pub struct PlinthRangeRequest {
    /// Where they start in the file.
    pub offset: u64,
    /// The memory to fill, all of it, before the call returns. It is pinned where the bytes are on their way to a GPU.
    pub data: *mut c_void,
    pub length: u64,
}

/// Fills every request, and may share them among its own threads. It runs only on a thread that is opening the file or
/// asking a reader for a batch.
///
/// It returns null, or else a message that stays valid until that call returns, which then fails with an I/O error.
pub type PlinthReadRanges = Option<
    unsafe extern "C" fn(context: *mut c_void, requests: *const PlinthRangeRequest, count: usize) -> *const c_char,
>;

/// Opens a file of `length` bytes that the caller reads, such as an object in a store. Error messages call it `name`.
/// `release` is called once the file and every scan and reader of it are closed, or if this fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_file_open_source(
    name: *const c_char,
    length: u64,
    read: PlinthReadRanges,
    release: PlinthRelease,
    context: *mut c_void,
    file: Option<&mut MaybeUninit<PlinthFile>>,
) -> PlinthStatus {
    let owner = Owner::new(release, context);
    boundary(|| {
        let read = read.ok_or_else(|| null("read"))?;
        let fill = move |requests: &[RangeRequest]| {
            let requests: Vec<_> = requests.iter().map(PlinthRangeRequest::of).collect();
            // SAFETY: the caller gave it to be called so, and it returns null or a C string.
            unsafe { io_outcome(read(owner.context(), requests.as_ptr(), requests.len())) }
        };
        // SAFETY: the header's rules.
        open(file, "file", || ParquetFile::open(Source::custom(unsafe { text(name, "name")? }, length, fill)))
    })
}

impl PlinthRangeRequest {
    fn of(request: &RangeRequest) -> Self {
        let buffer = request.buffer();
        Self { offset: request.offset(), data: buffer.address() as *mut c_void, length: buffer.len() }
    }
}
