//! Any bytes as a whole file: the footer, its statistics, page indexes and Bloom filters, and leaves that must agree.
//!
//! ```text
//! input := window  leaf to filter by  length of the pages (2 bytes)  pages  footer
//! ```
//!
//! The footer's length is added here, so it may grow or shrink.

use parquet::file::properties::EnabledStatistics;
use plinth::{Expr, Literal, ParquetFile, col, lit};

use crate::devices::Devices;
use crate::reading::{self, Window, accepted};
use crate::samples;

const SCHEMAS: [&str; 7] = [
    "optional int32 a (DATE) = 1; required binary b (STRING) = 2;",
    "optional fixed_len_byte_array(9) a (DECIMAL(20, 2)); optional boolean b;",
    "optional double a; required fixed_len_byte_array(2) b (FLOAT16);",
    "required int64 a (TIMESTAMP(NANOS, true)); optional int96 b; required int32 c (UINT_16);",
    "optional group m (MAP) { repeated group key_value { required binary key; optional float value; } }",
    "required int64 a; optional group s { optional int32 b (TIME(MILLIS, false)); repeated binary c; }",
    "optional group l (LIST) { repeated group list { optional group element { required int32 a; optional int64 b; } } }",
];

pub fn run(devices: &Devices, input: &[u8]) -> Option<()> {
    let (&[window, leaf, low, high], rest) = input.split_first_chunk()?;
    let footer_len = rest.len().checked_sub(u16::from_le_bytes([low, high]).into())? as u32;
    let file = reading::open([rest, &footer_len.to_le_bytes(), b"PAR1"].concat())?;
    let mut conditions = (0..file.leaves().len()).map(|leaf| equals_its_least(&file, leaf)).collect::<Vec<_>>();
    let scan = Window(window).scan(&file);
    let condition = conditions.get_mut(usize::from(leaf % 8)).and_then(Option::take);
    reading::compare(devices, condition.into_iter().fold(scan, |scan, condition| scan.filter(condition)));
    Some(())
}

/// A condition that the chunk's statistics cannot rule out, so that its indexes, filter and dictionary are asked too.
fn equals_its_least(file: &ParquetFile, index: usize) -> Option<Expr> {
    let (leaf, least) = (&file.leaves()[index], accepted(file.column_chunk(0, index))?.min);
    Some(col(&leaf.path[0]).eq(lit(accepted(Literal::new(leaf.data_type.clone(), least))?)))
}

pub fn seeds() -> Vec<Vec<u8>> {
    let seed = |variant: usize| {
        let options = samples::options(variant).set_statistics_enabled(EnabledStatistics::Page);
        let options = options.set_bloom_filter_enabled(true).set_bloom_filter_max_ndv(10);
        let file = samples::file(
            SCHEMAS[variant % SCHEMAS.len()],
            60,
            options.set_dictionary_enabled(!variant.is_multiple_of(3)),
        );
        let (bytes, tail) = file.split_last_chunk::<8>().unwrap();
        let pages = bytes.len() as u32 - u32::from_le_bytes(*tail.first_chunk().unwrap());
        let (window, leaf) = [(0, 0), (19, 7), (0, 1)][variant / SCHEMAS.len()];
        [&[window, leaf], &pages.to_le_bytes()[..2], bytes].concat()
    };
    (0..3 * SCHEMAS.len()).map(seed).collect()
}
