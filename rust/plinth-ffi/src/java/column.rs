//! Columns.

use jni::objects::{JByteArray, JObject};
use jni::sys::jbyteArray;
use jni::{EnvUnowned, jni_mangle};
use plinth::{Column, Offsets, Stream};

use super::call::{boundary, signed_range, unsigned};
use super::types::read_type;
use crate::arguments::nth;
use crate::{codes, handles};

#[jni_mangle("dev.plinth.Native")]
pub fn column_new(
    env: EnvUnowned,
    this: JObject,
    data_type: JByteArray,
    length: i64,
    values: JObject,
    validity: JObject,
) -> u64 {
    boundary(env, this, |call| {
        let (data_type, length) = (call.request(&data_type, read_type)?, unsigned(length, "length")?);
        Column::new(data_type, length, call.cloned(&values)?, call.optional(&validity)?).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn column_describe(env: EnvUnowned, this: JObject, column: JObject) -> jbyteArray {
    boundary(env, this, |call| {
        let column = call.get::<Column>(&column)?;
        call.reply(|out| {
            out.put(column.data_type())?;
            out.put((column.len(), column.offset()))?;
            out.put(column.offsets().map_or(0, Offsets::byte_width))
        })
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn column_buffer(env: EnvUnowned, this: JObject, column: JObject, role: u32) -> u64 {
    boundary(env, this, |call| codes::column_buffer(&*call.get(&column)?, role).map(handles::add_optional))
}

#[jni_mangle("dev.plinth.Native")]
pub fn column_child(env: EnvUnowned, this: JObject, column: JObject, index: i32) -> u64 {
    boundary(env, this, |call| {
        nth(call.get::<Column>(&column)?.children(), unsigned(index, "index")?, "child").cloned().map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn column_slice(env: EnvUnowned, this: JObject, column: JObject, offset: i64, length: i64) -> u64 {
    boundary(env, this, |call| call.get::<Column>(&column)?.slice(signed_range(offset, length)?).map(handles::add))
}

#[jni_mangle("dev.plinth.Native")]
pub fn download_values(env: EnvUnowned, this: JObject, stream: JObject, column: JObject, to: JObject) -> u64 {
    boundary(env, this, |call| call.get::<Stream>(&stream)?.download_values(&*call.get(&column)?, &*call.get(&to)?))
}
