//! Numbers as columns store them: little-endian, in any width up to 256 bits.

use std::ops::RangeInclusive;

use arrow_buffer::i256;
use bytemuck::pod_read_unaligned;
use half::f16;

use super::DataType;

/// An unsigned integer of at most 8 bytes.
pub(crate) fn unsigned(stored: &[u8]) -> u64 {
    stored.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte))
}

/// An integer of 1 to 32 bytes.
pub(crate) fn integer(stored: &[u8], is_signed: bool) -> i256 {
    let is_negative = is_signed && stored[stored.len() - 1] >= 0x80;
    let mut extended = [if is_negative { 0xff } else { 0 }; 32];
    extended[..stored.len()].copy_from_slice(stored);
    i256::from_le_bytes(extended)
}

/// A float of 2, 4 or 8 bytes.
pub(crate) fn float(stored: &[u8]) -> f64 {
    match stored.len() {
        2 => f16::from_bits(pod_read_unaligned(stored)).into(),
        4 => pod_read_unaligned::<f32>(stored).into(),
        _ => pod_read_unaligned(stored),
    }
}

/// The bits of the nearest float of `width` bytes.
pub(crate) fn float_bits(value: f64, width: usize) -> u64 {
    match width {
        2 => f16::from_f64(value).to_bits().into(),
        4 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// An integer as kernels take it, lowest word first.
pub(crate) fn words(value: i256) -> [u64; 4] {
    bytemuck::cast(value.to_le_bytes())
}

pub(crate) fn ends_as_words(range: &RangeInclusive<i256>) -> [[u64; 4]; 2] {
    [*range.start(), *range.end()].map(words)
}

/// The unscaled decimals of at most this many digits.
pub(crate) fn decimal_range(precision: u8) -> RangeInclusive<i256> {
    let greatest = i256::from(10).wrapping_pow(precision.into()) - i256::ONE;
    -greatest..=greatest
}

/// What the bytes of an integer, decimal, date, time or timestamp can hold. Other types have no such range.
pub(crate) fn stored_range(data_type: &DataType) -> Option<RangeInclusive<i256>> {
    if data_type.is_float() || matches!(data_type, DataType::FixedBinary(_)) {
        return None;
    }
    let spare_bits = (256 - 8 * data_type.byte_width()?) as u8;
    Some(match data_type.is_unsigned() {
        true => i256::ZERO..=i256::MAX >> (spare_bits - 1),
        false => i256::MIN >> spare_bits..=i256::MAX >> spare_bits,
    })
}

/// The same, or for a decimal what its precision allows.
pub(crate) fn declared_range(data_type: &DataType) -> Option<RangeInclusive<i256>> {
    match data_type {
        DataType::Decimal { precision, .. } => Some(decimal_range(*precision)),
        _ => stored_range(data_type),
    }
}
