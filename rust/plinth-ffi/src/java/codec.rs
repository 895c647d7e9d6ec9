//! Batched compression and decompression.

use jni::objects::{JByteArray, JObject};
use jni::sys::jbyteArray;
use jni::{EnvUnowned, jni_mangle};
use plinth::{ChunkResults, ChunkStatus, Chunks, Codec, Result, Stream};

use super::call::{boundary, unsigned};
use super::wire::{Put, Reader, Writer};
use crate::arguments::{nth, range};
use crate::codec::{self, ChunkJob};
use crate::handles;
use crate::status::PlinthStatus;

#[jni_mangle("dev.plinth.Native")]
pub fn chunks_new(env: EnvUnowned, this: JObject, stream: JObject, buffers: JByteArray) -> u64 {
    boundary(env, this, |call| {
        let buffers = call.request(&buffers, |from| from.list(|each| handles::cloned(each.number("handle")?)))?;
        call.get::<Stream>(&stream)?.chunks(buffers).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn chunks_of(env: EnvUnowned, this: JObject, stream: JObject, buffer: JObject, ranges: JByteArray) -> u64 {
    boundary(env, this, |call| {
        let read_range = |from: &mut Reader| Ok(range(from.number("offset")?, from.number("length")?));
        let ranges = call.request(&ranges, |from| from.list(read_range))?;
        call.get::<Stream>(&stream)?.chunks_of(&*call.get(&buffer)?, ranges).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn chunks_allocate(env: EnvUnowned, this: JObject, stream: JObject, lengths: JByteArray) -> u64 {
    boundary(env, this, |call| {
        call.get::<Stream>(&stream)?.allocate_chunks(call.request(&lengths, read_lengths)?).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn chunks_trim(env: EnvUnowned, this: JObject, stream: JObject, chunks: JObject, lengths: JByteArray) -> u64 {
    boundary(env, this, |call| {
        let lengths = call.request(&lengths, read_lengths)?;
        call.get::<Stream>(&stream)?.trim(&*call.get(&chunks)?, &lengths).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn chunks_count(env: EnvUnowned, this: JObject, chunks: JObject) -> u64 {
    boundary(env, this, |call| Ok(call.get::<Chunks>(&chunks)?.len() as u64))
}

#[jni_mangle("dev.plinth.Native")]
pub fn chunks_buffer(env: EnvUnowned, this: JObject, chunks: JObject, index: i32) -> u64 {
    boundary(env, this, |call| {
        nth(call.get::<Chunks>(&chunks)?.buffers(), unsigned(index, "index")?, "chunk").cloned().map(handles::add)
    })
}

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
        let (codec, inputs, outputs) = (call.request(&codec, read_codec)?, call.get(&inputs)?, call.get(&outputs)?);
        call.get::<Stream>(&stream)?.compress(codec, &inputs, &outputs).map(ChunkJob::new).map(handles::add)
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
        let (codec, inputs, outputs) = (call.request(&codec, read_codec)?, call.get(&inputs)?, call.get(&outputs)?);
        call.get::<Stream>(&stream)?.decompress(codec, &inputs, &outputs).map(ChunkJob::new).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn plain_sizes(env: EnvUnowned, this: JObject, stream: JObject, codec: JByteArray, inputs: JObject) -> u64 {
    boundary(env, this, |call| {
        let (codec, inputs) = (call.request(&codec, read_codec)?, call.get(&inputs)?);
        call.get::<Stream>(&stream)?.plain_sizes(codec, &inputs).map(ChunkJob::new).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn chunk_job_await(env: EnvUnowned, this: JObject, job: JObject) -> jbyteArray {
    boundary(env, this, |call| {
        let results = call.get::<ChunkJob>(&job)?.wait()?;
        call.reply(|out| put_results(results, out))
    })
}

pub fn read_codec(from: &mut Reader) -> Result<Codec> {
    codec::codec(from.number("codec")?, from.number("value type")?, from.number("layers")?)
}

fn read_lengths(from: &mut Reader) -> Result<Vec<u64>> {
    from.list(|each| each.number("length"))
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
