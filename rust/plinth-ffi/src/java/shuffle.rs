//! What a shuffle is made of: partitioning, packing and concatenation.

use jni::objects::{JByteArray, JObject};
use jni::sys::jbyteArray;
use jni::{EnvUnowned, jni_mangle};
use plinth::{Batch, HostBuffer, Partitioning, Result, Stream};

use super::call::boundary;
use super::expr::read_expr;
use super::sort::read_keys;
use super::types::read_schema;
use super::wire::Reader;
use crate::handles;

/// Gives the partitions' ids. Only a partitioning by range has `bounds`.
#[jni_mangle("dev.plinth.Native")]
pub fn partition(
    env: EnvUnowned,
    this: JObject,
    stream: JObject,
    batch: JObject,
    rule: JByteArray,
    bounds: JObject,
) -> jbyteArray {
    boundary(env, this, |call| {
        let bounds = call.optional(&bounds)?;
        let partitioning = call.request(&rule, |rule| read_partitioning(rule, bounds))?;
        let partitions = call.get::<Stream>(&stream)?.partition(&*call.get(&batch)?, &partitioning)?;
        let ids = Vec::from_iter(partitions.into_iter().map(handles::add));
        call.reply(|out| out.put(ids.as_slice())).inspect_err(|_| ids.iter().for_each(|&id| _ = handles::close(id)))
    })
}

fn read_partitioning(from: &mut Reader, bounds: Option<Batch>) -> Result<Partitioning> {
    if let Some(bounds) = bounds {
        return Ok(Partitioning::range(&read_keys(from)?, &bounds));
    }
    let count = from.number("number of partitions")?;
    Ok(match from.option(|first| first.number("first partition"))? {
        Some(first) => Partitioning::round_robin(count, first),
        None => Partitioning::hash(from.list(read_expr)?, count),
    })
}

/// Gives the id of the buffer, and where each batch ends in it.
#[jni_mangle("dev.plinth.Native")]
pub fn pack(env: EnvUnowned, this: JObject, stream: JObject, batches: JByteArray) -> jbyteArray {
    boundary(env, this, |call| {
        let packed = call.get::<Stream>(&stream)?.pack(&call.objects(&batches)?)?;
        let (id, ends) = (handles::add(packed.bytes().clone()), Vec::from_iter(packed.ranges().map(|range| range.end)));
        call.reply(|out| out.put((id, ends.as_slice()))).inspect_err(|_| _ = handles::close(id))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn unpack(env: EnvUnowned, this: JObject, stream: JObject, schema: JByteArray, bytes: JObject) -> u64 {
    boundary(env, this, |call| {
        let (schema, bytes) = (call.request(&schema, read_schema)?, call.get::<HostBuffer>(&bytes)?);
        call.get::<Stream>(&stream)?.unpack(&schema, &bytes.bytes()?).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn concat(env: EnvUnowned, this: JObject, stream: JObject, columns: JByteArray) -> u64 {
    boundary(env, this, |call| call.get::<Stream>(&stream)?.concat(&call.objects(&columns)?).map(handles::add))
}

#[jni_mangle("dev.plinth.Native")]
pub fn concat_batches(env: EnvUnowned, this: JObject, stream: JObject, batches: JByteArray) -> u64 {
    boundary(env, this, |call| {
        let batches = call.objects(&batches)?;
        call.get::<Stream>(&stream)?.concat_batches(&batches).map(handles::add)
    })
}
