//! Sets of rows.

use std::ops::Range;

/// Rows of one row group, as ascending ranges that are neither empty nor adjacent.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub(super) struct RowRanges(Vec<Range<u64>>);

impl RowRanges {
    pub fn ranges(&self) -> &[Range<u64>] {
        &self.0
    }

    /// How many rows there are.
    pub fn count(&self) -> u64 {
        self.0.iter().map(|range| range.end - range.start).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The row after the last.
    pub fn end(&self) -> u64 {
        self.0.last().map_or(0, |range| range.end)
    }

    /// The parts of the ranges that lie inside `window`.
    pub fn within(&self, window: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let first = self.0.partition_point(|range| range.end <= window.start);
        let clipped = self.0[first..].iter().map(move |range| range.start.max(window.start)..range.end.min(window.end));
        clipped.take_while(|range| !range.is_empty())
    }

    /// Some of these rows, chosen by their rank among them: the first has rank 0.
    pub fn select(&self, ranks: &Self) -> Self {
        let mut passed = 0;
        let chosen = self.0.iter().flat_map(|range| {
            let first_rank = passed;
            passed += range.end - range.start;
            let row = move |rank| range.start + (rank - first_rank);
            ranks.within(first_rank..passed).map(move |ranks| row(ranks.start)..row(ranks.end))
        });
        chosen.collect()
    }
}

impl From<Range<u64>> for RowRanges {
    fn from(range: Range<u64>) -> Self {
        [range].into_iter().collect()
    }
}

/// The ranges must come in the order of their starts. They may be empty, touch or overlap.
impl FromIterator<Range<u64>> for RowRanges {
    fn from_iter<Ranges: IntoIterator<Item = Range<u64>>>(ranges: Ranges) -> Self {
        let mut merged = Vec::<Range<u64>>::new();
        for range in ranges.into_iter().filter(|range| !range.is_empty()) {
            match merged.last_mut() {
                Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
                _ => merged.push(range),
            }
        }
        Self(merged)
    }
}

#[cfg(test)]
mod tests {
    use super::RowRanges;

    #[test]
    fn ranges_merge_and_are_selected_by_rank() {
        let rows: RowRanges = [2..4, 4..6, 5..5, 10..13, 11..12].into_iter().collect();
        assert_eq!((rows.ranges(), rows.count(), rows.end()), ([2..6, 10..13].as_slice(), 7, 13));
        assert_eq!(rows.within(3..11).collect::<Vec<_>>(), [3..6, 10..11]);
        assert_eq!(rows.within(6..10).count(), 0);
        assert_eq!(rows.select(&[0..1, 3..5, 6..99].into_iter().collect()).ranges(), [2..3, 5..6, 10..11, 12..13]);
    }
}
