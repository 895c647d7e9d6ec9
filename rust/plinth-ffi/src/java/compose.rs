//! Strings and nested columns from the caller's own buffers and columns.

use jni::objects::{JByteArray, JObject};
use jni::{EnvUnowned, jni_mangle};
use plinth::{Buffer, Column, Offsets, Result};

use super::call::{Call, boundary, unsigned};
use super::types::read_type;
use crate::arguments::offsets_of_width;
use crate::handles;
use crate::status::invalid;

#[jni_mangle("dev.plinth.Native")]
pub fn column_strings(
    env: EnvUnowned,
    this: JObject,
    data_type: JByteArray,
    length: i64,
    offsets: JObject,
    offset_width: i32,
    bytes: JObject,
    validity: JObject,
) -> u64 {
    boundary(env, this, |call| {
        let (data_type, length) = (call.request(&data_type, read_type)?, unsigned(length, "length")?);
        let (offsets, validity) = offsets_and_validity(call, &offsets, offset_width, &validity)?;
        Column::strings(data_type, length, offsets, call.cloned(&bytes)?, validity).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn column_lists(
    env: EnvUnowned,
    this: JObject,
    length: i64,
    offsets: JObject,
    offset_width: i32,
    elements: JObject,
    validity: JObject,
) -> u64 {
    boundary(env, this, |call| {
        let (offsets, validity) = offsets_and_validity(call, &offsets, offset_width, &validity)?;
        Column::lists(unsigned(length, "length")?, offsets, call.cloned(&elements)?, validity).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn column_maps(
    env: EnvUnowned,
    this: JObject,
    length: i64,
    offsets: JObject,
    offset_width: i32,
    keys: JObject,
    values: JObject,
    validity: JObject,
) -> u64 {
    boundary(env, this, |call| {
        let (offsets, validity) = offsets_and_validity(call, &offsets, offset_width, &validity)?;
        let (keys, values) = (call.cloned(&keys)?, call.cloned(&values)?);
        Column::maps(unsigned(length, "length")?, offsets, keys, values, validity).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn column_structs(
    env: EnvUnowned,
    this: JObject,
    length: i64,
    names: JByteArray,
    columns: JByteArray,
    validity: JObject,
) -> u64 {
    boundary(env, this, |call| {
        let fields = named(call, &names, &columns)?;
        Column::structs(unsigned(length, "length")?, fields, call.optional(&validity)?).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn column_nested(
    env: EnvUnowned,
    this: JObject,
    data_type: JByteArray,
    length: i64,
    offsets: JObject,
    offset_width: i32,
    children: JByteArray,
    validity: JObject,
) -> u64 {
    boundary(env, this, |call| {
        let (data_type, length) = (call.request(&data_type, read_type)?, unsigned(length, "length")?);
        let offsets = call.optional(&offsets)?.map(|it| offsets_of_width(it, unsigned(offset_width, "offset width")?));
        let children = call.objects(&children)?;
        Column::nested(data_type, length, offsets.transpose()?, &children, call.optional(&validity)?).map(handles::add)
    })
}

fn offsets_and_validity(
    call: &mut Call,
    offsets: &JObject,
    width: i32,
    validity: &JObject,
) -> Result<(Offsets, Option<Buffer>)> {
    Ok((offsets_of_width(call.cloned(offsets)?, unsigned(width, "offset width")?)?, call.optional(validity)?))
}

pub fn named(call: &Call, names: &JByteArray, columns: &JByteArray) -> Result<Vec<(String, Column)>> {
    let names = call.request(names, |from| from.list(|name| name.text().map(str::to_owned)))?;
    let columns = call.objects(columns)?;
    if names.len() != columns.len() {
        return Err(invalid(format_args!("there are {} names for {} columns", names.len(), columns.len())));
    }
    Ok(names.into_iter().zip(columns).collect())
}
