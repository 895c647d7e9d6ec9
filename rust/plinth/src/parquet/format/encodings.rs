//! The parts of the format's encodings that the host reads or writes itself.

use arrow_buffer::i256;

/// The bits of a repetition or definition level that is at most `highest`.
pub(in crate::parquet) fn level_bits(highest: impl Into<i16>) -> u8 {
    let highest: i16 = highest.into();
    (i16::BITS - highest.leading_zeros()) as u8
}

/// The bits that are written for an index into a dictionary of `count` values. Some readers fail on a width of 0.
pub(in crate::parquet) fn index_bits(count: u64) -> u32 {
    count.next_power_of_two().ilog2().max(1)
}

/// Appends an integer with seven bits a byte, lowest first, as Thrift and the headers of runs have it.
pub(in crate::parquet) fn append_varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Takes such an integer off the front of `bytes`.
#[inline]
pub(in crate::parquet) fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    let len = bytes.iter().take(10).position(|&byte| byte < 0x80)? + 1;
    Some(bytes.split_off(..len)?.iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f)))
}

/// Takes off the four bytes that give the length of a PLAIN byte array, or of a stream of runs.
#[inline]
pub(in crate::parquet) fn take_length(bytes: &mut &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?) as usize)
}

/// PLAIN byte arrays, without their lengths. They end where one is cut short.
pub(in crate::parquet) fn byte_arrays(mut plain: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let len = take_length(&mut plain)?;
        plain.split_off(..len)
    })
}

/// The unscaled value of a decimal that is stored as bytes, in two's complement of any length, if it fits 256 bits.
#[inline]
pub(in crate::parquet) fn big_endian(bytes: &[u8]) -> Option<i256> {
    let sign = bytes.first().map_or(0, |first| (first.cast_signed() >> 7).cast_unsigned());
    let mut wide = [sign; 32];
    let (excess, kept) = bytes.split_at(bytes.len().saturating_sub(32));
    wide[32 - kept.len()..].copy_from_slice(kept);
    let only_sign_is_lost = excess.iter().all(|&byte| byte == sign) && wide[0] >> 7 == sign >> 7;
    only_sign_is_lost.then(|| i256::from_be_bytes(wide))
}
