//! Parquet files and their footers.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use jni::objects::{JByteArray, JObject};
use jni::sys::jbyteArray;
use jni::{EnvUnowned, jni_mangle};
use plinth::{Leaf, ParquetFile, RangeRequest, Result, RowGroup, Source};

use super::call::{boundary, unsigned};
use super::callback::Callback;
use super::wire::{Bytes, Put, Writer};
use crate::{codes, handles};

#[jni_mangle("dev.plinth.Native")]
pub fn file_open_path(env: EnvUnowned, this: JObject, path: JByteArray) -> u64 {
    boundary(env, this, |call| open(call.request(&path, |path| Source::path(OsStr::from_bytes(path.bytes()?)))?))
}

#[jni_mangle("dev.plinth.Native")]
pub fn file_open_host(env: EnvUnowned, this: JObject, buffer: JObject, name: JByteArray) -> u64 {
    boundary(env, this, |call| {
        let source = Source::host(call.cloned(&buffer)?);
        call.request(&name, |name| open(source.named(name.text()?)))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn file_open_device(env: EnvUnowned, this: JObject, buffer: JObject, name: JByteArray) -> u64 {
    boundary(env, this, |call| {
        let source = Source::device(call.cloned(&buffer)?);
        call.request(&name, |name| open(source.named(name.text()?)))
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
        open(source)
    })
}

fn open(source: Source) -> Result<u64> {
    ParquetFile::open(source).map(handles::add)
}

#[jni_mangle("dev.plinth.Native")]
pub fn file_describe(env: EnvUnowned, this: JObject, file: JObject) -> jbyteArray {
    boundary(env, this, |call| {
        let file = call.get::<ParquetFile>(&file)?;
        call.reply(|out| {
            out.put(file.schema().fields())?;
            out.put(file.rows())?;
            out.put(file.row_groups())?;
            out.put(file.writer())?;
            let pairs = file.binary_key_values().iter().map(|(key, value)| (Bytes(key), value.as_deref().map(Bytes)));
            out.put(pairs.collect::<Vec<_>>().as_slice())
        })
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn file_leaves(env: EnvUnowned, this: JObject, file: JObject) -> jbyteArray {
    boundary(env, this, |call| {
        let file = call.get::<ParquetFile>(&file)?;
        call.reply(|out| out.put(file.leaves()))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn file_column_chunk(env: EnvUnowned, this: JObject, file: JObject, row_group: i32, leaf: i32) -> jbyteArray {
    boundary(env, this, |call| {
        let (row_group, leaf) = (unsigned(row_group, "row group")?, unsigned(leaf, "leaf")?);
        let file = call.get::<ParquetFile>(&file)?;
        let chunk = file.column_chunk(row_group, leaf)?;
        call.reply(|out| {
            out.put((chunk.codec, chunk.values))?;
            out.put((chunk.compressed_bytes, chunk.uncompressed_bytes))?;
            out.put((chunk.null_count, chunk.nan_count))?;
            out.put(&file.leaves()[leaf].data_type)?;
            out.put((&chunk.min, &chunk.max))?;
            out.put((chunk.is_min_exact, chunk.is_max_exact))
        })
    })
}

impl Put for Leaf {
    fn put(&self, out: &mut Writer) -> Result<()> {
        out.put(self.path.as_slice())?;
        out.put((codes::physical_type(self.physical_type)? as i64, &self.data_type))
    }
}

impl Put for RowGroup {
    fn put(&self, out: &mut Writer) -> Result<()> {
        out.put(self.rows)?;
        out.put((self.start, self.compressed_bytes))
    }
}
