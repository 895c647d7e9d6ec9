//! One call from Java: its arguments, its reply and its exception.

use std::ops::Range;
use std::sync::Arc;

use jni::errors::LogErrorAndDefault;
use jni::objects::{JByteArray, JObject, JThrowable};
use jni::sys::jbyteArray;
use jni::{Env, EnvUnowned, JValue, jni_sig, jni_str};
use plinth::{Error, HostBuffer, Result};

use super::wire::{Reader, Writer};
use crate::arguments::range;
use crate::handles::{self, Object};
use crate::status::{PlinthStatus, catch_panic, internal, invalid};

/// Runs the body of a native method, and throws its error or panic as the exception of that kind.
pub fn boundary<T: Default>(mut env: EnvUnowned, this: JObject, body: impl FnOnce(&mut Call) -> Result<T>) -> T {
    let outcome = env.with_env(|env| match catch_panic(|| body(&mut Call { env })) {
        Ok(value) => Ok(value),
        Err(error) => throw(env, &this, &error).map(|()| T::default()),
    });
    // Throwing reports itself as an error, and the exception stays pending.
    outcome.resolve::<LogErrorAndDefault>()
}

fn throw(env: &mut Env, native: &JObject, error: &Error) -> jni::errors::Result<()> {
    // What the JVM has thrown already, such as an OutOfMemoryError, is the real cause.
    if env.exception_check() {
        return Ok(());
    }
    let message = env.byte_array_from_slice(error.to_string().as_bytes())?;
    let arguments = [JValue::Int(PlinthStatus::from(error.kind()) as i32), JValue::Object(&message)];
    let exception =
        env.call_method(native, jni_str!("exception"), jni_sig!("(I[B)Ljava/lang/Throwable;"), &arguments)?;
    let exception = env.cast_local::<JThrowable>(exception.l()?)?;
    env.throw(exception)
}

/// The JVM, for the length of one native method.
pub struct Call<'a, 'local> {
    pub env: &'a mut Env<'local>,
}

impl Call<'_, '_> {
    /// The object behind a `dev.plinth.Handle`.
    pub fn get<T: Object>(&mut self, handle: &JObject) -> Result<Arc<T>> {
        let id = self.env.get_field(handle, jni_str!("id"), jni_sig!("J")).and_then(|id| id.j()).map_err(internal)?;
        handles::get(id.cast_unsigned())
    }

    pub fn cloned<T: Object + Clone>(&mut self, handle: &JObject) -> Result<T> {
        self.get(handle).map(Arc::unwrap_or_clone)
    }

    /// The same, where the handle may be null.
    pub fn optional<T: Object + Clone>(&mut self, handle: &JObject) -> Result<Option<T>> {
        (!handle.is_null()).then(|| self.cloned(handle)).transpose()
    }

    /// Reads what Java's `WireWriter` wrote.
    pub fn request<T>(&self, array: &JByteArray, read: impl FnOnce(&mut Reader) -> Result<T>) -> Result<T> {
        read(&mut Reader::new(&self.env.convert_byte_array(array).map_err(internal)?))
    }

    /// Clones of the objects whose ids `Handle.withIds` has listed.
    pub fn objects<T: Object + Clone>(&self, ids: &JByteArray) -> Result<Vec<T>> {
        self.request(ids, |from| from.list(Reader::object))
    }

    /// Writes an array for Java's `WireReader`.
    pub fn reply(&mut self, write: impl FnOnce(&mut Writer) -> Result<()>) -> Result<jbyteArray> {
        let mut out = Writer::default();
        write(&mut out)?;
        Ok(self.env.byte_array_from_slice(out.bytes()).map_err(internal)?.into_raw())
    }

    /// The same, followed by the bytes of some buffers, which are too many to copy twice.
    pub fn reply_before<'a>(
        &mut self,
        rest: impl Iterator<Item = &'a HostBuffer>,
        write: impl FnOnce(&mut Writer) -> Result<()>,
    ) -> Result<jbyteArray> {
        let (mut out, rest) = (Writer::default(), rest.map(HostBuffer::bytes).collect::<Result<Vec<_>>>()?);
        write(&mut out)?;
        let parts = Vec::from_iter([out.bytes()].into_iter().chain(rest.iter().map(|bytes| &**bytes)));
        let array = JByteArray::new(self.env, parts.iter().map(|part| part.len()).sum()).map_err(internal)?;
        let mut start = 0;
        for part in parts {
            array.set_region(self.env, start, bytemuck::cast_slice(part)).map_err(internal)?;
            start += part.len() as i32;
        }
        Ok(array.into_raw())
    }
}

/// Java has no unsigned numbers.
pub fn unsigned<T: TryFrom<i64>>(number: impl Into<i64>, what: &str) -> Result<T> {
    let number = number.into();
    number.try_into().map_err(|_| invalid(format_args!("the {what} cannot be {number}")))
}

pub fn signed_range(offset: i64, length: i64) -> Result<Range<u64>> {
    Ok(range(unsigned(offset, "offset")?, unsigned(length, "length")?))
}
