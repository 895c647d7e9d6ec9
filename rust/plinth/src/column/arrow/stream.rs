//! Batch after batch, by the [C Stream](https://arrow.apache.org/docs/format/CStreamInterface.html) and C Device
//! Stream interfaces. A stream has one schema, so a batch that outgrows 32-bit offsets leaves in pieces that do not.

use std::ffi::{CString, c_char, c_int};
use std::fmt::{self, Debug};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use super::export::array_of;
use super::ffi::device_code;
use super::share::Sharer;
use super::{ArrowArray, ArrowDeviceArray, ArrowSchema, ExportOptions, has_wide_offsets};
use crate::error::error;
use crate::{Batch, Column, ErrorKind, Offsets, Result, Schema, Stream};

/// Laid out as C's `struct ArrowArrayStream`, and handed over or dropped in the same way as an [`ArrowSchema`].
#[derive(Debug)]
#[repr(transparent)]
pub struct ArrowArrayStream(RawStream<(), ArrowArray>);

/// Laid out as C's `struct ArrowDeviceArrayStream`, and handed over or dropped in the same way.
#[derive(Debug)]
#[repr(transparent)]
pub struct ArrowDeviceArrayStream(RawStream<i32, ArrowDeviceArray>);

impl Stream {
    /// A stream of [`Self::export`]'s copies of the batches that `next` gives, on the consumer's thread.
    ///
    /// Its schema is [`Schema::export`]'s. Without [`ExportOptions::wide_offsets`], a batch that needs 64-bit offsets
    /// is cut into several. A call that fails loses no rows.
    pub fn export_stream(
        &self,
        schema: &Schema,
        next: impl FnMut() -> Result<Option<Batch>> + Send + 'static,
        options: &ExportOptions,
    ) -> Result<ArrowArrayStream> {
        Ok(ArrowArrayStream(RawStream::new((), Producer::new(self, schema, Box::new(next), options)?)))
    }

    /// The same, with the arrays of [`Self::export_device`].
    pub fn export_device_stream(
        &self,
        schema: &Schema,
        next: impl FnMut() -> Result<Option<Batch>> + Send + 'static,
        options: &ExportOptions,
    ) -> Result<ArrowDeviceArrayStream> {
        let producer = Producer::new(self, schema, Box::new(next), options)?;
        Ok(ArrowDeviceArrayStream(RawStream::new(device_code(self.device()).0, producer)))
    }
}

type Batches = Box<dyn FnMut() -> Result<Option<Batch>> + Send>;

struct Producer {
    stream: Stream,
    schema: Schema,
    options: ExportOptions,
    batches: Batches,
    /// What is left of a batch, last rows first.
    pieces: Vec<Batch>,
    last_error: Option<CString>,
}

impl Producer {
    fn new(stream: &Stream, schema: &Schema, batches: Batches, options: &ExportOptions) -> Result<Self> {
        stream.device().check_alive()?;
        schema.export(options)?;
        let (stream, schema, options) = (stream.clone(), schema.clone(), options.clone());
        Ok(Self { stream, schema, options, batches, pieces: Vec::new(), last_error: None })
    }

    fn next<Array: Item>(&mut self) -> Result<Array> {
        if self.pieces.is_empty() {
            self.pieces.extend((self.batches)()?);
        }
        while let Some(piece) = self.pieces.last() {
            if *piece.schema() != self.schema {
                return Err(error!(InvalidArgument, "a batch does not have its stream's schema"));
            }
            if self.all_fit(piece.columns().iter().cloned().map(Ok))? {
                return Array::export(self, piece).inspect(|_| drop(self.pieces.pop()));
            }
            let rows = piece.rows();
            if rows <= 1 {
                return Err(error!(Unsupported, "one row is too large for 32-bit offsets"));
            }
            let halves = [piece.slice(rows / 2..rows)?, piece.slice(0..rows / 2)?];
            self.pieces.pop();
            self.pieces.extend(halves);
        }
        Ok(Array::end(self))
    }

    /// Whether the schema's offsets can hold these columns' own rows.
    fn all_fit(&self, mut columns: impl Iterator<Item = Result<Column>>) -> Result<bool> {
        columns.try_fold(true, |so_far, column| Ok(so_far && self.fits(&column?)?))
    }

    fn fits(&self, column: &Column) -> Result<bool> {
        if !has_wide_offsets(column) {
            return Ok(true);
        }
        let mut inner = column.own_rows();
        if let Some(offsets) = column.offsets() {
            inner = offsets.span(&self.stream, &inner)?;
            let is_wide = self.options.has_wide_offsets(column.data_type(), 0)?;
            if !is_wide && Offsets::must_be_wide(inner.end - inner.start) {
                return Ok(false);
            }
        }
        self.all_fit(column.children().iter().map(|child| child.slice(inner.clone())))
    }

