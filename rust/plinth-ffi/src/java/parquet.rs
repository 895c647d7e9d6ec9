//! Files and scans.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use jni::objects::{JByteArray, JObject};
use jni::sys::jbyteArray;
use jni::{EnvUnowned, jni_mangle};
use plinth::{Leaf, ParquetFile, Result, RowGroup, Scan, ScanBuilder, Source, Split};

use super::call::boundary;
use super::expr::read_expr;
use super::types::read_schema;
use super::wire::{Bytes, Put, Reader, Writer};
use crate::evidence::ignoring;
use crate::{codes, handles, reader};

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

#[jni_mangle("dev.plinth.Native")]
pub fn scan_schema(env: EnvUnowned, this: JObject, scan: JByteArray) -> jbyteArray {
    boundary(env, this, |call| {
        let scan = call.request(&scan, read_scan)?;
        call.reply(|out| out.put(scan.schema().fields()))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn reader_new(env: EnvUnowned, this: JObject, stream: JObject, scan: JByteArray) -> u64 {
    boundary(env, this, |call| {
        Ok(handles::add(reader::Reader::new(&*call.get(&stream)?, &call.request(&scan, read_scan)?)))
    })
}

fn read_scan(from: &mut Reader) -> Result<Scan> {
    let mut scan = Scan::builder();
    let read_part = |part: &mut Reader| {
        let (file, split) = (handles::get(part.number("handle")?)?, read_split(part)?);
        Ok((file, split, part.option(|bits| bits.bytes().map(Vec::from))?))
    };
    for (file, split, deleted) in from.list(read_part)? {
        scan = match deleted {
            Some(deleted) => scan.add_without(&file, split, &deleted),
            None => scan.add(&file, split),
        };
    }
    if let Some((wanted, matching)) = from.option(|wanted| Ok((read_schema(wanted)?, wanted.number("match")?)))? {
        scan = scan.schema(&wanted, codes::matching(matching)?);
    }
    if let Some(names) = from.option(|names| names.list(Reader::text))? {
        scan = scan.columns(names);
    }
    if let Some(bytes) = from.option(|bytes| bytes.number("size of a batch"))? {
        scan = scan.batch_bytes(bytes);
    }
    if let Some(bytes) = from.option(|bytes| bytes.number("size of the working memory"))? {
        scan = scan.working_bytes(bytes);
    }
    scan = from.list(read_expr)?.into_iter().fold(scan, ScanBuilder::filter);
    scan = from.list(read_expr)?.into_iter().fold(scan, ScanBuilder::prune);
    scan = ignoring(scan, from.number("set of evidence")?)?;
    scan.check_crcs(from.boolean()?).remote(from.boolean()?).build()
}

fn read_split(from: &mut Reader) -> Result<Split> {
    let (kind, start, length) = (from.number("kind")?, from.number("split's start")?, from.number("split's length")?);
    codes::split(kind, start, length, &from.list(|index| index.number("row group"))?)
}
