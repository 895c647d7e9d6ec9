//! The native methods of `dev.plinth.Native`, under the same names in snake case.

mod arrow;
mod batch;
mod bloom;
mod buffer;
mod call;
mod callback;
mod chunks;
mod codec;
mod column;
mod compose;
mod device;
mod expr;
mod gather;
mod group;
mod histogram;
mod join;
mod parquet;
mod plan;
mod reader;
mod reduce;
mod scan;
mod shuffle;
mod sort;
mod types;
mod wire;
mod writer;

use jni::objects::JObject;
use jni::sys::jbyteArray;
use jni::{EnvUnowned, jni_mangle};

use self::call::boundary;
use crate::handles;

#[jni_mangle("dev.plinth.Native")]
pub fn version(env: EnvUnowned, this: JObject) -> jbyteArray {
    boundary(env, this, |call| call.reply(|out| out.put(env!("CARGO_PKG_VERSION"))))
}

#[jni_mangle("dev.plinth.Native")]
pub fn close(env: EnvUnowned, this: JObject, id: u64) {
    boundary(env, this, |_| handles::close(id))
}

#[jni_mangle("dev.plinth.Native")]
pub fn open_handles(env: EnvUnowned, this: JObject) -> u64 {
    boundary(env, this, |_| Ok(handles::count()))
}
