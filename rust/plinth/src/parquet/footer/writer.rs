//! The known faults of writers, by the name and version that they sign a footer with.
//!
//! ```text
//! signature := name [" version " number ("." number)* anything]
//! ```

/// A footer's `created_by`.
#[derive(Clone, Copy)]
pub(super) struct Writer<'a>(pub Option<&'a str>);

impl Writer<'_> {
    /// The most that a chunk's stated size may fall short by: parquet-mr left out the header of the dictionary page.
    pub fn padding(self) -> u64 {
        const LONGEST_HEADER: u64 = 100;
        if self.is_before("parquet-mr", [1, 2, 9]) { LONGEST_HEADER } else { 0 }
    }

    /// parquet-mr kept bounds of byte strings in buffers that it went on to reuse, and at times did not sign.
    pub fn garbles_byte_bounds(self) -> bool {
        self.0.is_none_or(str::is_empty) || self.is_before("parquet-mr", [1, 8, 0])
    }

    /// Whether it compared all integers and bytes as signed, whatever order it declares.
    pub fn knows_only_signed_order(self) -> bool {
        self.is_before("parquet-mr", [1, 10, 0]) || self.is_before("parquet-cpp", [1, 3, 0])
    }

    /// Whether it compared the decimals that are stored as bytes by those bytes, and not as numbers.
    pub fn misorders_byte_decimals(self) -> bool {
        self.is_arrow_before(4)
    }

    pub fn undercounts_nulls(self) -> bool {
        self.is_arrow_before(6) || self.is_before("parquet-mr", [1, 10, 0])
    }

    /// Arrow's writer signed as parquet-cpp, with versions of its own, until it took Arrow's.
    fn is_arrow_before(self, major: u32) -> bool {
        self.is_before("parquet-cpp", [u32::MAX; 3]) || self.is_before("parquet-cpp-arrow", [major, 0, 0])
    }

    /// A writer that gives no version counts as the oldest.
    fn is_before(self, name: &str, fixed: [u32; 3]) -> bool {
        let signature = self.0.unwrap_or_default();
        let (signed, rest) = signature.split_once(' ').unwrap_or((signature, ""));
        let numbers = rest.strip_prefix("version ").unwrap_or_default().split(|c: char| !c.is_ascii_digit());
        signed == name && numbers.map_while(|number| number.parse::<u32>().ok()).lt(fixed)
    }
}
