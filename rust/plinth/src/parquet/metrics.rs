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
}

impl ReadMetrics {
    pub(super) fn note_peak(&mut self, bytes: u64) {
        self.peak_bytes = self.peak_bytes.max(bytes);
    }
}
