//! Integers of seven bits a byte, lowest first, as Thrift and the headers of runs have them.

pub(in crate::parquet) fn append(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}
