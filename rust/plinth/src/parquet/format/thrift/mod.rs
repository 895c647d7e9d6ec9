//! Thrift's compact protocol, in which Parquet stores its metadata.
//!
//! ```text
//! struct  := field* 0x00
//! field   := (id delta << 4 | type) [zigzag id, if the delta is 0] value        a boolean's value is its type
//! list    := (count << 4 | type) [varint count, if the count is 15] value*
//! map     := varint count [(key type << 4 | value type) (key value)*]
//! binary  := varint length, bytes
//! integer := zigzag varint
//! ```

mod read;
mod write;

pub(in crate::parquet) use self::read::Thrift;
pub(in crate::parquet) use self::write::{Record, RelayedInt32, Serialised, Value, WideInt32};

const NOTHING: u8 = 0;
const TRUE: u8 = 1;
const FALSE: u8 = 2;
const BYTE: u8 = 3;
const I16: u8 = 4;
const I32: u8 = 5;
const I64: u8 = 6;
const DOUBLE: u8 = 7;
const BINARY: u8 = 8;
const LIST: u8 = 9;
const SET: u8 = 10;
const MAP: u8 = 11;
const STRUCT: u8 = 12;
const UUID: u8 = 13;
