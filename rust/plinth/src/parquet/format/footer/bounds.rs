//! The least and greatest values that writers state, and when they can be believed.
//!
//! ```text
//! bound := a PLAIN value, without a byte array's length
//! ```

use arrow_buffer::i256;
use half::f16;
use parquet::basic::Type as Physical;

use super::Footer;
use super::writer::Writer;
use crate::parquet::format::encodings::big_endian;
use crate::{DataType, Decimal, Literal, Result, Scalar};

/// The members of the `ColumnOrder` union. For what a reader may assume of floats, they agree.
const TYPE_ORDER: i64 = 1;
const IEEE_754_TOTAL_ORDER: i64 = 2;

/// Which of a footer's fields held a pair of bounds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fields {
    /// `min` and `max`, whose order is always signed.
    Deprecated,
    /// `min_value` and `max_value`, or a column index, whose order the footer declares.
    Current,
}

/// How one leaf's values are stored and ordered.
pub(super) struct Ordered<'a> {
    pub data_type: DataType,
    pub physical: Physical,
    /// The bytes of a fixed-length value.
    pub length: usize,
    has_order: bool,
    declared: Option<i64>,
    writer: Writer<'a>,
}

impl Footer {
    pub(super) fn ordered(&self, leaf: usize) -> Result<Ordered<'_>> {
        let (element, orders) = (&self.leaf_elements[leaf], &self.stored.column_orders);
        let ((physical, length), data_type) = (element.storage()?, element.data_type()?);
        Ok(Ordered {
            physical,
            length: length as usize,
            has_order: element.has_known_order(&data_type) && physical != Physical::INT96,
            data_type,
            declared: orders.get(leaf).copied().flatten().filter(|_| orders.len() == self.leaf_elements.len()),
            writer: Writer(self.stored.writer.as_deref()),
        })
    }
}

impl Ordered<'_> {
    pub fn is_float(&self) -> bool {
        self.data_type.is_float()
    }

    pub fn is_bytes(&self) -> bool {
        matches!(self.physical, Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY)
    }

    /// The bounds as values, unless there is any reason to doubt them.
    pub fn bounds(&self, min: &[u8], max: &[u8], fields: Fields) -> Option<(Scalar, Scalar)> {
        // Where the two are equal, the order does not matter.
        if !self.has_order || self.is_garbled() || !(min == max || self.is_rightly_sorted(fields)) {
            return None;
        }
        let (min, max) = (self.value(min)?, self.value(max)?);
        match (&min, &max) {
            // Writers do not tell the zeros apart. A NaN fails the comparison, and may have spoilt the other bound.
            (&Scalar::Float(min), &Scalar::Float(max)) => (min <= max).then(|| {
                (Scalar::Float(if min == 0.0 { -0.0 } else { min }), Scalar::Float(if max == 0.0 { 0.0 } else { max }))
            }),
            _ => is_at_most(&min, &max).then_some((min, max)),
        }
    }

    /// Whether its writer is known to state false bounds for such a leaf, even equal ones.
    fn is_garbled(&self) -> bool {
        let writer = self.writer;
        match self.data_type {
            _ if self.is_bytes() && writer.garbles_byte_bounds() => true,
            DataType::Decimal { .. } => {
                writer.garbles_decimal_bounds() || self.is_bytes() && writer.merges_numbers_as_bytes()
            }
            DataType::UInt32 | DataType::UInt64 => writer.mismerges_unsigned_and_floats(),
            _ => self.is_float() && writer.mismerges_unsigned_and_floats(),
        }
    }

    fn is_rightly_sorted(&self, fields: Fields) -> bool {
        let is_signed = !self.is_bytes() && !self.data_type.is_unsigned();
        let misorders_decimals = self.writer.misorders_byte_decimals()
            || self.physical == Physical::BYTE_ARRAY && self.writer.misorders_variable_decimals();
        let is_misordered = self.writer.knows_only_signed_order()
            || matches!(self.data_type, DataType::Decimal { .. }) && misorders_decimals;
        match (fields, self.declared) {
            (Fields::Deprecated, _) | (_, None) => is_signed,
            (_, Some(TYPE_ORDER)) => is_signed || !is_misordered,
            (_, Some(IEEE_754_TOTAL_ORDER)) => self.is_float(),
            _ => false,
        }
    }

    /// There is none for bytes of the wrong length, or a number that the type cannot hold.
    fn value(&self, bytes: &[u8]) -> Option<Scalar> {
        let number = match (self.physical, &self.data_type) {
            (_, DataType::Null) => return None,
            (Physical::BOOLEAN, _) => return matches!(bytes, [0 | 1]).then(|| Scalar::Boolean(bytes[0] == 1)),
            (Physical::FLOAT, _) => return Some(Scalar::Float(f32::from_le_bytes(bytes.try_into().ok()?).into())),
            (Physical::DOUBLE, _) => return Some(Scalar::Float(f64::from_le_bytes(bytes.try_into().ok()?))),
            (_, DataType::Float16) => return Some(Scalar::Float(f16::from_le_bytes(bytes.try_into().ok()?).into())),
            (Physical::INT32, _) if self.data_type.is_unsigned() => u32::from_le_bytes(bytes.try_into().ok()?).into(),
            (Physical::INT64, _) if self.data_type.is_unsigned() => u64::from_le_bytes(bytes.try_into().ok()?).into(),
            (Physical::INT32, _) => i32::from_le_bytes(bytes.try_into().ok()?).into(),
            (Physical::INT64, _) => i64::from_le_bytes(bytes.try_into().ok()?).into(),
            (_, DataType::Decimal { scale, .. }) => return self.decimal(bytes, *scale),
            _ => return Some(Scalar::Bytes(bytes.to_vec())),
        };
        match self.data_type {
            DataType::Decimal { scale, .. } => Some(Scalar::Decimal(Decimal::new(number, scale))),
            _ => Literal::new(self.data_type.clone(), Scalar::Integer(number)).ok().map(|checked| checked.value),
        }
    }

    /// A fixed-length decimal that was cut short, as a string may be, bounds nothing.
    fn decimal(&self, bytes: &[u8], scale: i8) -> Option<Scalar> {
        let is_whole = self.physical == Physical::BYTE_ARRAY || bytes.len() == self.length;
        let unscaled = big_endian(bytes).filter(|_| is_whole && (1..=size_of::<i256>()).contains(&bytes.len()))?;
        Some(Scalar::Decimal(Decimal::from_le_bytes(unscaled.to_le_bytes(), scale)))
    }
}

/// Compares two bounds of one leaf.
pub(super) fn is_at_most(low: &Scalar, high: &Scalar) -> bool {
    match (low, high) {
        (Scalar::Boolean(low), Scalar::Boolean(high)) => low <= high,
        (Scalar::Integer(low), Scalar::Integer(high)) => low <= high,
        (Scalar::Float(low), Scalar::Float(high)) => low <= high,
        (Scalar::Decimal(low), Scalar::Decimal(high)) => unscaled(low) <= unscaled(high),
        (Scalar::Bytes(low), Scalar::Bytes(high)) => low <= high,
        _ => false,
    }
}

fn unscaled(decimal: &Decimal) -> i256 {
    i256::from_le_bytes(decimal.to_le_bytes())
}
