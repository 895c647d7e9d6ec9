//! Device and host buffers, and copies between them.

use std::ptr::NonNull;

use jni::objects::{JByteArray, JByteBuffer, JObject};
use jni::sys::{jbyteArray, jobject};
use jni::{EnvUnowned, jni_mangle};
use plinth::{Buffer, Device, HostBuffer, Stream};

use super::call::{boundary, signed_range, unsigned};
use super::callback::Release;
use crate::arguments::host_memory;
use crate::handles::{self, Mapping};
use crate::status::{internal, invalid};

#[jni_mangle("dev.plinth.Native")]
pub fn buffer_allocate(env: EnvUnowned, this: JObject, stream: JObject, length: i64) -> u64 {
    boundary(env, this, |call| call.get::<Stream>(&stream)?.allocate(unsigned(length, "length")?).map(handles::add))
}

#[jni_mangle("dev.plinth.Native")]
pub fn buffer_wrap(
    env: EnvUnowned,
    this: JObject,
    stream: JObject,
    address: u64,
    length: i64,
    release: JObject,
) -> u64 {
    boundary(env, this, |call| {
        let release = Release::new(call, &release)?;
        let (stream, length) = (call.get::<Stream>(&stream)?, unsigned(length, "length")?);
        // SAFETY: `DeviceStream.wrap` asks the same of its caller.
        unsafe { stream.wrap(address, length, release) }.map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn buffer_describe(env: EnvUnowned, this: JObject, buffer: JObject) -> jbyteArray {
    boundary(env, this, |call| {
        let buffer = call.get::<Buffer>(&buffer)?;
        call.reply(|out| out.put((buffer.address(), buffer.len())))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn buffer_slice(env: EnvUnowned, this: JObject, buffer: JObject, offset: i64, length: i64) -> u64 {
    boundary(env, this, |call| call.get::<Buffer>(&buffer)?.slice(signed_range(offset, length)?).map(handles::add))
}

#[jni_mangle("dev.plinth.Native")]
pub fn host_allocate(env: EnvUnowned, this: JObject, device: JObject, length: i64) -> u64 {
    boundary(env, this, |call| {
        call.get::<Device>(&device)?.allocate_host(unsigned(length, "length")?).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn host_wrap(env: EnvUnowned, this: JObject, address: u64, length: i64, read_only: bool, release: JObject) -> u64 {
    boundary(env, this, |call| {
        let release = Release::new(call, &release)?;
        // SAFETY: `HostBuffer.wrap` asks the same of its caller, or has `release` keep a direct buffer reachable.
        unsafe { host_memory(address, unsigned(length, "length")?, read_only, release) }.map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn host_describe(env: EnvUnowned, this: JObject, buffer: JObject) -> jbyteArray {
    boundary(env, this, |call| {
        let buffer = call.get::<HostBuffer>(&buffer)?;
        call.reply(|out| {
            out.put((buffer.address(), buffer.len()))?;
            out.put((buffer.is_pinned(), buffer.is_read_only()))
        })
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn host_slice(env: EnvUnowned, this: JObject, buffer: JObject, offset: i64, length: i64) -> u64 {
    boundary(env, this, |call| call.get::<HostBuffer>(&buffer)?.slice(signed_range(offset, length)?).map(handles::add))
}

#[jni_mangle("dev.plinth.Native")]
pub fn host_await(env: EnvUnowned, this: JObject, buffer: JObject) {
    boundary(env, this, |call| call.get::<HostBuffer>(&buffer)?.wait())
}

#[jni_mangle("dev.plinth.Native")]
pub fn host_view(env: EnvUnowned, this: JObject, buffer: JObject) -> jobject {
    boundary(env, this, |call| {
        let buffer = call.get::<HostBuffer>(&buffer)?;
        if i32::try_from(buffer.len()).is_err() {
            return Err(invalid(format_args!("a ByteBuffer cannot hold {} bytes; view a slice", buffer.len())));
        }
        // An empty buffer may have the null address, which JNI refuses.
        let start = NonNull::new(buffer.address() as *mut u8).unwrap_or(NonNull::dangling());
        // SAFETY: Java holds a guard of the memory for as long as the view is reachable.
        let view = unsafe { call.env.new_direct_byte_buffer(start.as_ptr(), buffer.len() as usize) };
        Ok(view.map_err(internal)?.into_raw())
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn host_keep_contents(env: EnvUnowned, this: JObject, buffer: JObject) -> u64 {
    boundary(env, this, |call| {
        Ok(handles::add(Mapping { _guard: Box::new(call.get::<HostBuffer>(&buffer)?.keep_contents()) }))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn host_mapping(env: EnvUnowned, this: JObject, buffer: JObject) -> u64 {
    boundary(env, this, |call| {
        Ok(handles::add(Mapping { _guard: Box::new(call.get::<HostBuffer>(&buffer)?.keep_mapped()) }))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn direct_address(env: EnvUnowned, this: JObject, buffer: JByteBuffer) -> u64 {
    boundary(env, this, |call| Ok(call.env.get_direct_buffer_address(&buffer).map_err(internal)? as u64))
}

#[jni_mangle("dev.plinth.Native")]
pub fn upload(env: EnvUnowned, this: JObject, stream: JObject, from: JObject, to: JObject) {
    boundary(env, this, |call| call.get::<Stream>(&stream)?.upload(&*call.get(&from)?, &*call.get(&to)?))
}

#[jni_mangle("dev.plinth.Native")]
pub fn download(env: EnvUnowned, this: JObject, stream: JObject, from: JObject, to: JObject) {
    boundary(env, this, |call| call.get::<Stream>(&stream)?.download(&*call.get(&from)?, &*call.get(&to)?))
}

#[jni_mangle("dev.plinth.Native")]
pub fn copy(env: EnvUnowned, this: JObject, stream: JObject, from: JObject, to: JObject) {
    boundary(env, this, |call| call.get::<Stream>(&stream)?.copy(&*call.get(&from)?, &*call.get(&to)?))
}

#[jni_mangle("dev.plinth.Native")]
pub fn buffer_from(env: EnvUnowned, this: JObject, stream: JObject, bytes: JByteArray) -> u64 {
    boundary(env, this, |call| {
        let bytes = call.env.convert_byte_array(&bytes).map_err(internal)?;
        call.get::<Stream>(&stream)?.buffer_from(&bytes).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn buffer_bytes(env: EnvUnowned, this: JObject, stream: JObject, buffer: JObject) -> jbyteArray {
    boundary(env, this, |call| {
        let buffer = call.get::<Buffer>(&buffer)?;
        if i32::try_from(buffer.len()).is_err() {
            return Err(invalid(format_args!("an array cannot hold {} bytes; take a slice", buffer.len())));
        }
        let bytes = call.get::<Stream>(&stream)?.to_vec(&buffer)?;
        Ok(call.env.byte_array_from_slice(&bytes).map_err(internal)?.into_raw())
    })
}
