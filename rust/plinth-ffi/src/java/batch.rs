//! Batches.

use jni::objects::{JByteArray, JObject};
use jni::sys::jbyteArray;
use jni::{EnvUnowned, jni_mangle};
use plinth::{Batch, Stream};

use super::call::{boundary, signed_range, unsigned};
use super::compose::named;
use super::types::read_schema;
use crate::arguments::nth;
use crate::handles;

#[jni_mangle("dev.plinth.Native")]
pub fn batch_new(env: EnvUnowned, this: JObject, names: JByteArray, columns: JByteArray) -> u64 {
    boundary(env, this, |call| Batch::from_columns(named(call, &names, &columns)?).map(handles::add))
}

#[jni_mangle("dev.plinth.Native")]
pub fn batch_with_schema(env: EnvUnowned, this: JObject, schema: JByteArray, rows: i64, columns: JByteArray) -> u64 {
    boundary(env, this, |call| {
        let columns = call.objects(&columns)?;
        Batch::new(call.request(&schema, read_schema)?, unsigned(rows, "number of rows")?, columns).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn batch_from_struct(env: EnvUnowned, this: JObject, records: JObject) -> u64 {
    boundary(env, this, |call| Batch::from_struct(&*call.get(&records)?).map(handles::add))
}

#[jni_mangle("dev.plinth.Native")]
pub fn batch_empty(env: EnvUnowned, this: JObject, stream: JObject, schema: JByteArray) -> u64 {
    boundary(env, this, |call| {
        call.get::<Stream>(&stream)?.empty_batch(&call.request(&schema, read_schema)?).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn batch_rows(env: EnvUnowned, this: JObject, batch: JObject) -> u64 {
    boundary(env, this, |call| Ok(call.get::<Batch>(&batch)?.rows()))
}

#[jni_mangle("dev.plinth.Native")]
pub fn batch_bytes(env: EnvUnowned, this: JObject, batch: JObject) -> u64 {
    boundary(env, this, |call| Ok(call.get::<Batch>(&batch)?.bytes()))
}

#[jni_mangle("dev.plinth.Native")]
pub fn batch_column(env: EnvUnowned, this: JObject, batch: JObject, index: i32) -> u64 {
    boundary(env, this, |call| {
        nth(call.get::<Batch>(&batch)?.columns(), unsigned(index, "index")?, "column").cloned().map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn batch_schema(env: EnvUnowned, this: JObject, batch: JObject) -> jbyteArray {
    boundary(env, this, |call| {
        let batch = call.get::<Batch>(&batch)?;
        call.reply(|out| out.put(batch.schema().fields()))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn batch_slice(env: EnvUnowned, this: JObject, batch: JObject, first_row: i64, rows: i64) -> u64 {
    boundary(env, this, |call| call.get::<Batch>(&batch)?.slice(signed_range(first_row, rows)?).map(handles::add))
}
