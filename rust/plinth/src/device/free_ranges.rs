//! The free parts of some memory or of a file.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Ranges that do not overlap. Each operation takes logarithmic time.
#[derive(Default)]
pub(crate) struct FreeRanges {
    /// Each one's end, by its start.
    ends: BTreeMap<u64, u64>,
    /// Each one's length and start.
    by_len: BTreeSet<(u64, u64)>,
}

impl FreeRanges {
    /// Takes `len` from the start of the shortest range that has so much.
    pub fn take(&mut self, len: u64) -> Option<Range<u64>> {
        let &(found, start) = self.by_len.range((len, 0)..).next()?;
        self.remove(&(start..start + found));
        self.add(start + len..start + found);
        Some(start..start + len)
    }

    /// Frees a range, and joins it to those of its neighbours that are `within` the same bounds. Gives the whole.
    pub fn insert(&mut self, mut range: Range<u64>, within: &Range<u64>) -> Range<u64> {
        let before = self.ends.range(within.start..range.start).next_back().map(|(start, end)| *start..*end);
        if let Some(before) = before.filter(|before| before.end == range.start) {
            self.remove(&before);
            range.start = before.start;
        }
        if let Some(&end) = self.ends.get(&range.end).filter(|_| range.end < within.end) {
            self.remove(&(range.end..end));
            range.end = end;
        }
        self.add(range.clone());
        range
    }

    /// Takes out a range, if exactly that one is free.
    pub fn remove(&mut self, range: &Range<u64>) -> bool {
        self.by_len.remove(&(range.end - range.start, range.start)) && self.ends.remove(&range.start).is_some()
    }

    fn add(&mut self, range: Range<u64>) {
        if !range.is_empty() {
            self.ends.insert(range.start, range.end);
            self.by_len.insert((range.end - range.start, range.start));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_fit_is_taken_and_neighbours_join_only_within_their_bounds() {
        let (mut free, first, second) = (FreeRanges::default(), 0..100, 100..130);
        assert_eq!(free.insert(first.clone(), &first), first);
        assert_eq!(free.insert(second.clone(), &second), second);
        assert_eq!(free.take(101), None);
        assert_eq!([20, 20, 20].map(|len| free.take(len).unwrap()), [100..120, 0..20, 20..40]);
        assert_eq!(free.insert(0..20, &first), 0..20);
        assert_eq!(free.insert(100..120, &second), second);
        assert_eq!(free.insert(20..40, &first), first);
        assert!(!free.remove(&(0..50)) && free.remove(&first));
        assert_eq!(free.take(31), None);
    }
}
