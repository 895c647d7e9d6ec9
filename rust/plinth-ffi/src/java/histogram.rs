//! Histograms.

use jni::objects::{JByteArray, JObject};
use jni::sys::jbyteArray;
use jni::{EnvUnowned, jni_mangle};
use parking_lot::Mutex;
use plinth::{Bins, Decimal, Error, ErrorKind, Histogram, Result, Scalar, Stream};

use super::call::{boundary, unsigned};
use super::types::read_type;
use super::wire::Reader;
use crate::arguments::nth_edge;
use crate::handles;
use crate::status::{internal, invalid};

/// The counts cross as one array of bytes, whose length is an int.
const MOST_COUNTS_IN_A_REPLY: u64 = 250_000_000;

#[jni_mangle("dev.plinth.Native")]
pub fn histogram_new(env: EnvUnowned, this: JObject, stream: JObject, data_type: JByteArray, bins: JByteArray) -> u64 {
    boundary(env, this, |call| {
        let (data_type, bins) = (call.request(&data_type, read_type)?, call.request(&bins, read_bins)?);
        Histogram::new(&*call.get(&stream)?, &data_type, &bins).map(Mutex::new).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn histogram_add(env: EnvUnowned, this: JObject, histogram: JObject, stream: JObject, column: JObject) {
    boundary(env, this, |call| {
        let (stream, column) = (call.get(&stream)?, call.get(&column)?);
        call.get::<Mutex<Histogram>>(&histogram)?.lock().add(&stream, &column)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn histogram_counts(env: EnvUnowned, this: JObject, histogram: JObject, stream: JObject) -> jbyteArray {
    boundary(env, this, |call| {
        let (histogram, stream) = (call.get::<Mutex<Histogram>>(&histogram)?, call.get::<Stream>(&stream)?);
        let bins = histogram.lock().bins();
        if bins > MOST_COUNTS_IN_A_REPLY {
            let cause = format!("{bins} counts are too many for an array; use toColumn");
            return Err(Error::new(ErrorKind::Unsupported, cause));
        }
        let counts = histogram.lock().counts(&stream)?;
        call.reply(|out| out.put(counts.as_slice()))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn histogram_to_column(env: EnvUnowned, this: JObject, histogram: JObject, stream: JObject) -> u64 {
    boundary(env, this, |call| {
        let stream = call.get(&stream)?;
        call.get::<Mutex<Histogram>>(&histogram)?.lock().to_column(&stream).map(handles::add)
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn histogram_bins(env: EnvUnowned, this: JObject, histogram: JObject) -> u64 {
    boundary(env, this, |call| Ok(call.get::<Mutex<Histogram>>(&histogram)?.lock().bins()))
}

#[jni_mangle("dev.plinth.Native")]
pub fn histogram_edge(env: EnvUnowned, this: JObject, histogram: JObject, index: i64) -> jbyteArray {
    boundary(env, this, |call| {
        let edge = nth_edge(&call.get::<Mutex<Histogram>>(&histogram)?.lock(), unsigned(index, "index")?)?;
        call.reply(|out| out.put(edge))
    })
}

fn read_bins(from: &mut Reader) -> Result<Bins> {
    let bins = match from.option(|count| count.number("number of bins"))? {
        Some(count) => Bins::even(count, read_bound(from)?, read_bound(from)?),
        None => Bins::edges(from.list(read_bound)?),
    };
    Ok(if from.boolean()? { bins.including_upper() } else { bins })
}

/// A double's bits, or a `BigDecimal`'s big-endian digits and its scale.
fn read_bound(from: &mut Reader) -> Result<Scalar> {
    if from.boolean()? {
        return Ok(Scalar::Float(f64::from_bits(from.number::<i64>("double")?.cast_unsigned())));
    }
    let (digits, scale) = (from.bytes()?, from.number("scale of a bound")?);
    let mut unscaled = [if *digits.first().ok_or_else(|| internal("no digits"))? >= 0x80 { 0xff } else { 0 }; 32];
    let start = unscaled.len().checked_sub(digits.len()).ok_or_else(|| invalid("a bound has too many digits"))?;
    unscaled[start..].copy_from_slice(digits);
    unscaled.reverse();
    Ok(Scalar::Decimal(Decimal::from_le_bytes(unscaled, scale)))
}
