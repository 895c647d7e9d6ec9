//! Single values on their way to C.

use plinth::{Decimal, Result, Scalar};

use super::pointers::PlinthBytes;
use crate::codes::{self, PlinthScalarKind};

/// A value, such as the result of a reduction. The column's type says what it means: a date is an integer of days, for
/// one. What does not apply to its kind is zero.
#[repr(C)]
pub struct PlinthScalar {
    pub size: usize,
    pub kind: PlinthScalarKind,
    pub boolean: bool,
    /// Whether `integer` holds the value.
    pub fits_int64: bool,
    /// A decimal's digits after the point.
    pub scale: i32,
    /// An integer or an unscaled decimal, if it fits.
    pub integer: i64,
    /// The same of any size, little-endian in two's complement.
    pub wide_integer: [u8; 32],
    /// A float.
    pub real: f64,
    /// A string or binary value, valid until what it came from is added to or closed.
    pub bytes: PlinthBytes,
}

impl PlinthScalar {
    pub fn of(scalar: &Scalar) -> Result<Self> {
        let exact = match *scalar {
            Scalar::Integer(value) => Some(Decimal::new(value, 0)),
            Scalar::Decimal(value) => Some(value),
            _ => None,
        };
        let narrow = exact.and_then(unscaled_int64);
        Ok(Self {
            size: 0,
            kind: codes::scalar_kind(scalar)?,
            boolean: *scalar == Scalar::Boolean(true),
            fits_int64: narrow.is_some(),
            scale: exact.map_or(0, |value| value.scale().into()),
            integer: narrow.unwrap_or(0),
            wide_integer: exact.map_or([0; 32], Decimal::to_le_bytes),
            real: if let Scalar::Float(value) = scalar { *value } else { 0.0 },
            bytes: if let Scalar::Bytes(value) = scalar { PlinthBytes::of(value) } else { PlinthBytes::default() },
        })
    }
}

fn unscaled_int64(value: Decimal) -> Option<i64> {
    let low = i64::from_le_bytes(*value.to_le_bytes().first_chunk()?);
    (Decimal::new(low.into(), value.scale()) == value).then_some(low)
}
