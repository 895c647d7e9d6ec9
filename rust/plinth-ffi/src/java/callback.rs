//! Calls to a caller's own Java code: a source, a sink, a plan's input, or the release of wrapped memory.

use jni::objects::{JByteArray, JObject};
use jni::refs::Global;
use jni::{Env, JValue, JavaVM, jni_sig, jni_str};
use plinth::{Error, ErrorKind, Result};

use super::call::Call;
use super::wire::Writer;
use crate::status::internal;

/// Keeps a `dev.plinth.Callback` reachable.
pub struct Callback {
    jvm: JavaVM,
    target: Global<JObject<'static>>,
}

impl Callback {
    pub fn new(call: &Call, target: &JObject) -> Result<Self> {
        let jvm = call.env.get_java_vm().map_err(internal)?;
        Ok(Self { jvm, target: call.env.new_global_ref(target).map_err(internal)? })
    }

    /// Runs it on this thread. What it throws is an I/O error here, and Java keeps it as that error's cause.
    pub fn run(&self, write: impl FnOnce(&mut Writer) -> Result<()>) -> Result<()> {
        let mut request = Writer::default();
        write(&mut request)?;
        match self.jvm.attach_current_thread_for_scope(|env| self.send(env, request.bytes())).map_err(internal)? {
            Some(failure) => Err(Error::new(ErrorKind::Io, String::from_utf8_lossy(&failure))),
            None => Ok(()),
        }
    }

    fn send(&self, env: &mut Env, request: &[u8]) -> jni::errors::Result<Option<Vec<u8>>> {
        let request = env.byte_array_from_slice(request)?;
        let failure =
            env.call_method(&self.target, jni_str!("call"), jni_sig!("([B)[B"), &[JValue::Object(&request)])?;
        let failure = env.cast_local::<JByteArray>(failure.l()?)?;
        (!failure.is_null()).then(|| env.convert_byte_array(&failure)).transpose()
    }
}

/// Keeps a `Runnable` reachable, and runs it when dropped, on whichever thread that is.
pub struct Release {
    jvm: JavaVM,
    action: Global<JObject<'static>>,
}

impl Release {
    pub fn new(call: &Call, action: &JObject) -> Result<Self> {
        let jvm = call.env.get_java_vm().map_err(internal)?;
        Ok(Self { jvm, action: call.env.new_global_ref(action).map_err(internal)? })
    }
}

impl Drop for Release {
    fn drop(&mut self) {
        // The action reports its own exceptions, so this fails only in a JVM that is exiting.
        let _ = self.jvm.attach_current_thread_for_scope(|env| {
            env.call_method(&self.action, jni_str!("run"), jni_sig!("()V"), &[]).map(drop)
        });
    }
}
