//! The outputs, arrays and text that C passes by pointer.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char};
use std::fmt::Display;
use std::mem::MaybeUninit;
use std::{ptr, slice};

use parking_lot::Mutex;
use plinth::{Error, Result};

use crate::handles::{self, Object};
use crate::status::invalid;

/// Bytes or text with a length, and no NUL at the end: a file's names may hold any byte. Print one with "%.*s".
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct PlinthBytes {
    pub data: *const c_char,
    pub length: usize,
}

impl PlinthBytes {
    pub fn of(bytes: &(impl AsRef<[u8]> + ?Sized)) -> Self {
        let bytes = bytes.as_ref();
        // An empty slice's address is dangling.
        Self { data: if bytes.is_empty() { c"".as_ptr() } else { bytes.as_ptr().cast() }, length: bytes.len() }
    }

    /// # Safety
    ///
    /// As for [`array`].
    pub unsafe fn text(&self, name: &str) -> Result<&str> {
        // SAFETY: the caller vouches for it.
        utf8(unsafe { self.bytes(name)? }, name)
    }

    /// # Safety
    ///
    /// As for [`array`].
    pub unsafe fn bytes(&self, name: &str) -> Result<&[u8]> {
        // SAFETY: the caller vouches for it.
        unsafe { array(self.data.cast(), self.length, name) }
    }

    /// Whether it is there at all, as an empty text is.
    pub fn is_given(&self) -> bool {
        !self.data.is_null() || self.length > 0
    }
}

pub fn null(name: &str) -> Error {
    invalid(format_args!("`{name}` is null"))
}

/// Stores what `make` gives. The pointer is checked first, so that nothing is made only to be lost.
pub fn store<T>(out: Option<&mut MaybeUninit<T>>, name: &str, make: impl FnOnce() -> Result<T>) -> Result<()> {
    out.ok_or_else(|| null(name))?.write(make()?);
    Ok(())
}

/// Stores a new handle to what `make` gives.
pub fn open<T: Object>(out: Option<&mut MaybeUninit<u64>>, name: &str, make: impl FnOnce() -> Result<T>) -> Result<()> {
    store(out, name, || make().map(handles::add))
}

/// # Safety
///
/// Unless `items` is null, it must point to `count` items that last for `'a`.
pub unsafe fn array<'a, T>(items: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if items.is_null() => Err(null(name)),
        // SAFETY: the caller vouches for it.
        _ => Ok(unsafe { slice::from_raw_parts(items, count) }),
    }
}

/// Room for `count` outputs.
///
/// # Safety
///
/// As for [`array`].
pub unsafe fn outputs<'a, T>(items: *mut T, count: usize, name: &str) -> Result<&'a mut [MaybeUninit<T>]> {
    match count {
        0 => Ok(&mut []),
        _ if items.is_null() => Err(null(name)),
        // SAFETY: the caller vouches for it.
        _ => Ok(unsafe { slice::from_raw_parts_mut(items.cast(), count) }),
    }
}

/// # Safety
///
/// Unless `string` is null, it must end with a NUL, and last for `'a`.
pub unsafe fn terminated<'a>(string: *const c_char, name: &str) -> Result<&'a [u8]> {
    // SAFETY: the caller vouches for it.
    if string.is_null() { Err(null(name)) } else { Ok(unsafe { CStr::from_ptr(string) }.to_bytes()) }
}

/// # Safety
///
/// As for [`terminated`].
pub unsafe fn text<'a>(string: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: the caller vouches for it.
    utf8(unsafe { terminated(string, name)? }, name)
}

fn utf8<'a>(bytes: &'a [u8], name: &str) -> Result<&'a str> {
    str::from_utf8(bytes).map_err(|_| invalid(format_args!("`{name}` is not UTF-8")))
}

/// Writes as much of a value's text as fits, with a NUL, and gives the length of all of it.
///
/// # Safety
///
/// Unless `to` is null, it must have room for `capacity` bytes.
pub unsafe fn print(value: &impl Display, to: *mut c_char, capacity: usize) -> Result<usize> {
    let text = value.to_string();
    let Some(room) = capacity.checked_sub(1) else { return Ok(text.len()) };
    if to.is_null() {
        return Err(null("text"));
    }
    let kept = text.len().min(room);
    // SAFETY: `kept` bytes and the NUL are within the capacity.
    unsafe {
        ptr::copy_nonoverlapping(text.as_ptr().cast(), to, kept);
        to.add(kept).write(0);
    }
    Ok(text.len())
}

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// A copy that lasts as long as the process. It is for the few strings that describe devices.
pub fn permanent(text: &str) -> *const c_char {
    static STRINGS: Mutex<BTreeSet<&CStr>> = Mutex::new(BTreeSet::new());
    let (text, mut strings) = (c_string(text), STRINGS.lock());
    let kept = strings.get(text.as_c_str()).copied().unwrap_or_else(|| Box::leak(text.into_boxed_c_str()));
    strings.insert(kept);
    kept.as_ptr()
}
