//! Sorting, top-k and merging.

use jni::objects::{JByteArray, JObject};
use jni::{EnvUnowned, jni_mangle};
use plinth::{Result, SortKey, Stream};

use super::call::{boundary, unsigned};
use super::expr::read_expr;
use super::wire::Reader;
use crate::handles;

#[jni_mangle("dev.plinth.Native")]
pub fn top(env: EnvUnowned, this: JObject, stream: JObject, batch: JObject, keys: JByteArray, rows: i64) -> u64 {
    boundary(env, this, |call| {
        let (keys, rows) = (call.request(&keys, read_keys)?, unsigned(rows, "number of rows")?);
        call.get::<Stream>(&stream)?.top(&*call.get(&batch)?, &keys, rows).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn merge(env: EnvUnowned, this: JObject, stream: JObject, batches: JByteArray, keys: JByteArray) -> u64 {
    boundary(env, this, |call| {
        let (batches, keys) = (call.objects(&batches)?, call.request(&keys, read_keys)?);
        call.get::<Stream>(&stream)?.merge(&batches, &keys).map(handles::add)
    })
}

pub fn read_keys(from: &mut Reader) -> Result<Vec<SortKey>> {
    from.list(|key| {
        let (order, nulls_first) =
            (if key.boolean()? { SortKey::descending } else { SortKey::ascending }, key.boolean()?);
        Ok(order(read_expr(key)?).nulls_first(nulls_first))
    })
}
