//! What a caller may choose when it compresses.

use std::str::FromStr;

use super::abi::{CASCADED_DELTA, CASCADED_RUNS, CascadedRules};
use crate::error::error;
use crate::{Error, Result};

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
            width: self.value_type.width(),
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

/// A type of integer that Cascaded compresses. It parses from its name in lower case.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it all")]
pub enum CascadedType {
    Int8,
    Int16,
    #[default]
    Int32,
    Int64,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
}

impl CascadedType {
    /// The bytes of one value.
    pub const fn width(self) -> u8 {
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

impl FromStr for CascadedType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "int8" => Self::Int8,
            "int16" => Self::Int16,
            "int32" => Self::Int32,
            "int64" => Self::Int64,
            "uint8" => Self::UInt8,
            "uint16" => Self::UInt16,
            "uint32" => Self::UInt32,
            "uint64" => Self::UInt64,
            _ => {
                return Err(error!(
                    InvalidArgument,
                    "a Cascaded type is int8 to int64 or uint8 to uint64, not {name:?}"
                ));
            }
        })
    }
}
