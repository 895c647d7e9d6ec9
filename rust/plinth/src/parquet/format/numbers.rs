//! The format's numbers for types of page and for encodings.

pub(in crate::parquet) const DATA_PAGE: i64 = 0;
pub(in crate::parquet) const DICTIONARY_PAGE: i64 = 2;
pub(in crate::parquet) const DATA_PAGE_V2: i64 = 3;

pub(in crate::parquet) const PLAIN: i64 = 0;
pub(in crate::parquet) const PLAIN_DICTIONARY: i64 = 2;
pub(in crate::parquet) const RLE: i64 = 3;
pub(in crate::parquet) const BIT_PACKED: i64 = 4;
pub(in crate::parquet) const RLE_DICTIONARY: i64 = 8;
