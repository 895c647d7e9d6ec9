//! Writing Parquet.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use jni::objects::{JByteArray, JObject};
use jni::{EnvUnowned, jni_mangle};
use plinth::{Batch, Result, Sink, SortOrder, Stream, WriteOptions};

use super::call::boundary;
use super::callback::Callback;
use super::codec::read_codec;
use super::types::read_schema;
use super::wire::{Bytes, Reader};
use crate::handles;
use crate::writer::{FileWriter, callback_sink, page_version, with_codec, with_encoding, with_sizes};

/// A sink gets its bytes in arrays that it may keep. At this size they stay in the cache, and in the young generation.
const PIECE_BYTES: usize = 256 << 10;

/// `request` has a path, or the name of the sink that `send` stands for, and then the schema.
#[jni_mangle("dev.plinth.Native")]
pub fn writer_new(
    env: EnvUnowned,
    this: JObject,
    stream: JObject,
    request: JByteArray,
    options: JByteArray,
    send: JObject,
) -> u64 {
    boundary(env, this, |call| {
        let send = (!send.is_null()).then(|| Callback::new(call, &send)).transpose()?;
        let (sink, schema) = call.request(&request, |from| Ok((read_sink(from, send)?, read_schema(from)?)))?;
        let options = call.request(&options, read_options)?;
        FileWriter::new(&*call.get::<Stream>(&stream)?, sink, &schema, &options).map(handles::add)
    })
}

fn read_sink(from: &mut Reader, send: Option<Callback>) -> Result<Sink> {
    let Some(send) = send else { return Ok(Sink::path(OsStr::from_bytes(from.bytes()?))) };
    let send = move |piece: Option<&[u8]>| send.run(|out| out.put(piece.map(Bytes)));
    Ok(callback_sink(from.text()?, move |bytes| match bytes {
        Some(bytes) => bytes.chunks(PIECE_BYTES).map(Some).try_for_each(&send),
        None => send(None),
    }))
}

fn read_options(from: &mut Reader) -> Result<WriteOptions> {
    let mut options = WriteOptions::default().page_version(page_version(from.number("page version")?)?);
    let mut size = || from.option(|size| size.number("size"));
    options = with_sizes(options, [size()?, size()?, size()?, size()?, size()?]);
    for (column, codec) in from.list(|each| Ok((each.option(Reader::text)?, each.option(read_packed_codec)?)))? {
        options = with_codec(options, column, codec);
    }
    for (column, code) in from.list(|each| Ok((each.option(Reader::text)?, each.number("encoding")?)))? {
        options = with_encoding(options, column, code)?;
    }
    for (column, rate) in from.list(|each| Ok((each.text()?, each.number::<i64>("rate")?)))? {
        options = options.bloom_filter(column, f64::from_bits(rate.cast_unsigned()));
    }
    for (column, descending, nulls_first) in from.list(|each| Ok((each.text()?, each.boolean()?, each.boolean()?)))? {
        options = options.sorted_by(column, SortOrder { descending, nulls_first });
    }
    for (key, value) in from.list(|each| Ok((each.text()?, each.option(Reader::bytes)?)))? {
        options = options.binary_key_value(key.as_bytes(), value);
    }
    Ok(options.crcs(from.boolean()?))
}

fn read_packed_codec(from: &mut Reader) -> Result<plinth::Codec> {
    read_codec(&mut Reader::new(from.bytes()?))
}

#[jni_mangle("dev.plinth.Native")]
pub fn writer_write(env: EnvUnowned, this: JObject, writer: JObject, batch: JObject) {
    boundary(env, this, |call| {
        let batch = call.get::<Batch>(&batch)?;
        call.get::<FileWriter>(&writer)?.with(|writer| writer.write(&batch))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn writer_commit(env: EnvUnowned, this: JObject, writer: JObject) -> u64 {
    boundary(env, this, |call| call.get::<FileWriter>(&writer)?.with(|writer| writer.commit()))
}

#[jni_mangle("dev.plinth.Native")]
pub fn writer_cancel(env: EnvUnowned, this: JObject, writer: JObject) {
    boundary(env, this, |call| call.get::<FileWriter>(&writer).map(|writer| writer.canceller.cancel()))
}
