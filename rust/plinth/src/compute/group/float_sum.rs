//! Exact sums of floats on the host, in the bands that `abi` describes.

use super::abi::{BAND_BIAS, BAND_EXPONENTS, FLOAT_SUM_WORDS, INFINITE_BAND, USUAL_BAND};

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
/// The bit of a sum that stands for the least double above zero.
const LEAST_BIT: u32 = BAND_BIAS + 1;

/// A float's band, and what it adds there.
pub(super) fn term(float: f64) -> (u32, i128) {
    if !float.is_finite() {
        return (INFINITE_BAND, i128::from(float != f64::NEG_INFINITY) | i128::from(float != f64::INFINITY) << 64);
    } else if float == 0.0 {
        return (USUAL_BAND, 0);
    }
    let (bits, sign) = (float.abs().to_bits(), float.signum() as i128);
    let exponent = ((bits >> FRACTION_BITS) as u32).max(1);
    let (mantissa, place) = (bits - (u64::from(exponent - 1) << FRACTION_BITS), exponent + BAND_BIAS);
    (place / BAND_EXPONENTS, sign * (i128::from(mantissa) << (place % BAND_EXPONENTS)))
}

/// Adds one number in two's complement to another, which keeps its own number of words.
pub(super) fn add_words(total: &mut [u64], number: &[u64]) {
    let (sign, mut carry) = ((number[number.len() - 1] as i64 >> 63) as u64, 0u128);
    for (index, word) in total.iter_mut().enumerate() {
        carry = (carry >> 64) + u128::from(*word) + u128::from(*number.get(index).unwrap_or(&sign));
        *word = carry as u64;
    }
}

/// The double that is nearest to the sum of some bands, each given with the words of its own sum.
pub(super) fn nearest<'a>(bands: impl Iterator<Item = (u32, &'a [u64])>) -> f64 {
    let mut sum = [0; FLOAT_SUM_WORDS];
    for (band, words) in bands {
        match (band, words[0] != 0, words[1] != 0) {
            (INFINITE_BAND, true, true) => return f64::NAN,
            (INFINITE_BAND, true, false) => return f64::INFINITY,
            (INFINITE_BAND, false, true) => return f64::NEG_INFINITY,
            (INFINITE_BAND, false, false) => {}
            _ => {
                let (place, sign) = (band * BAND_EXPONENTS, (words[2] as i64 >> 63) as u64);
                let padded = [0, words[0], words[1], words[2], sign];
                let shifted: [u64; 4] =
                    std::array::from_fn(|index| bits_at(&padded, 64 * (index as u32 + 1) - place % 64));
                add_words(&mut sum[place as usize / 64..], &shifted);
            }
        }
    }
    if sum[FLOAT_SUM_WORDS - 1] >> 63 == 0 {
        return rounded(&sum);
    }
    sum = sum.map(|word| !word);
    add_words(&mut sum, &[1]);
    -rounded(&sum)
}

/// A tie goes to the even mantissa. Adding the mantissa to the exponent carries as rounding must.
fn rounded(magnitude: &[u64]) -> f64 {
    let mut nonzero = (0..magnitude.len() as u32).zip(magnitude).filter(|(_, word)| **word != 0);
    let Some(lowest) = nonzero.clone().next().map(|(index, word)| 64 * index + word.trailing_zeros()) else {
        return 0.0;
    };
    let highest = nonzero.next_back().map_or(0, |(index, word)| 64 * index + word.ilog2());
    let last_kept = highest.saturating_sub(FRACTION_BITS).max(LEAST_BIT);
    let (mantissa, has_half) = (bits_at(magnitude, last_kept), bits_at(magnitude, last_kept - 1) & 1 != 0);
    let goes_up = has_half && (lowest < last_kept - 1 || mantissa % 2 != 0);
    f64::from_bits(
        ((u64::from(last_kept - LEAST_BIT) << FRACTION_BITS) + mantissa + u64::from(goes_up))
            .min(f64::INFINITY.to_bits()),
    )
}

/// The 64 bits from `first` on. Those past the end are zeros.
fn bits_at(words: &[u64], first: u32) -> u64 {
    let word = |index: u32| u128::from(words.get(index as usize).copied().unwrap_or(0));
    ((word(first / 64 + 1) << 64 | word(first / 64)) >> (first % 64)) as u64
}
