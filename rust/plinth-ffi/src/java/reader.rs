//! Readers.

use jni::objects::{JByteArray, JObject};
use jni::sys::jbyteArray;
use jni::{EnvUnowned, jni_mangle};

use super::call::boundary;
use super::scan::read_scan;
use crate::handles;
use crate::reader::Reader;

#[jni_mangle("dev.plinth.Native")]
pub fn reader_new(env: EnvUnowned, this: JObject, stream: JObject, scan: JByteArray) -> u64 {
    boundary(env, this, |call| Ok(handles::add(Reader::new(&*call.get(&stream)?, &call.request(&scan, read_scan)?))))
}

#[jni_mangle("dev.plinth.Native")]
pub fn reader_next(env: EnvUnowned, this: JObject, reader: JObject) -> u64 {
    boundary(env, this, |call| call.get::<Reader>(&reader)?.next().map(handles::add_optional))
}

#[jni_mangle("dev.plinth.Native")]
pub fn reader_position(env: EnvUnowned, this: JObject, reader: JObject) -> jbyteArray {
    boundary(env, this, |call| {
        let position = call.get::<Reader>(&reader)?.position()?;
        call.reply(|out| out.put(position.map(|(part, row)| (part as u64, row))))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn reader_planned_reads(env: EnvUnowned, this: JObject, reader: JObject) -> jbyteArray {
    boundary(env, this, |call| {
        let reads = call.get::<Reader>(&reader)?.planned_reads()?.into_iter();
        let reads = Vec::from_iter(reads.map(|(part, bytes)| (part as u64, (bytes.start, bytes.end))));
        call.reply(|out| out.put(reads.as_slice()))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn reader_cancel(env: EnvUnowned, this: JObject, reader: JObject) {
    boundary(env, this, |call| call.get::<Reader>(&reader).map(|reader| reader.canceller.cancel()))
}

#[jni_mangle("dev.plinth.Native")]
pub fn reader_metrics(env: EnvUnowned, this: JObject, reader: JObject) -> jbyteArray {
    boundary(env, this, |call| {
        let metrics = call.get::<Reader>(&reader)?.metrics();
        call.reply(|out| {
            out.put(metrics.rows)?;
            out.put(metrics.bytes_read)?;
            out.put(metrics.peak_bytes)?;
            out.put((metrics.row_groups_skipped_by_statistics, metrics.row_groups_skipped_by_bloom_filter))?;
            out.put((metrics.row_groups_skipped_by_dictionary, metrics.rows_skipped_by_page_index))?;
            out.put((metrics.rows_filtered_out, metrics.rows_skipped_in_second_step))
        })
    })
}
