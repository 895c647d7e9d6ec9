//! Page headers.

use std::ops::Range;

use parquet::basic::{Encoding as Stored, PageType};

use super::Encoding;
use super::encoded::PageSize;
use crate::error::error;
use crate::parquet::format::thrift::{Record, Value, WideInt32};
use crate::{Result, limits};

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

/// A header as the file has it.
pub(super) struct StoredHeader {
    pub bytes: Vec<u8>,
    /// Which of them hold the CRC, if there is one.
    pub crc: Range<u64>,
    /// The size of the whole page.
    pub page: PageSize,
}

impl PageHeader {
    /// The header of a body that takes `stored` bytes in the file and `plain` once decompressed, levels included.
    pub fn serialise(self, stored: u64, plain: u64, crc: Option<u32>) -> Result<StoredHeader> {
        limits::PAGE.check(plain.max(stored))?;
        let (kind, id, details) = self.details()?;
        let common = integers(&[kind as u64, plain, stored])?.optional(4, crc.map(|crc| WideInt32(crc.cast_signed())));
        let crc = (common.len() - crc.map_or(0, |_| WideInt32::BYTES)) as u64..common.len() as u64;
        let bytes = common.field(id, details).to_bytes();
        let page = PageSize { stored: bytes.len() as u64 + stored, plain: bytes.len() as u64 + plain };
        Ok(StoredHeader { bytes, crc, page })
    }

    /// The kind of page, and the id and the value of the field that only that kind has.
    fn details(self) -> Result<(PageType, u8, Record)> {
        Ok(match self {
            Self::Dictionary { values } => (PageType::DICTIONARY_PAGE, 7, integers(&[values, Stored::PLAIN as u64])?),
            Self::V1 { encoding, entries } => {
                let fields = [entries, stored_as(encoding) as u64, Stored::RLE as u64, Stored::RLE as u64];
                (PageType::DATA_PAGE, 5, integers(&fields)?)
            }
            Self::V2 { encoding, entries, nulls, rows, repetition_bytes, definition_bytes, is_compressed } => {
                let fields = [entries, nulls, rows, stored_as(encoding) as u64, definition_bytes, repetition_bytes];
                (PageType::DATA_PAGE_V2, 8, integers(&fields)?.flag(7, is_compressed))
            }
        })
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

/// A struct whose first fields are these `i32`s.
fn integers(values: &[u64]) -> Result<Record> {
    (1..).zip(values).try_fold(Record::default(), |record, (id, &value)| match i32::try_from(value) {
        Ok(value) => Ok(record.field(id, value)),
        Err(_) => Err(error!(Unsupported, "a page cannot hold {value} values, and a row cannot span pages")),
    })
}
