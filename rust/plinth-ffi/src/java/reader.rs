//! Readers, and files that Java reads for them.

use jni::objects::{JByteArray, JObject};
use jni::sys::jbyteArray;
use jni::{EnvUnowned, jni_mangle};
use plinth::{HostBuffer, ParquetFile, RangeRequest, Source};

use super::call::{boundary, unsigned};
use super::callback::Callback;
use crate::handles::{self, Mapping};
use crate::reader::Reader;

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

/// The callback gets an offset and a new host buffer, which it must close, for each request.
#[jni_mangle("dev.plinth.Native")]
pub fn file_open_source(env: EnvUnowned, this: JObject, name: JByteArray, length: i64, read: JObject) -> u64 {
    boundary(env, this, |call| {
        let (length, read) = (unsigned(length, "length of a source")?, Callback::new(call, &read)?);
        let fill = move |requests: &[RangeRequest]| {
            let lend = |request: &RangeRequest| (request.offset(), handles::add(request.buffer().clone()));
            read.run(|out| out.put(requests.iter().map(lend).collect::<Vec<_>>().as_slice()))
        };
        let source = call.request(&name, |name| Ok(Source::custom(name.text()?, length, fill)))?;
        ParquetFile::open(source).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn host_mapping(env: EnvUnowned, this: JObject, buffer: JObject) -> u64 {
    boundary(env, this, |call| {
        Ok(handles::add(Mapping { _guard: Box::new(call.get::<HostBuffer>(&buffer)?.keep_mapped()) }))
    })
}
