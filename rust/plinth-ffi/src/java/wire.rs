//! How trees, lists and text cross JNI: as one byte array, which `WireReader` and `WireWriter` handle in Java.
//!
//! ```text
//! number, boolean   8 bytes, big-endian
//! bytes, text       a number, then that many bytes. Text is true UTF-8, which JNI's own strings are not.
//! list, option      a number, then that many items
//! ```
//!
//! Both ends ship together, so the format is private and may change.

use plinth::Result;

use super::call::unsigned;
use crate::handles::{self, Object};
use crate::status::internal;

#[derive(Default)]
pub struct Writer(Vec<u8>);

impl Writer {
    pub fn put(&mut self, value: impl Put) -> Result<()> {
        value.put(self)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

/// What can be sent to Java.
pub trait Put {
    fn put(&self, out: &mut Writer) -> Result<()>;
}

/// A byte string, as against a list of numbers.
pub struct Bytes<'a>(pub &'a [u8]);

impl Put for i64 {
    fn put(&self, out: &mut Writer) -> Result<()> {
        out.0.extend(self.to_be_bytes());
        Ok(())
    }
}

impl Put for u64 {
    fn put(&self, out: &mut Writer) -> Result<()> {
        out.put(self.cast_signed())
    }
}

impl Put for bool {
    fn put(&self, out: &mut Writer) -> Result<()> {
        out.put(i64::from(*self))
    }
}

impl Put for Bytes<'_> {
    fn put(&self, out: &mut Writer) -> Result<()> {
        out.put(self.0.len() as u64).map(|()| out.0.extend(self.0))
    }
}

impl Put for str {
    fn put(&self, out: &mut Writer) -> Result<()> {
        out.put(Bytes(self.as_bytes()))
    }
}

impl Put for String {
    fn put(&self, out: &mut Writer) -> Result<()> {
        out.put(self.as_str())
    }
}

impl<T: Put> Put for [T] {
    fn put(&self, out: &mut Writer) -> Result<()> {
        out.put(self.len() as u64)?;
        self.iter().try_for_each(|item| out.put(item))
    }
}

impl<T: Put> Put for Option<T> {
    fn put(&self, out: &mut Writer) -> Result<()> {
        out.put(self.as_slice())
    }
}

impl<A: Put, B: Put> Put for (A, B) {
    fn put(&self, out: &mut Writer) -> Result<()> {
        out.put(&self.0)?;
        out.put(&self.1)
    }
}

impl<T: Put + ?Sized> Put for &T {
    fn put(&self, out: &mut Writer) -> Result<()> {
        T::put(self, out)
    }
}

pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    pub fn number<T: TryFrom<i64>>(&mut self, what: &str) -> Result<T> {
        unsigned(i64::from_be_bytes(self.take(8)?.try_into().map_err(internal)?), what)
    }

    pub fn boolean(&mut self) -> Result<bool> {
        Ok(self.number::<u8>("flag")? != 0)
    }

    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        self.number("length").and_then(|length| self.take(length))
    }

    pub fn text(&mut self) -> Result<&'a str> {
        str::from_utf8(self.bytes()?).map_err(internal)
    }

    /// A clone of the object whose id comes next.
    pub fn object<T: Object + Clone>(&mut self) -> Result<T> {
        handles::cloned(self.number("handle")?)
    }

    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.number::<usize>("count")?).map(|_| item(self)).collect()
    }

    pub fn option<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Option<T>> {
        Ok(self.list(item)?.pop())
    }

    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(|| internal("a request from Java ends early"))
    }
}
