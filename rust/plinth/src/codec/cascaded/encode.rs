//! Writes one tile on the CPU. The kernels make the same choices, and write the same bytes.

use super::abi::{CASCADED_DELTA, CASCADED_RUNS, CascadedRules, CascadedTile};
use super::bits::{bits_of, low_bits, pack, packed_size, unpack};

/// Appends the smallest tile that the rules allow.
pub(super) fn encode_tile(plain: &[u8], rules: CascadedRules, out: &mut Vec<u8>) {
    let values: Vec<u64> = unpack(plain, plain.len() / usize::from(rules.width), 8 * rules.width).collect();
    let statistics = Statistics::new(&values, rules);
    let allowed = (0..=CASCADED_RUNS | CASCADED_DELTA).filter(|layers| rules.allowed_layers >> layers & 1 != 0);
    match allowed.map(|layers| statistics.with_layers(layers, rules)).min_by_key(|tile| tile.size) {
        Some(tile) if usize::from(tile.size) < plain.len() => write(tile, values, rules.width, out),
        _ => out.extend(plain),
    }
}

fn write(tile: CascadedTile, mut values: Vec<u64>, width: u8, out: &mut Vec<u8>) {
    let has_delta = tile.layers & CASCADED_DELTA != 0;
    out.extend([tile.layers, tile.entry_bits]);
    pack([tile.base].into_iter().chain(has_delta.then_some(values[0])), 8 * width, out);
    if tile.layers & CASCADED_RUNS != 0 {
        out.extend(tile.runs.to_le_bytes());
        out.push(tile.length_bits);
        let runs = values.chunk_by(u64::eq).take(usize::from(tile.runs) - 1);
        pack(runs.map(|run| run.len() as u64 - 1), tile.length_bits, out);
        values.dedup();
    }
    let above_base = |entry: u64| entry.wrapping_sub(tile.base);
    if has_delta {
        pack(values.windows(2).map(|pair| pair[1].wrapping_sub(pair[0])).map(above_base), tile.entry_bits, out);
    } else {
        pack(values.into_iter().map(above_base), tile.entry_bits, out);
    }
}

/// What the size of a tile depends on, whatever its layers.
struct Statistics {
    count: usize,
    runs: usize,
    length_bits: u8,
    values: Range,
    /// The differences that are not zero.
    jumps: Range,
}

impl Statistics {
    fn new(tile: &[u64], rules: CascadedRules) -> Self {
        let (mut values, mut jumps) = (Range::new(rules.width, rules.is_signed), Range::new(rules.width, true));
        let (mut runs, mut run_start, mut longest) = (1, 0, 1);
        values.add(tile[0]);
        for index in (1..tile.len()).filter(|&index| tile[index] != tile[index - 1]) {
            values.add(tile[index]);
            jumps.add(tile[index].wrapping_sub(tile[index - 1]));
            (runs, run_start, longest) = (runs + 1, index, longest.max(index - run_start));
        }
        Self { count: tile.len(), runs, length_bits: bits_of(longest as u64 - 1), values, jumps }
    }

    fn with_layers(&self, layers: u8, rules: CascadedRules) -> CascadedTile {
        let (has_runs, has_delta) = (layers & CASCADED_RUNS != 0, layers & CASCADED_DELTA != 0);
        let mut entries = if has_delta { self.jumps } else { self.values };
        if layers == CASCADED_DELTA && self.runs < self.count {
            entries.add(0);
        }
        let (base, entry_bits) = if rules.packs_bits { entries.least_and_bits() } else { (0, 8 * rules.width) };
        let (runs, length_bits) = if has_runs { (self.runs, self.length_bits) } else { (self.count, 0) };

        let head = 2 + usize::from(rules.width) * (1 + usize::from(has_delta));
        let lengths = if has_runs { 3 + packed_size(runs - 1, length_bits) } else { 0 };
        let size = head + lengths + packed_size(runs - usize::from(has_delta), entry_bits);
        CascadedTile { base, size: size as u16, runs: runs as u16, layers, entry_bits, length_bits }
    }
}

/// The least and greatest of some numbers, whose bits above the width mean nothing.
#[derive(Clone, Copy)]
struct Range {
    mask: u64,
    /// Flipping the sign bit gives signed numbers the order of unsigned ones.
    bias: u64,
    least: u64,
    greatest: u64,
}

impl Range {
    fn new(width: u8, is_signed: bool) -> Self {
        Self { mask: low_bits(8 * width), bias: u64::from(is_signed) << (8 * width - 1), least: u64::MAX, greatest: 0 }
    }

    fn add(&mut self, number: u64) {
        let key = (number ^ self.bias) & self.mask;
        (self.least, self.greatest) = (self.least.min(key), self.greatest.max(key));
    }

    /// The least, and the bits that hold how far the others lie above it. Both are 0 if there are no numbers.
    fn least_and_bits(self) -> (u64, u8) {
        self.greatest.checked_sub(self.least).map_or((0, 0), |span| (self.least ^ self.bias, bits_of(span)))
    }
}
