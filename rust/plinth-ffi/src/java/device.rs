//! Devices and streams.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use jni::objects::{JByteArray, JObject};
use jni::sys::jbyteArray;
use jni::{EnvUnowned, jni_mangle};
use plinth::{Device, DeviceBuilder, DeviceInfo, Result, Stream};

use super::call::{boundary, unsigned};
use super::wire::{Put, Reader, Writer};
use crate::handles;

#[jni_mangle("dev.plinth.Native")]
pub fn devices(env: EnvUnowned, this: JObject) -> jbyteArray {
    boundary(env, this, |call| call.reply(|out| out.put(plinth::devices().as_slice())))
}

impl Put for DeviceInfo {
    fn put(&self, out: &mut Writer) -> Result<()> {
        out.put(self.choice.to_string())?;
        out.put(&self.name)?;
        out.put(&self.uuid)?;
        out.put(self.memory_bytes)?;
        out.put(&self.problem)
    }
}

#[jni_mangle("dev.plinth.Native")]
pub fn device_open(env: EnvUnowned, this: JObject, options: JByteArray) -> u64 {
    boundary(env, this, |call| call.request(&options, read_options)?.open().map(handles::add))
}

fn read_options(options: &mut Reader) -> Result<DeviceBuilder> {
    let mut builder = Device::builder().choice(options.text()?.parse()?).checking(options.boolean()?);
    if let Some(bytes) = options.option(|limit| limit.number("memory limit"))? {
        builder = builder.memory_limit(bytes);
    }
    if let Some(bytes) = options.option(|limit| limit.number("pinned limit"))? {
        builder = builder.pinned_limit(bytes);
    }
    if let Some(bytes) = options.option(|limit| limit.number("host limit for spills"))? {
        builder = builder.spill_host_limit(bytes);
    }
    if let Some(directories) = options.option(|all| all.list(|path| path.bytes().map(OsStr::from_bytes)))? {
        builder = builder.spill_directories(directories);
    }
    Ok(builder)
}

#[jni_mangle("dev.plinth.Native")]
pub fn device_describe(env: EnvUnowned, this: JObject, device: JObject) -> jbyteArray {
    boundary(env, this, |call| {
        let device = call.get::<Device>(&device)?;
        call.reply(|out| {
            out.put(device.choice().to_string())?;
            out.put(device.name())?;
            out.put(device.is_gpu())?;
            out.put(device.fallback_reason())
        })
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn device_memory_use(env: EnvUnowned, this: JObject, device: JObject) -> jbyteArray {
    boundary(env, this, |call| {
        let device = call.get::<Device>(&device)?;
        let (counts, spills) = (device.memory_use(), device.spill_use());
        call.reply(|out| {
            out.put(counts.live_bytes)?;
            out.put(counts.peak_bytes)?;
            out.put(counts.pinned_bytes)?;
            out.put((spills.host_bytes + spills.disk_bytes, spills.total_bytes))
        })
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn device_set_memory_share(env: EnvUnowned, this: JObject, device: JObject, bytes: i64) {
    boundary(env, this, |call| call.get::<Device>(&device)?.set_memory_share(unsigned(bytes, "share of memory")?))
}

#[jni_mangle("dev.plinth.Native")]
pub fn stream_new(env: EnvUnowned, this: JObject, device: JObject) -> u64 {
    boundary(env, this, |call| call.get::<Device>(&device)?.new_stream().map(handles::add))
}

#[jni_mangle("dev.plinth.Native")]
pub fn stream_wrap(env: EnvUnowned, this: JObject, device: JObject, cuda_stream: u64) -> u64 {
    // SAFETY: `Device.wrapStream` asks the same of its caller.
    boundary(env, this, |call| unsafe { call.get::<Device>(&device)?.wrap_stream(cuda_stream) }.map(handles::add))
}

#[jni_mangle("dev.plinth.Native")]
pub fn stream_cuda_handle(env: EnvUnowned, this: JObject, stream: JObject) -> u64 {
    boundary(env, this, |call| Ok(call.get::<Stream>(&stream)?.cuda_handle().unwrap_or(0)))
}

#[jni_mangle("dev.plinth.Native")]
pub fn stream_synchronize(env: EnvUnowned, this: JObject, stream: JObject) {
    boundary(env, this, |call| call.get::<Stream>(&stream)?.synchronize())
}
