//! Importing Arrow's arrays. `column/arrow/receive.rs` does the work, but dictionaries need this layer's gather.

use crate::{ArrowArray, ArrowDeviceArray, ArrowSchema, Column, Result, Stream};

impl Stream {
    /// Copies an Arrow array from the host to this device, and releases it. After an error it is still the caller's.
    /// A record batch arrives as a struct, for [`Batch::from_struct`](crate::Batch::from_struct).
    ///
    /// # Safety
    ///
    /// Both structs must follow the C Data interface, and the schema must describe the array.
    pub unsafe fn import(&self, schema: &ArrowSchema, array: &mut ArrowArray) -> Result<Column> {
        // SAFETY: the caller vouches for it.
        unsafe { self.receive(schema, array, Self::gather) }
    }

    /// Takes over an Arrow array on this stream's GPU. Only dictionaries, and decimals of another width, are copied.
    /// Plinth's uses come after the array's `sync_event`, and it is released after the last. An array on the CPU is as
    /// for [`Self::import`].
    ///
    /// # Safety
    ///
    /// As for [`Self::import`], by the C Device interface.
    pub unsafe fn import_device(&self, schema: &ArrowSchema, array: &mut ArrowDeviceArray) -> Result<Column> {
        // SAFETY: the caller vouches for it.
        unsafe { self.receive_device(schema, array, Self::gather) }
    }
}
