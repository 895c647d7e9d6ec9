//! What a caller may choose when it compresses.

use std::fmt::{self, Display};
use std::str::FromStr;

use super::abi::{CASCADED_DELTA, CASCADED_RUNS, CascadedRules};
use crate::{Error, Result, names};

/// How to compress with Cascaded. Any bytes come back whatever the options, and decompression ignores them.
///
/// ```
/// use plinth::{CascadedLayers, CascadedOptions, CascadedType, Codec};
///
/// let automatic = Codec::Cascaded(CascadedOptions::new(CascadedType::Int64));
/// let layers = CascadedLayers::NONE.with_delta().with_bit_packing();
/// let chosen = Codec::Cascaded(CascadedOptions::new(CascadedType::Int64).with_layers(layers));
/// assert_eq!(automatic.compress_bound(8000)?, chosen.compress_bound(8000)?);
/// # Ok::<(), plinth::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
#[non_exhaustive]
pub struct CascadedOptions {
    /// The little-endian integers that the plain bytes are read as.
    pub value_type: CascadedType,
    /// The layers of every tile that they make smaller; the others are stored raw. With `None`, each tile gets the
    /// layers that make it smallest.
    pub layers: Option<CascadedLayers>,
}

impl CascadedOptions {
    /// Options that choose each tile's layers automatically.
    pub const fn new(value_type: CascadedType) -> Self {
        Self { value_type, layers: None }
    }

    /// The same, with these layers for every tile.
    pub const fn with_layers(self, layers: CascadedLayers) -> Self {
        Self { layers: Some(layers), ..self }
    }

    pub(super) fn rules(self) -> CascadedRules {
        CascadedRules {
            width: self.value_type.byte_width() as u8,
            is_signed: self.value_type.is_signed(),
            allowed_layers: self.layers.map_or(u8::MAX, |layers| 1 << layers.first_byte()),
            packs_bits: self.layers.is_none_or(|layers| layers.bit_packing),
        }
    }
}

/// A set of Cascaded's layers, which apply in the order of these fields.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
#[non_exhaustive]
pub struct CascadedLayers {
    /// Keeps one value and a length for each run of equal values.
    pub run_length: bool,
    /// Keeps the differences between values. It saves nothing without bit-packing.
    pub delta: bool,
    /// Keeps how far each number lies above the least, in as few bits as that takes.
    pub bit_packing: bool,
}

impl CascadedLayers {
    /// No layers, so that every tile is stored raw.
    pub const NONE: Self = Self { run_length: false, delta: false, bit_packing: false };

    /// The same, with the run-length layer.
    pub const fn with_run_length(self) -> Self {
        Self { run_length: true, ..self }
    }

    /// The same, with the delta layer.
    pub const fn with_delta(self) -> Self {
        Self { delta: true, ..self }
    }

    /// The same, with the bit-packing layer.
    pub const fn with_bit_packing(self) -> Self {
        Self { bit_packing: true, ..self }
    }

    fn first_byte(self) -> u8 {
        (u8::from(self.run_length) * CASCADED_RUNS) | (u8::from(self.delta) * CASCADED_DELTA)
    }
}

/// A type of integer that Cascaded compresses. It displays as its name in lower case, and parses from any case.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
#[non_exhaustive]
pub enum CascadedType {
    /// Signed 8-bit integers.
    Int8,
    /// Signed 16-bit integers.
    Int16,
    /// Signed 32-bit integers.
    #[default]
    Int32,
    /// Signed 64-bit integers.
    Int64,
    /// Unsigned 8-bit integers.
    UInt8,
    /// Unsigned 16-bit integers.
    UInt16,
    /// Unsigned 32-bit integers.
    UInt32,
    /// Unsigned 64-bit integers.
    UInt64,
}

impl CascadedType {
    /// The bytes of one value.
    pub const fn byte_width(self) -> u64 {
        match self {
            Self::Int8 | Self::UInt8 => 1,
            Self::Int16 | Self::UInt16 => 2,
            Self::Int32 | Self::UInt32 => 4,
            Self::Int64 | Self::UInt64 => 8,
        }
    }

    const fn is_signed(self) -> bool {
        matches!(self, Self::Int8 | Self::Int16 | Self::Int32 | Self::Int64)
    }
}

impl Display for CascadedType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", if self.is_signed() { "int" } else { "uint" }, 8 * self.byte_width())
    }
}

impl FromStr for CascadedType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        use CascadedType::*;
        names::find("Cascaded type", &[Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64], name)
    }
}
