//! A writer. A struct is built from the inside out, and its bytes are complete at every step.

use super::*;
use crate::parquet::format::encodings::append_varint;

/// What can be a field, or an item of a list.
pub(in crate::parquet) trait Value {
    const TYPE: u8;

    fn append_to(&self, out: &mut Vec<u8>);

    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.append_to(&mut bytes);
        bytes
    }
}

/// A struct or a union. Give it its fields in the order of their ids.
#[derive(Default)]
#[must_use]
pub(in crate::parquet) struct Record {
    fields: Vec<u8>,
    last_id: u8,
}

impl Record {
    /// A union with this member, or the start of a struct.
    pub fn of(id: u8, value: impl Value) -> Self {
        Self::default().field(id, value)
    }

    pub fn field<V: Value>(self, id: u8, value: V) -> Self {
        let mut record = self.header(id, V::TYPE);
        value.append_to(&mut record.fields);
        record
    }

    pub fn optional(self, id: u8, value: Option<impl Value>) -> Self {
        value.into_iter().fold(self, |record, value| record.field(id, value))
    }

    pub fn flag(self, id: u8, value: bool) -> Self {
        self.header(id, if value { TRUE } else { FALSE })
    }

    /// The bytes of its fields so far.
    pub fn len(&self) -> usize {
        self.fields.len()
    }

    fn header(mut self, id: u8, of_type: u8) -> Self {
        match id - self.last_id {
            delta @ 1..=15 => self.fields.push(delta << 4 | of_type),
            _ => {
                self.fields.push(of_type);
                i32::from(id).append_to(&mut self.fields);
            }
        }
        Self { last_id: id, ..self }
    }
}

impl Value for Record {
    const TYPE: u8 = STRUCT;

    fn append_to(&self, out: &mut Vec<u8>) {
        out.extend(&self.fields);
        out.push(NOTHING);
    }
}

/// A whole struct that was read from elsewhere.
pub(in crate::parquet) struct Serialised<'a>(pub &'a [u8]);

impl Value for Serialised<'_> {
    const TYPE: u8 = STRUCT;

    fn append_to(&self, out: &mut Vec<u8>) {
        out.extend(self.0);
    }
}

/// An `i32` that was read from elsewhere. One that is out of range stays so, for the next reader to refuse.
pub(in crate::parquet) struct RelayedInt32(pub i64);

impl Value for RelayedInt32 {
    const TYPE: u8 = I32;

    fn append_to(&self, out: &mut Vec<u8>) {
        append_varint(out, (self.0 << 1 ^ self.0 >> 63).cast_unsigned());
    }
}

/// An `i32` that takes five bytes whatever its value, so that a kernel can fill it in later.
pub(in crate::parquet) struct WideInt32(pub i32);

impl WideInt32 {
    pub const BYTES: usize = 5;
}

impl Value for WideInt32 {
    const TYPE: u8 = I32;

    fn append_to(&self, out: &mut Vec<u8>) {
        let zigzag = (self.0 << 1 ^ self.0 >> 31).cast_unsigned();
        out.extend([0, 7, 14, 21].map(|shift| (zigzag >> shift) as u8 | 0x80));
        out.push((zigzag >> 28) as u8);
    }
}

/// As an item of a list. For a field, see [`Record::flag`].
impl Value for bool {
    const TYPE: u8 = TRUE;

    fn append_to(&self, out: &mut Vec<u8>) {
        out.push(if *self { TRUE } else { FALSE });
    }
}

impl Value for i8 {
    const TYPE: u8 = BYTE;

    fn append_to(&self, out: &mut Vec<u8>) {
        out.push(self.cast_unsigned());
    }
}

impl Value for i32 {
    const TYPE: u8 = I32;

    fn append_to(&self, out: &mut Vec<u8>) {
        append_varint(out, (self << 1 ^ self >> 31).cast_unsigned().into());
    }
}

/// A count, a size or an offset, which the format gives as `i64`.
impl Value for u64 {
    const TYPE: u8 = I64;

    fn append_to(&self, out: &mut Vec<u8>) {
        append_varint(out, self * 2);
    }
}

impl Value for &[u8] {
    const TYPE: u8 = BINARY;

    fn append_to(&self, out: &mut Vec<u8>) {
        append_varint(out, self.len() as u64);
        out.extend(*self);
    }
}

impl<V: Value> Value for Vec<V> {
    const TYPE: u8 = LIST;

    fn append_to(&self, out: &mut Vec<u8>) {
        out.push((self.len().min(15) as u8) << 4 | V::TYPE);
        if self.len() >= 15 {
            append_varint(out, self.len() as u64);
        }
        self.iter().for_each(|item| item.append_to(out));
    }
}
