//! Joins.

use jni::objects::{JByteArray, JObject};
use jni::sys::jbyteArray;
use jni::{EnvUnowned, jni_mangle};
use plinth::{Join, JoinTable, Result, Stream};

use super::call::boundary;
use super::expr::read_expr;
use super::types::read_schema;
use super::wire::Reader;
use crate::execution::Run;
use crate::{codes, handles};

#[jni_mangle("dev.plinth.Native")]
pub fn join_table_new(
    env: EnvUnowned,
    this: JObject,
    stream: JObject,
    join: JByteArray,
    built: JObject,
    probing: JByteArray,
) -> u64 {
    boundary(env, this, |call| {
        let (join, probing) = (call.request(&join, read_join)?, call.request(&probing, read_schema)?);
        call.get::<Stream>(&stream)?.join_table(&join, &*call.get(&built)?, &probing).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn join_table_schema(env: EnvUnowned, this: JObject, table: JObject) -> jbyteArray {
    boundary(env, this, |call| {
        let table = call.get::<JoinTable>(&table)?;
        call.reply(|out| out.put(table.schema().fields()))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn join_probe(env: EnvUnowned, this: JObject, stream: JObject, table: JObject, batch: JObject) -> u64 {
    boundary(env, this, |call| {
        call.get::<Stream>(&stream)?.probe(&*call.get(&table)?, &*call.get(&batch)?).map(Run::new).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn join_finish(env: EnvUnowned, this: JObject, stream: JObject, table: JObject) -> u64 {
    boundary(env, this, |call| {
        call.get::<Stream>(&stream)?.finish_join(&*call.get(&table)?).map(Run::new).map(handles::add)
    })
}

fn read_join(from: &mut Reader) -> Result<Join> {
    let mut join = Join::new(codes::join_kind(from.number("kind of join")?)?);
    for (is_null_safe, left, right) in from.list(|key| Ok((key.boolean()?, read_expr(key)?, read_expr(key)?)))? {
        join = if is_null_safe { join.on_null_safe(left, right) } else { join.on(left, right) };
    }
    join = from.list(read_expr)?.into_iter().fold(join, Join::condition);
    join = if from.boolean()? { join.build_left() } else { join };
    join = from.option(|names| names.list(Reader::text))?.into_iter().fold(join, Join::columns);
    Ok(from.option(|bytes| bytes.number("size of a batch"))?.into_iter().fold(join, Join::batch_bytes))
}
