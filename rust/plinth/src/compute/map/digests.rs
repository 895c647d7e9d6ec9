//! Digests and other bytes in hexadecimal, on the CPU.

use md5::{Digest, Md5};
use sha1::Sha1;
use sha2::Sha256;

use super::abi::DigestOp;
use super::cpu::{Out, Row, Value};

pub(super) fn compute(op: DigestOp, row: Row<'_>, out: &mut Out) -> Value {
    let text = match op {
        DigestOp::Hex => hex::encode_upper(row.bytes(0)),
        DigestOp::HexOfNumber => format!("{:X}", row.integer(0)),
        DigestOp::Md5 => hex::encode(Md5::digest(row.bytes(0))),
        DigestOp::Sha1 => hex::encode(Sha1::digest(row.bytes(0))),
        DigestOp::Sha256 => hex::encode(Sha256::digest(row.bytes(0))),
    };
    out.add(text.as_bytes())
}
