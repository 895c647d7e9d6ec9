//! What a reader has done.

/// Counts of a [`BatchReader`](super::BatchReader)'s work so far.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
#[non_exhaustive]
pub struct ReadMetrics {
    /// The rows in the batches given.
    pub rows: u64,
    /// The bytes taken from the files, apart from their footers. Bytes that were taken twice count twice.
    pub bytes_read: u64,
    /// The most device memory that one call has used, with the batch that it gave.
    pub peak_bytes: u64,
    /// The row groups that the footer's statistics ruled out. Pruning is all done by the first call.
    pub row_groups_skipped_by_statistics: u64,
    /// The row groups that statistics left and Bloom filters ruled out.
    pub row_groups_skipped_by_bloom_filter: u64,
    /// The row groups that those left and dictionaries ruled out.
    pub row_groups_skipped_by_dictionary: u64,
    /// The rows of the remaining row groups that the statistics of pages ruled out.
    pub rows_skipped_by_page_index: u64,
    /// The rows that were read, and failed the filter or were deleted.
    pub rows_filtered_out: u64,
    /// The rows filtered out for which only the filter's own columns were decoded.
    pub rows_skipped_in_second_step: u64,
}

impl ReadMetrics {
    pub(super) fn note_peak(&mut self, bytes: u64) {
        self.peak_bytes = self.peak_bytes.max(bytes);
    }
}
