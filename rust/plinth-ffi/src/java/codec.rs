//! Batched compression and decompression.

use jni::objects::{JByteArray, JObject};
use jni::sys::jbyteArray;
use jni::{EnvUnowned, jni_mangle};
use plinth::{ChunkResults, ChunkStatus, Codec, Pending, Result, Stream};

use super::call::{Call, boundary, unsigned};
use super::wire::{Put, Reader, Writer};
use crate::codec::{self, ChunkJob};
use crate::handles;
use crate::status::PlinthStatus;

#[jni_mangle("dev.plinth.Native")]
pub fn compress_bound(env: EnvUnowned, this: JObject, codec: JByteArray, plain_size: i64) -> u64 {
    boundary(env, this, |call| call.request(&codec, read_codec)?.compress_bound(unsigned(plain_size, "size")?))
}

#[jni_mangle("dev.plinth.Native")]
pub fn compress(
    env: EnvUnowned,
    this: JObject,
    stream: JObject,
    codec: JByteArray,
    inputs: JObject,
    outputs: JObject,
) -> u64 {
    boundary(env, this, |call| {
        queue(call, &stream, &codec, |call, stream, codec| {
            stream.compress(codec, &*call.get(&inputs)?, &*call.get(&outputs)?)
        })
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn decompress(
    env: EnvUnowned,
    this: JObject,
    stream: JObject,
    codec: JByteArray,
    inputs: JObject,
    outputs: JObject,
) -> u64 {
    boundary(env, this, |call| {
        queue(call, &stream, &codec, |call, stream, codec| {
            stream.decompress(codec, &*call.get(&inputs)?, &*call.get(&outputs)?)
        })
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn plain_sizes(env: EnvUnowned, this: JObject, stream: JObject, codec: JByteArray, inputs: JObject) -> u64 {
    boundary(env, this, |call| {
        queue(call, &stream, &codec, |call, stream, codec| stream.plain_sizes(codec, &*call.get(&inputs)?))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn chunk_job_await(env: EnvUnowned, this: JObject, job: JObject) -> jbyteArray {
    boundary(env, this, |call| {
        let results = call.get::<ChunkJob>(&job)?.wait()?;
        call.reply(|out| put_results(results, out))
    })
}

fn queue(
    call: &mut Call,
    stream: &JObject,
    codec: &JByteArray,
    start: impl FnOnce(&mut Call, &Stream, Codec) -> Result<Pending<ChunkResults>>,
) -> Result<u64> {
    let (stream, codec) = (call.get(stream)?, call.request(codec, read_codec)?);
    start(call, &stream, codec).map(ChunkJob::new).map(handles::add)
}

pub fn read_codec(from: &mut Reader) -> Result<Codec> {
    codec::codec(from.number("codec")?, from.number("value type")?, from.number("layers")?)
}

/// Ends with the error that `ChunkResults.check` throws, if any.
fn put_results(results: ChunkResults, out: &mut Writer) -> Result<()> {
    out.put((results.statuses(), results.sizes()))?;
    out.put(results.check().err().map(|error| (PlinthStatus::from(error.kind()) as u64, error.to_string())))
}

impl Put for ChunkStatus {
    fn put(&self, out: &mut Writer) -> Result<()> {
        out.put(codec::chunk_status(*self)? as u64)
    }
}
