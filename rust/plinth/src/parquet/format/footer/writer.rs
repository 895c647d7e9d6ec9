//! The known faults of writers, by the name and version that they sign a footer with.
//!
//! ```text
//! signature := name [" " [remark] "version " number ("." number)* anything]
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

    /// arrow-rs does so for decimals of varying length, also under DataFusion's name.
    pub fn misorders_variable_decimals(self) -> bool {
        self.is("parquet-rs") || self.is("datafusion")
    }

    /// hyparquet's writer has stated numbers that have nothing to do with the decimals, and gives no version.
    pub fn garbles_decimal_bounds(self) -> bool {
        self.is("hyparquet")
    }

    /// Polars made a chunk's bounds by comparing those of its pages as unsigned bytes, so even equal ones may be false.
    /// It gave no version then. The code came from Arrow2.
    pub fn merges_numbers_as_bytes(self) -> bool {
        self.is_before("Polars", [2, 0, 0]) || self.is("Arrow2")
    }

    /// Polars also compared the pages' unsigned integers as signed, and left out the pages that hold a NaN.
    pub fn mismerges_unsigned_and_floats(self) -> bool {
        self.is_before("Polars", [2, 2, 0]) || self.is("Arrow2")
    }

    pub fn undercounts_nulls(self) -> bool {
        self.is_arrow_before(6) || self.is_before("parquet-mr", [1, 10, 0])
    }

    /// Arrow's writer signed as parquet-cpp, with versions of its own, until it took Arrow's.
    fn is_arrow_before(self, major: u32) -> bool {
        self.is("parquet-cpp") || self.is_before("parquet-cpp-arrow", [major, 0, 0])
    }

    fn is(self, name: &str) -> bool {
        self.is_before(name, [u32::MAX; 3])
    }

    /// A writer that gives no version counts as the oldest.
    fn is_before(self, name: &str, fixed: [u32; 3]) -> bool {
        let signature = self.0.unwrap_or_default();
        let (signed, rest) = signature.split_once(' ').unwrap_or((signature, ""));
        let numbers = rest.split_once("version ").unwrap_or_default().1.split(|c: char| !c.is_ascii_digit());
        signed == name && numbers.map_while(|number| number.parse::<u32>().ok()).lt(fixed)
    }
}
