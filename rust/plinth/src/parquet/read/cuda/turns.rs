//! Bounding the scratch of the waves that are decoded at once.
//!
//! A large wave fills the card alone, so starting later ones beside it would only add their scratch to its own. An
//! upload spreads the waves out by itself, and holding them back further would leave the card idle between them.

use std::sync::Once;

/// A wave waits while the unfinished waves before it may have more scratch than this.
const MOST_EARLIER_SCRATCH: u64 = 1 << 30;

/// The scratch of each of a batch's waves, and whether that wave has ended.
pub(super) struct Turns(Vec<(u64, Once)>);

/// One wave's place among them. Dropping it ends the wave, so one that fails holds up no other.
pub(super) struct Turn<'a> {
    earlier: &'a [(u64, Once)],
    ended: &'a Once,
}

impl Turns {
    pub fn new(scratch_bytes: impl Iterator<Item = u64>) -> Self {
        Self(scratch_bytes.map(|bytes| (bytes, Once::new())).collect())
    }

    /// Every earlier wave's turn must be taken too, on other threads.
    pub fn of(&self, wave: usize) -> Turn<'_> {
        Turn { earlier: &self.0[..wave], ended: &self.0[wave].1 }
    }
}

impl Turn<'_> {
    /// Waits until this wave may take its scratch.
    pub fn wait(&self) {
        self.obstacles().for_each(Once::wait);
    }

    /// The earlier waves that are left over once the latest unfinished ones have used up the bound.
    fn obstacles(&self) -> impl Iterator<Item = &Once> {
        let mut scratch = 0u64;
        let unfinished = self.earlier.iter().rev().filter(|(_, ended)| !ended.is_completed());
        unfinished.filter_map(move |(bytes, ended)| {
            scratch = scratch.saturating_add(*bytes);
            (scratch > MOST_EARLIER_SCRATCH).then_some(ended)
        })
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.ended.call_once(|| ());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wave_waits_only_for_the_earlier_scratch_that_passes_the_bound() {
        let turns = Turns::new([2, 9, 3, 2, 1].map(|quarters| quarters * MOST_EARLIER_SCRATCH / 4).into_iter());
        let mut waves: Vec<_> = (0..5).map(|wave| turns.of(wave)).collect();
        let obstacles = |waves: &[Turn<'_>]| waves.iter().map(|turn| turn.obstacles().count()).collect::<Vec<_>>();
        assert_eq!(obstacles(&waves), [0, 0, 2, 2, 3]);

        drop(waves.remove(1));
        assert_eq!(obstacles(&waves), [0, 0, 1, 2]);
        std::thread::scope(|threads| {
            let last = waves.pop().unwrap();
            threads.spawn(move || last.wait());
            waves.drain(..2);
        });
    }
}
