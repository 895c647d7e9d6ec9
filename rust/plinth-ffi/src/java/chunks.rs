//! The lists of chunks that codecs read and write.

use jni::objects::{JByteArray, JObject};
use jni::{EnvUnowned, jni_mangle};
use plinth::{Chunks, Result, Stream};

use super::call::{boundary, unsigned};
use super::wire::Reader;
use crate::arguments::{nth, range};
use crate::handles;

#[jni_mangle("dev.plinth.Native")]
pub fn chunks_new(env: EnvUnowned, this: JObject, stream: JObject, buffers: JByteArray) -> u64 {
    boundary(env, this, |call| {
        let buffers = call.objects(&buffers)?;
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

fn read_lengths(from: &mut Reader) -> Result<Vec<u64>> {
    from.list(|each| each.number("length"))
}
