//! Page headers, in Thrift's compact protocol. The parquet crate writes one only together with a body in host memory.
//!
//! ```text
//! struct := (id delta << 4 | type, value)* 0x00
//! i32    := zigzag varint                           a boolean's value is its type
//! ```

use parquet::basic::{Encoding as Stored, PageType};

use super::Encoding;
use super::encoded::PageSize;
use crate::error::error;
use crate::parquet::varint;
use crate::{Result, limits};

const TRUE: u8 = 1;
const FALSE: u8 = 2;
const I32: u8 = 5;
const STRUCT: u8 = 12;

/// What a header says of its page's body. Levels are always RLE, and a dictionary's values PLAIN.
#[derive(Clone, Copy, Debug)]
pub(super) enum PageHeader {
    Dictionary {
        values: u64,
    },
    V1 {
        encoding: Encoding,
        entries: u64,
    },
    V2 {
        encoding: Encoding,
        entries: u64,
        nulls: u64,
        rows: u64,
        repetition_bytes: u64,
        definition_bytes: u64,
        is_compressed: bool,
    },
}

impl PageHeader {
    /// Appends the header of a body that takes `stored` bytes in the file and `plain` once decompressed, levels
    /// included. Gives the size of the whole page.
    pub fn append_to(self, out: &mut Vec<u8>, stored: u64, plain: u64) -> Result<PageSize> {
        let start = out.len();
        match self {
            Self::Dictionary { values } => {
                open(out, PageType::DICTIONARY_PAGE, [plain, stored], 7)?;
                integers(out, &[values, Stored::PLAIN as u64])?;
            }
            Self::V1 { encoding, entries } => {
                open(out, PageType::DATA_PAGE, [plain, stored], 5)?;
                integers(out, &[entries, stored_as(encoding) as u64, Stored::RLE as u64, Stored::RLE as u64])?;
            }
            Self::V2 { encoding, entries, nulls, rows, repetition_bytes, definition_bytes, is_compressed } => {
                open(out, PageType::DATA_PAGE_V2, [plain, stored], 8)?;
                integers(out, &[entries, nulls, rows, stored_as(encoding) as u64, definition_bytes, repetition_bytes])?;
                out.push(1 << 4 | if is_compressed { TRUE } else { FALSE });
            }
        }
        out.extend([0, 0]);
        let header = (out.len() - start) as u64;
        Ok(PageSize { stored: header + stored, plain: header + plain })
    }
}

/// The format's name for a data page's encoding.
pub(super) fn stored_as(encoding: Encoding) -> Stored {
    match encoding {
        Encoding::Plain => Stored::PLAIN,
        Encoding::Dictionary => Stored::RLE_DICTIONARY,
        Encoding::DeltaBinaryPacked => Stored::DELTA_BINARY_PACKED,
        Encoding::DeltaLengthByteArray => Stored::DELTA_LENGTH_BYTE_ARRAY,
        Encoding::ByteStreamSplit => Stored::BYTE_STREAM_SPLIT,
    }
}

/// Writes the three fields that all headers have, and opens the struct of this kind of page, which is field `id`.
fn open(out: &mut Vec<u8>, kind: PageType, [plain, stored]: [u64; 2], id: u8) -> Result<()> {
    limits::PAGE.check(plain.max(stored))?;
    integers(out, &[kind as u64, plain, stored])?;
    out.push((id - 3) << 4 | STRUCT);
    Ok(())
}

/// Writes fields of consecutive ids.
fn integers(out: &mut Vec<u8>, values: &[u64]) -> Result<()> {
    for &value in values {
        if i32::try_from(value).is_err() {
            return Err(error!(Unsupported, "a page cannot hold {value} values, and a row cannot span pages"));
        }
        out.push(1 << 4 | I32);
        varint::append(out, value << 1);
    }
    Ok(())
}
