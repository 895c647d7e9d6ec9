//! What a footer says of the values in a column chunk.

use super::Footer;
use super::bounds::{Fields, Ordered};
use super::details::StoredStatistics;
use super::writer::Writer;
use crate::error::error;
use crate::expr::Extent;
use crate::{DataType, ParquetFile, Result, Scalar};

/// One leaf column of one row group. Statistics that are missing, or that cannot be trusted, are left out.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ColumnChunk {
    /// The format's name for its compression, such as `SNAPPY` or `UNCOMPRESSED`. Cascaded is marked as `LZO`.
    pub codec: &'static str,
    /// How many values it has. Nulls and empty lists count.
    pub values: u64,
    /// The bytes that its pages take in the file.
    pub compressed_bytes: u64,
    /// The bytes that its pages take once they are decompressed, and still encoded.
    pub uncompressed_bytes: u64,
    /// How many of its values are null. Under a list or struct, null and empty ancestors usually count too.
    pub null_count: Option<u64>,
    /// How many of its values are NaN. Few writers say.
    pub nan_count: Option<u64>,
    /// No value is less than this. It has the leaf's type, as a reduction gives it, and is null if it is not known.
    pub min: Scalar,
    /// No value but NaN is greater than this. It is known whenever `min` is.
    pub max: Scalar,
    /// Whether some value is known to equal `min`. Writers may shorten a string, and a zero may have either sign.
    pub is_min_exact: bool,
    /// Whether some value is known to equal `max`.
    pub is_max_exact: bool,
}

impl ParquetFile {
    /// The sizes and statistics of one of its [leaves](Self::leaves) in a row group. This does no I/O.
    pub fn column_chunk(&self, row_group: usize, leaf: usize) -> Result<ColumnChunk> {
        let footer = self.footer();
        let (groups, leaves) = (footer.row_groups.len(), footer.leaf_elements.len());
        let chunk = if row_group >= groups {
            Err(error!(InvalidArgument, "there is no row group {row_group} among {groups}"))
        } else if leaf >= leaves {
            Err(error!(InvalidArgument, "there is no leaf {leaf} among {leaves}"))
        } else {
            footer.column_chunk(row_group, leaf)
        };
        chunk.map_err(|error| error.at(self.name()))
    }
}

impl StoredStatistics<'_> {
    /// The bounds in the current fields, or else in the deprecated ones. Numbers that are in both must be the same.
    fn bounds(&self, ordered: &Ordered<'_>) -> Option<(Scalar, Scalar)> {
        let old = self.deprecated_min.zip(self.deprecated_max);
        let old = old.and_then(|(min, max)| ordered.bounds(min, max, Fields::Deprecated));
        let Some((min, max)) = self.min.zip(self.max) else { return old };
        let agrees = |bounds: &_| ordered.is_bytes() || old.is_none_or(|old| old == *bounds);
        ordered.bounds(min, max, Fields::Current).filter(agrees)
    }
}

impl Footer {
    pub(super) fn column_chunk(&self, row_group: usize, leaf: usize) -> Result<ColumnChunk> {
        let (stored, ordered) = (&self.stored.groups[row_group].chunks[leaf], self.ordered(leaf)?);
        let (statistics, values) = (self.details(row_group, leaf)?.statistics, stored.values.unwrap_or(0));
        let bounds = statistics.bounds(&ordered);
        let states_a_bound =
            [statistics.min, statistics.max, statistics.deprecated_min, statistics.deprecated_max] != [None; 4];
        let may_be_cut = matches!(bounds, Some((Scalar::Bytes(_), _)));
        let is_exact = |flag: Option<bool>| bounds.is_some() && flag.unwrap_or(!may_be_cut);
        // Bounds show that there is a value, whatever the count says.
        let is_plausible = |&nulls: &u64| nulls < values || nulls == values && !states_a_bound;
        // A bound that was left out may be a NaN.
        let agrees_on_nans = |&nans: &u64| nans > 0 || bounds.is_some() || !states_a_bound;
        let counts_nulls = !Writer(self.stored.writer.as_deref()).undercounts_nulls();
        Ok(ColumnChunk {
            codec: stored.codec_name(),
            values,
            compressed_bytes: stored.compressed_bytes.unwrap_or(0),
            uncompressed_bytes: stored.uncompressed_bytes.unwrap_or(0),
            null_count: match self.leaf(leaf).max_def_level() {
                0 if ordered.data_type != DataType::Null => Some(0),
                _ => statistics.nulls.filter(|_| counts_nulls).filter(is_plausible),
            },
            nan_count: statistics.nans.filter(|&nans| ordered.is_float() && nans <= values).filter(agrees_on_nans),
            is_min_exact: is_exact(statistics.is_min_exact),
            is_max_exact: is_exact(statistics.is_max_exact),
            min: bounds.as_ref().map_or(Scalar::Null, |(min, _)| min.clone()),
            max: bounds.map_or(Scalar::Null, |(_, max)| max),
        })
    }

    /// A chunk's statistics in the form that conditions are judged by. The leaf must be in no list.
    pub fn extent(&self, row_group: usize, leaf: usize) -> Result<Extent> {
        let ColumnChunk { null_count, nan_count, min, max, .. } = self.column_chunk(row_group, leaf)?;
        Ok(match self.ordered(leaf)?.data_type {
            DataType::Null => Extent::NULLS,
            data_type => Extent {
                data_type,
                has_nulls: null_count != Some(0),
                has_values: min != Scalar::Null || null_count != Some(self.row_groups[row_group].rows),
                has_nans: nan_count != Some(0),
                bounds: (min != Scalar::Null).then_some((min, max)),
            },
        })
    }
}
