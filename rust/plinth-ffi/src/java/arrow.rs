//! Arrow's C interfaces, whose structs Java names by their addresses.

use std::mem::MaybeUninit;

use jni::objects::{JByteArray, JObject};
use jni::{EnvUnowned, jni_mangle};
use plinth::{ArrowSchema, ExportOptions, Result, Stream};

use super::call::{Call, boundary};
use crate::handles;
use crate::reader::Reader;
use crate::status::invalid;

#[jni_mangle("dev.plinth.Native")]
pub fn batch_export(
    env: EnvUnowned,
    this: JObject,
    stream: JObject,
    batch: JObject,
    options: JByteArray,
    on_device: bool,
    schema: u64,
    array: u64,
) {
    boundary(env, this, |call| {
        let (stream, batch) = (call.get::<Stream>(&stream)?, call.get(&batch)?);
        let options = export_options(call, &options)?;
        // SAFETY: `DeviceStream.exportArrow` and its twin ask this of their callers.
        unsafe {
            match on_device {
                true => store_pair(schema, array, || stream.export_device(&batch, &options)),
                false => store_pair(schema, array, || stream.export(&batch, &options)),
            }
        }
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn reader_export(env: EnvUnowned, this: JObject, reader: JObject, options: JByteArray, on_device: bool, to: u64) {
    boundary(env, this, |call| {
        let (reader, options) = (call.get::<Reader>(&reader)?, export_options(call, &options)?);
        // SAFETY: `BatchReader.exportArrow` and its twin ask this of their callers.
        unsafe {
            match on_device {
                true => store(to, "stream", || reader.export_device(&options)),
                false => store(to, "stream", || reader.export(&options)),
            }
        }
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn column_import(env: EnvUnowned, this: JObject, stream: JObject, on_device: bool, schema: u64, array: u64) -> u64 {
    boundary(env, this, |call| {
        let stream = call.get::<Stream>(&stream)?;
        // SAFETY: `DeviceStream.importArrow` and its twin ask this of their callers.
        let column = unsafe {
            match on_device {
                true => stream.import_device(at(schema, "schema")?, at(array, "array")?),
                false => stream.import(at(schema, "schema")?, at(array, "array")?),
            }
        };
        column.map(handles::add)
    })
}

fn export_options(call: &Call, options: &JByteArray) -> Result<ExportOptions> {
    call.request(options, |from| {
        Ok(ExportOptions::default().wide_decimals(from.boolean()?).wide_offsets(from.boolean()?))
    })
}

/// # Safety
///
/// Unless it is null or misaligned, `address` must hold a `T` that nothing else uses for `'a`.
unsafe fn at<'a, T>(address: u64, name: &str) -> Result<&'a mut T> {
    let pointer = address as *mut T;
    if pointer.is_null() || !pointer.is_aligned() {
        return Err(invalid(format_args!("an Arrow {name} cannot lie at {address:#x}")));
    }
    // SAFETY: the caller vouches for it.
    Ok(unsafe { &mut *pointer })
}

/// Stores what `make` gives. The address is checked first, so that nothing is made only to be lost.
///
/// # Safety
///
/// As for [`at`], but there need only be room for a `T`.
unsafe fn store<T>(address: u64, name: &str, make: impl FnOnce() -> Result<T>) -> Result<()> {
    // SAFETY: the caller vouches for it.
    unsafe { at::<MaybeUninit<T>>(address, name)? }.write(make()?);
    Ok(())
}

/// # Safety
///
/// As for [`store`], for both addresses.
unsafe fn store_pair<Array>(
    schema: u64,
    array: u64,
    make: impl FnOnce() -> Result<(ArrowSchema, Array)>,
) -> Result<()> {
    // SAFETY: the caller vouches for it.
    let (schema, array) = unsafe { (at::<MaybeUninit<_>>(schema, "schema")?, at::<MaybeUninit<_>>(array, "array")?) };
    let made = make()?;
    schema.write(made.0);
    array.write(made.1);
    Ok(())
}
