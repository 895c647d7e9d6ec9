//! A forgiving reader. Every value states its type, so one that is unknown or mistyped can be stepped over. Careless
//! writers need that.

use super::*;
use crate::error::error;
use crate::limits::{self, Limit, THRIFT_LEVELS};
use crate::{Error, Result};

/// A cursor at one value. Asking for another type than the value has finds nothing, and is no error.
pub(in crate::parquet) struct Thrift<'a> {
    rest: &'a [u8],
    /// The type of the value at the cursor, or `NOTHING` once it has been read.
    next: u8,
    depth: u32,
    /// The memory that the lists read so far take, and may take.
    list_bytes: u64,
    list_limit: Limit,
}

impl<'a> Thrift<'a> {
    /// A cursor at the struct that `bytes` start with.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            rest: bytes,
            next: STRUCT,
            depth: 0,
            list_bytes: 0,
            list_limit: limits::parsed_metadata(bytes.len() as u64),
        }
    }

    /// Calls `visit` at each field of a struct, with the field's id. What it leaves unread is skipped.
    pub fn fields(&mut self, mut visit: impl FnMut(&mut Self, i64) -> Result<()>) -> Result<()> {
        if self.next != STRUCT {
            return Ok(());
        }
        self.nested(|this| {
            let mut id = 0i64;
            loop {
                let header = this.byte()?;
                if header & 0x0f == NOTHING {
                    return Ok(());
                }
                id = if header >> 4 == 0 { this.zigzag()? } else { id.saturating_add(i64::from(header >> 4)) };
                this.next = header & 0x0f;
                visit(this, id)?;
                this.skip()?;
            }
        })
    }

    /// Reads each item of a list. One byte can stand for an item of any size, so their memory is limited first.
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut list = Vec::new();
        if matches!(self.next, LIST | SET) {
            let (count, stated) = self.list_header()?;
            let bytes = (count * size_of::<T>()) as u64;
            self.list_bytes += bytes;
            self.list_limit.check(self.list_bytes)?;
            list.try_reserve_exact(count).map_err(|_| error!(OutOfMemory, "could not allocate {bytes} bytes"))?;
            self.items(count, stated, |item| read(item).map(|value| list.push(value)))?;
        }
        Ok(list)
    }

    /// The number of a list's items, and their stated type.
    fn list_header(&mut self) -> Result<(usize, u8)> {
        let header = self.byte()?;
        let count = if header >> 4 == 15 { self.varint()? } else { u64::from(header >> 4) };
        if count > self.rest.len() as u64 { Err(truncated()) } else { Ok((count as usize, header & 0x0f)) }
    }

    /// Calls `visit` at each item after a list's header. What it leaves unread is skipped.
    fn items(&mut self, count: usize, stated: u8, mut visit: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.nested(|this| {
            (0..count).try_for_each(|_| {
                this.next = item_type(stated)?;
                visit(this)?;
                this.skip()
            })
        })
    }

    /// An integer of any width.
    #[inline]
    pub fn int(&mut self) -> Result<Option<i64>> {
        let value = match self.next {
            BYTE => i64::from(self.byte()?.cast_signed()),
            I16 | I32 | I64 => self.zigzag()?,
            _ => return Ok(None),
        };
        self.next = NOTHING;
        Ok(Some(value))
    }

    /// Whether the value at the cursor is an `i64`. Generated readers skip an integer of another width than they
    /// expect.
    pub fn is_long(&self) -> bool {
        self.next == I64
    }

    /// An integer that is stored as an `i64`.
    pub fn long(&mut self) -> Result<Option<i64>> {
        if self.is_long() { self.int() } else { Ok(None) }
    }

    /// The integers that are fields 1 to `N` of a struct.
    pub fn ints<const N: usize>(&mut self) -> Result<[Option<i64>; N]> {
        let mut ints = [None; N];
        self.fields(|value, id| {
            if (1..=N as i64).contains(&id) {
                ints[id as usize - 1] = value.int()?;
            }
            Ok(())
        })?;
        Ok(ints)
    }

    /// Which member a union has.
    pub fn member(&mut self) -> Result<Option<i64>> {
        let mut member = None;
        self.fields(|_, id| {
            member = Some(id);
            Ok(())
        })?;
        Ok(member)
    }

    /// A boolean field, whose value is its type.
    pub fn bool(&self) -> Option<bool> {
        matches!(self.next, TRUE | FALSE).then_some(self.next == TRUE)
    }

    /// A string, with U+FFFD for whatever is not UTF-8.
    pub fn text(&mut self) -> Result<Option<String>> {
        Ok(self.binary()?.map(|bytes| String::from_utf8_lossy(bytes).into_owned()))
    }

    /// The bytes that have not been read.
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// All the bytes of a struct.
    pub fn serialised(&mut self) -> Result<Option<&'a [u8]>> {
        let (start, is_struct) = (self.rest, self.is_struct());
        self.fields(|_, _| Ok(()))?;
        Ok(is_struct.then(|| &start[..start.len() - self.rest.len()]))
    }

    /// Whether the value at the cursor is a struct.
    pub fn is_struct(&self) -> bool {
        self.next == STRUCT
    }

    pub fn binary(&mut self) -> Result<Option<&'a [u8]>> {
        if self.next != BINARY {
            return Ok(None);
        }
        self.next = NOTHING;
        let len = self.varint()?;
        self.take(len).map(Some)
    }

    /// Most of a footer is skipped, and most of that is integers, so those take no call.
    #[inline(always)]
    fn skip(&mut self) -> Result<()> {
        match self.next {
            NOTHING | TRUE | FALSE => Ok(()),
            I16 | I32 | I64 => self.varint().map(drop),
            _ => self.skip_other(),
        }
    }

    fn skip_other(&mut self) -> Result<()> {
        match self.next {
            BYTE => self.byte().map(drop),
            DOUBLE => self.take(8).map(drop),
            UUID => self.take(16).map(drop),
            BINARY => self.binary().map(drop),
            LIST | SET => self.list_header().and_then(|(count, stated)| self.items(count, stated, |_| Ok(()))),
            MAP => self.nested(Self::skip_map),
            STRUCT => self.fields(|_, _| Ok(())),
            unknown => Err(error!(CorruptInput, "a value has the unknown type {unknown}")),
        }
    }

    fn skip_map(&mut self) -> Result<()> {
        let count = self.varint()?;
        let types = if count == 0 { 0 } else { self.byte()? };
        (0..count).flat_map(|_| [types >> 4, types & 0x0f]).try_for_each(|stated| {
            self.next = item_type(stated)?;
            self.skip()
        })
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.depth == THRIFT_LEVELS {
            return Err(error!(CorruptInput, "values nest more than {THRIFT_LEVELS} deep"));
        }
        self.depth += 1;
        read(self)?;
        self.depth -= 1;
        self.next = NOTHING;
        Ok(())
    }

    #[inline]
    fn zigzag(&mut self) -> Result<i64> {
        let value = self.varint()?;
        Ok((value >> 1).cast_signed() ^ -(value & 1).cast_signed())
    }

    #[inline]
    fn varint(&mut self) -> Result<u64> {
        let mut value = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(error!(CorruptInput, "an integer is longer than 64 bits"))
    }

    #[inline]
    fn byte(&mut self) -> Result<u8> {
        self.rest.split_off_first().copied().ok_or_else(truncated)
    }

    fn take(&mut self, len: u64) -> Result<&'a [u8]> {
        usize::try_from(len).ok().and_then(|len| self.rest.split_off(..len)).ok_or_else(truncated)
    }
}

#[cold]
fn truncated() -> Error {
    error!(CorruptInput, "the bytes end in the middle of a value")
}

/// How an item of a list or map is stored. Each takes at least a byte, so a false count soon runs out of input.
fn item_type(stated: u8) -> Result<u8> {
    match stated {
        NOTHING => Err(error!(CorruptInput, "the items of a list have no type")),
        TRUE | FALSE => Ok(BYTE),
        other => Ok(other),
    }
}
