//! Spark's Bloom filter.

use jni::objects::{JByteArray, JObject};
use jni::sys::jbyteArray;
use jni::{EnvUnowned, jni_mangle};
use plinth::{BloomFilter, Stream};

use super::call::{boundary, unsigned};
use super::wire::Bytes;
use crate::{codes, handles};

#[jni_mangle("dev.plinth.Native")]
pub fn bloom_new(env: EnvUnowned, this: JObject, stream: JObject, items: i64, bits: i64, version: i32) -> u64 {
    boundary(env, this, |call| {
        let (items, bits) = (unsigned(items, "number of items")?, unsigned(bits, "number of bits")?);
        let version = codes::bloom_version(unsigned(version, "version")?)?;
        call.get::<Stream>(&stream)?.bloom_filter(items, bits, version).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn bloom_read(env: EnvUnowned, this: JObject, stream: JObject, request: JByteArray) -> u64 {
    boundary(env, this, |call| {
        let stream = call.get::<Stream>(&stream)?;
        call.request(&request, |request| stream.read_bloom_filter(request.bytes()?)).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn bloom_add(env: EnvUnowned, this: JObject, stream: JObject, filter: JObject, items: JObject) {
    boundary(env, this, |call| call.get::<BloomFilter>(&filter)?.add(&*call.get(&stream)?, &*call.get(&items)?))
}

#[jni_mangle("dev.plinth.Native")]
pub fn bloom_might_contain(env: EnvUnowned, this: JObject, stream: JObject, filter: JObject, items: JObject) -> u64 {
    boundary(env, this, |call| {
        call.get::<BloomFilter>(&filter)?.might_contain(&*call.get(&stream)?, &*call.get(&items)?).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn bloom_write(env: EnvUnowned, this: JObject, stream: JObject, filter: JObject) -> jbyteArray {
    boundary(env, this, |call| {
        let bytes = call.get::<BloomFilter>(&filter)?.to_bytes(&*call.get(&stream)?)?;
        call.reply(|out| out.put(Bytes(&bytes)))
    })
}
