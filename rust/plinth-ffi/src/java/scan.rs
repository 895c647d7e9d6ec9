//! Scans, which Java sends whole with each call.

use jni::objects::{JByteArray, JObject};
use jni::sys::jbyteArray;
use jni::{EnvUnowned, jni_mangle};
use plinth::{Result, Scan, ScanBuilder, Split};

use super::call::boundary;
use super::expr::read_expr;
use super::types::read_schema;
use super::wire::Reader;
use crate::evidence::ignoring;
use crate::{codes, handles};

#[jni_mangle("dev.plinth.Native")]
pub fn scan_schema(env: EnvUnowned, this: JObject, scan: JByteArray) -> jbyteArray {
    boundary(env, this, |call| {
        let scan = call.request(&scan, read_scan)?;
        call.reply(|out| out.put(scan.schema().fields()))
    })
}

pub fn read_scan(from: &mut Reader) -> Result<Scan> {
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
