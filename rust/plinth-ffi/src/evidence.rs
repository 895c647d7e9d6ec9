//! The kinds of evidence that a scan ignores, which both C and Java give as a set of bits.

use plinth::{Evidence, Result, ScanBuilder};

use crate::status::invalid;

/// The kinds of metadata by which a scan skips rows, to combine with `|`.
#[repr(u32)]
pub enum PlinthEvidence {
    /// The footer's bounds and counts for each row group.
    Statistics = 1,
    /// The Bloom filters of row groups.
    BloomFilters = 2,
    /// The dictionaries of row groups.
    Dictionaries = 4,
    /// The bounds and counts of each page, and the offset index that says where the pages are.
    PageIndex = 8,
}

const KINDS: [(u32, Evidence); 4] = [
    (PlinthEvidence::Statistics as u32, Evidence::Statistics),
    (PlinthEvidence::BloomFilters as u32, Evidence::BloomFilters),
    (PlinthEvidence::Dictionaries as u32, Evidence::Dictionaries),
    (PlinthEvidence::PageIndex as u32, Evidence::PageIndex),
];

pub fn ignoring(scan: ScanBuilder, bits: u32) -> Result<ScanBuilder> {
    if bits >> KINDS.len() != 0 {
        return Err(invalid(format_args!("{bits} is not a set of kinds of evidence")));
    }
    Ok(KINDS.into_iter().filter(|(bit, _)| bits & bit != 0).fold(scan, |scan, (_, kind)| scan.ignore(kind)))
}
