//! One page as it is stored: a header, then bytes that may be compressed.

use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::Page;

use crate::device::zeroed_vec;
use crate::error::error;
use crate::parquet::format::bodies::Packing;
use crate::parquet::format::bodies::cpu::{check_crc, decompress};
use crate::parquet::format::numbers::{DATA_PAGE, DATA_PAGE_V2, DICTIONARY_PAGE};
use crate::parquet::format::thrift::Thrift;
use crate::{Result, limits};

/// The format's `PageHeader`, flattened, and the page's bytes.
#[derive(Default)]
pub(in crate::parquet::read) struct StoredPage {
    kind: Option<i64>,
    pub plain_bytes: u32,
    values: u32,
    encoding: u32,
    /// Version 1: how the levels are encoded. Version 2: how many bytes they take.
    definition: u32,
    repetition: u32,
    nulls: u32,
    rows: u32,
    stored_plain: bool,
    crc: Option<i64>,
    body: Bytes,
}

impl StoredPage {
    /// Takes the first page off `chunk`.
    pub fn take(chunk: &mut Bytes, checks_crc: bool) -> Result<Self> {
        let (mut page, header_bytes, packed_bytes) = Self::header(chunk)?;
        let left = chunk.len() - header_bytes;
        if packed_bytes > left {
            return Err(error!(CorruptInput, "it should take {packed_bytes} bytes, but only {left} are left"));
        }
        *chunk = chunk.slice(header_bytes..);
        page.body = chunk.split_to(packed_bytes);
        page.crc.filter(|_| checks_crc).map_or(Ok(()), |crc| check_crc(&page.body, crc as u32)).map(|()| page)
    }

    /// The page that `bytes` start with, without its body, and the sizes of its header and of that body.
    pub fn header(bytes: &[u8]) -> Result<(Self, usize, usize)> {
        let (mut page, mut packed_bytes) = (Self::default(), 0);
        let mut thrift = Thrift::new(bytes);
        thrift.fields(|value, id| {
            match id {
                1 => page.kind = value.int()?,
                2 => page.plain_bytes = count(value)?,
                3 => packed_bytes = count(value)? as usize,
                4 => page.crc = value.int()?,
                5 | 7 => value.fields(|value, id| page.read_v1_field(value, id))?,
                8 => value.fields(|value, id| page.read_v2_field(value, id))?,
                _ => {}
            }
            Ok(())
        })?;
        if page.kind.is_none() {
            return Err(error!(CorruptInput, "the header gives no page type"));
        }
        Ok((page, bytes.len() - thrift.rest().len(), packed_bytes))
    }

    /// A dictionary's header starts in the same way, and has no integers after that.
    fn read_v1_field(&mut self, value: &mut Thrift, id: i64) -> Result<()> {
        match id {
            1 => self.values = count(value)?,
            2 => self.encoding = count(value)?,
            3 => self.definition = count(value)?,
            4 => self.repetition = count(value)?,
            _ => {}
        }
        Ok(())
    }

    fn read_v2_field(&mut self, value: &mut Thrift, id: i64) -> Result<()> {
        match id {
            1 => self.values = count(value)?,
            2 => self.nulls = count(value)?,
            3 => self.rows = count(value)?,
            4 => self.encoding = count(value)?,
            5 => self.definition = count(value)?,
            6 => self.repetition = count(value)?,
            7 => self.stored_plain = value.bool() == Some(false),
            _ => {}
        }
        Ok(())
    }

    pub fn is_dictionary(&self) -> bool {
        self.kind == Some(DICTIONARY_PAGE)
    }

    /// How many of the chunk's values it holds, nulls included. Only data pages hold any.
    pub fn data_values(&self) -> u32 {
        if matches!(self.kind, Some(DATA_PAGE | DATA_PAGE_V2)) { self.values } else { 0 }
    }

    /// A dictionary or data page, decompressed, in the form that the parquet crate decodes. `allow` may refuse the
    /// memory for that.
    pub fn open(&self, codec: Compression, allow: impl FnOnce(u64) -> Result<()>) -> Result<Page> {
        limits::PAGE.check(u64::from(self.plain_bytes).max(self.body.len() as u64))?;
        let (buf, num_values, encoding) = (self.plain(codec, allow)?, self.values, known_encoding(self.encoding)?);
        Ok(match self.kind {
            Some(DICTIONARY_PAGE) => Page::DictionaryPage { buf, num_values, encoding, is_sorted: false },
            Some(DATA_PAGE_V2) => Page::DataPageV2 {
                buf,
                num_values,
                encoding,
                num_nulls: self.nulls,
                num_rows: self.rows,
                def_levels_byte_len: self.definition,
                rep_levels_byte_len: self.repetition,
                is_compressed: false,
                statistics: None,
            },
            _ => Page::DataPage {
                buf,
                num_values,
                encoding,
                def_level_encoding: known_encoding(self.definition)?,
                rep_level_encoding: known_encoding(self.repetition)?,
                statistics: None,
            },
        })
    }

    fn plain(&self, codec: Compression, allow: impl FnOnce(u64) -> Result<()>) -> Result<Bytes> {
        let Some(packing) = Packing::of(codec).filter(|_| !self.stored_plain) else { return Ok(self.body.clone()) };
        // Version 2 keeps its levels in front of what is compressed.
        let levels =
            if self.kind == Some(DATA_PAGE_V2) { self.definition as usize + self.repetition as usize } else { 0 };
        let len = self.plain_bytes as usize;
        if levels > len.min(self.body.len()) {
            return Err(error!(CorruptInput, "its levels should take {levels} bytes, which is more than it has"));
        }
        packing.check_size((self.body.len() - levels) as u64, (len - levels) as u64)?;
        allow(len as u64)?;
        // Zeroed memory is mapped lazily, so a false size costs no more than the page really expands to.
        let mut plain = zeroed_vec(len as u64)?;
        plain[..levels].copy_from_slice(&self.body[..levels]);
        if len > levels {
            decompress(packing, &self.body[levels..], &mut plain[levels..])?;
        }
        Ok(plain.into())
    }
}

fn count(value: &mut Thrift) -> Result<u32> {
    let stated = value.int()?.unwrap_or(0);
    match i32::try_from(stated) {
        Ok(count @ 0..) => Ok(count.cast_unsigned()),
        _ => Err(error!(CorruptInput, "the header holds the impossible number {stated}")),
    }
}

fn known_encoding(id: u32) -> Result<Encoding> {
    let known = Encoding::VARIANTS.iter().find(|&&known| known as u32 == id);
    known.copied().ok_or_else(|| error!(Unsupported, "the unknown encoding {id}"))
}
