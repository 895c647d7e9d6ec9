//! Grouped aggregation.

use jni::objects::{JByteArray, JObject};
use jni::sys::jbyteArray;
use jni::{EnvUnowned, jni_mangle};
use parking_lot::Mutex;
use plinth::{GroupBy, Groups, Result, Stream};

use super::call::boundary;
use super::expr::read_expr;
use super::types::read_schema;
use super::wire::Reader;
use crate::{codes, handles};

#[jni_mangle("dev.plinth.Native")]
pub fn groups_new(env: EnvUnowned, this: JObject, stream: JObject, query: JByteArray, schema: JByteArray) -> u64 {
    boundary(env, this, |call| {
        let (query, schema) = (call.request(&query, read_query)?, call.request(&schema, read_schema)?);
        Ok(handles::add(Mutex::new(call.get::<Stream>(&stream)?.group_by(&query, &schema)?)))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn groups_schema(env: EnvUnowned, this: JObject, groups: JObject) -> jbyteArray {
    boundary(env, this, |call| {
        let groups = call.get::<Mutex<Groups>>(&groups)?;
        call.reply(|out| out.put(groups.lock().schema().fields()))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn groups_add(env: EnvUnowned, this: JObject, groups: JObject, batch: JObject) {
    boundary(env, this, |call| {
        let batch = call.get(&batch)?;
        call.get::<Mutex<Groups>>(&groups)?.lock().add(&batch)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn groups_result(env: EnvUnowned, this: JObject, groups: JObject) -> u64 {
    boundary(env, this, |call| call.get::<Mutex<Groups>>(&groups)?.lock().result().map(handles::add))
}

fn read_query(from: &mut Reader) -> Result<GroupBy> {
    let mut query = from.list(read_expr)?.into_iter().fold(GroupBy::new(), GroupBy::filter);
    for (name, key) in from.list(|key| Ok((key.text()?, read_expr(key)?)))? {
        query = query.key(name, key);
    }
    let read_values = |values: &mut Reader| Ok((codes::reduction(values.number("reduction")?)?, read_expr(values)?));
    for (name, values) in from.list(|aggregate| Ok((aggregate.text()?, aggregate.option(read_values)?)))? {
        query = match values {
            Some((reduction, values)) => query.aggregate(name, reduction, values),
            None => query.count_rows(name),
        };
    }
    Ok(query)
}
