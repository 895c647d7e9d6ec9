//! The C ABI and the JNI entry points. They convert arguments and results, and leave every operation to `plinth`.
//!
//! The modules beside `c` and `java` hold what the two share.

mod arguments;
mod c;
mod codec;
mod codes;
mod evidence;
mod exclusive;
mod execution;
mod expr;
mod handles;
mod java;
mod reader;
mod status;
mod types;
mod writer;