    /// Runs a callback's body, stores what it gives, and turns its failure into an `errno`.
    ///
    /// # Safety
    ///
    /// `out` must have room for a `T`.
    unsafe fn answer<T>(&mut self, out: *mut T, body: impl FnOnce(&mut Self) -> Result<T>) -> c_int {
        let outcome = catch_unwind(AssertUnwindSafe(|| body(self)));
        let error = match outcome.unwrap_or_else(|_| Err(error!(Internal, "a panic came while making a batch"))) {
            Ok(value) => {
                // SAFETY: the caller vouches for it.
                unsafe { out.write(value) };
                return 0;
            }
            Err(error) => error,
        };
        self.last_error = CString::new(error.to_string().replace('\0', "\\0")).ok();
        errno(error.kind())
    }
}

fn errno(kind: ErrorKind) -> c_int {
    match kind {
        ErrorKind::InvalidArgument | ErrorKind::CorruptInput => libc::EINVAL,
        ErrorKind::Unsupported => libc::ENOSYS,
        ErrorKind::OutOfMemory => libc::ENOMEM,
        ErrorKind::Cancelled => libc::ECANCELED,
        ErrorKind::Io | ErrorKind::NoDevice | ErrorKind::DeviceLost | ErrorKind::Internal => libc::EIO,
    }
}

/// What a stream gives.
trait Item: Sized {
    fn export(producer: &Producer, batch: &Batch) -> Result<Self>;
    fn end(producer: &Producer) -> Self;
}

impl Item for ArrowArray {
    fn export(Producer { stream, options, .. }: &Producer, batch: &Batch) -> Result<Self> {
        Ok(Self::on_host(&array_of(stream, batch, options)?))
    }

    fn end(_: &Producer) -> Self {
        Self::RELEASED
    }
}

impl Item for ArrowDeviceArray {
    fn export(Producer { stream, options, .. }: &Producer, batch: &Batch) -> Result<Self> {
        Ok(Sharer { stream, options, keeps_wide_offsets: false }.batch(batch)?.1)
    }

    fn end(producer: &Producer) -> Self {
        Self::new(ArrowArray::RELEASED, producer.stream.device(), 0)
    }
}

/// The two C structs, which differ in their arrays and in that one starts with a device type.
#[repr(C)]
struct RawStream<DeviceType, Array> {
    device_type: DeviceType,
    get_schema: unsafe extern "C" fn(*mut Self, *mut ArrowSchema) -> c_int,
    get_next: unsafe extern "C" fn(*mut Self, *mut Array) -> c_int,
    get_last_error: unsafe extern "C" fn(*mut Self) -> *const c_char,
    release: Option<unsafe extern "C" fn(*mut Self)>,
    producer: *mut Producer,
}

// SAFETY: it owns its producer, which is `Send`.
unsafe impl<DeviceType, Array> Send for RawStream<DeviceType, Array> {}

/// The interface has the consumer make these calls one at a time, on a stream that it has not released.
impl<DeviceType, Array: Item> RawStream<DeviceType, Array> {
    fn new(device_type: DeviceType, producer: Producer) -> Self {
        Self {
            device_type,
            get_schema: Self::get_schema,
            get_next: Self::get_next,
            get_last_error: Self::get_last_error,
            release: Some(Self::release),
            producer: Box::into_raw(Box::new(producer)),
        }
    }

    unsafe extern "C" fn get_schema(this: *mut Self, out: *mut ArrowSchema) -> c_int {
        // SAFETY: the interface's rules.
        unsafe { (*(*this).producer).answer(out, |producer| producer.schema.export(&producer.options)) }
    }

    unsafe extern "C" fn get_next(this: *mut Self, out: *mut Array) -> c_int {
        // SAFETY: the interface's rules.
        unsafe { (*(*this).producer).answer(out, Producer::next) }
    }

    unsafe extern "C" fn get_last_error(this: *mut Self) -> *const c_char {
        // SAFETY: the interface's rules.
        unsafe { &(*(*this).producer).last_error }.as_deref().map_or(ptr::null(), |message| message.as_ptr())
    }

    unsafe extern "C" fn release(this: *mut Self) {
        // SAFETY: the interface's rules.
        unsafe {
            (*this).release = None;
            drop(Box::from_raw((*this).producer));
        }
    }
}

impl<DeviceType, Array> Drop for RawStream<DeviceType, Array> {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: it has not been released.
            unsafe { release(self) }
        }
    }
}

impl<DeviceType, Array> Debug for RawStream<DeviceType, Array> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(if self.release.is_some() { "open" } else { "released" })
    }
}
