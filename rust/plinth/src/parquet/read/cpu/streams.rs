//! The streams in a decompressed page, read only as far as checks of it need. Each ends where it is malformed.
//!
//! ```text
//! page   := [repetition levels] [definition levels] values
//! runs   := (count << 1, value in whole bytes | groups << 1 | 1, groups of 8 packed values)*
//! deltas := block size, miniblocks in a block, count, first value, block*
//! block  := least delta, a bit width for each miniblock, the miniblocks that hold a value
//! ```

use parquet::basic::Encoding;
use parquet::column::page::Page;
use parquet::schema::types::ColumnDescriptor;

use crate::column::numbers;
use crate::parquet::format::encodings::{level_bits, take_length, take_varint};

/// The parts of a data page.
pub(super) struct Streams<'a> {
    repetitions: Levels<'a>,
    definitions: Levels<'a>,
    pub values: &'a [u8],
}

struct Levels<'a> {
    bytes: &'a [u8],
    width: u8,
    has_runs: bool,
}

impl<'a> Streams<'a> {
    pub fn of(page: &'a Page, leaf: &ColumnDescriptor) -> Option<Self> {
        let [repetition_width, definition_width] = [leaf.max_rep_level(), leaf.max_def_level()].map(level_bits);
        let mut values = &page.buffer()[..];
        let (repetitions, definitions) = match *page {
            Page::DataPage { num_values, rep_level_encoding, def_level_encoding, .. } => (
                take_levels(&mut values, num_values, repetition_width, rep_level_encoding)?,
                take_levels(&mut values, num_values, definition_width, def_level_encoding)?,
            ),
            Page::DataPageV2 { rep_levels_byte_len: repetition, def_levels_byte_len: definition, .. } => (
                Levels { bytes: values.split_off(..repetition as usize)?, width: repetition_width, has_runs: true },
                Levels { bytes: values.split_off(..definition as usize)?, width: definition_width, has_runs: true },
            ),
            Page::DictionaryPage { .. } => return None,
        };
        Some(Self { repetitions, definitions, values })
    }

    /// As for [`runs`], of a leaf that repeats. BIT_PACKED levels must be in the order of runs by now.
    pub fn repetitions(&self, most: u64, mut visit: impl FnMut(u32, u64)) -> u64 {
        let Levels { bytes, width, has_runs } = self.repetitions;
        match has_runs {
            true => runs(bytes, width, most, visit),
            false => unpack(bytes, width, most, |level| visit(level, 1)),
        }
    }

    /// Whether the page begins with the rest of an earlier row, of a leaf that repeats.
    pub fn continues_row(&self) -> bool {
        let mut continues = false;
        self.repetitions(1, |level, count| continues |= count > 0 && level > 0);
        continues
    }

    /// The bytes and the bit width of each part that is made of runs, where the values have this encoding.
    pub fn in_runs(&self, encoding: Encoding) -> impl Iterator<Item = (&'a [u8], u8)> {
        let mut rest = self.values;
        let values = match encoding {
            Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY => rest.split_off_first().map(|&width| (rest, width)),
            Encoding::RLE => take_length(&mut rest).and_then(|len| Some((rest.get(..len)?, 1))),
            _ => None,
        };
        let levels = [&self.repetitions, &self.definitions].into_iter().filter(|levels| levels.has_runs);
        levels.map(|levels| (levels.bytes, levels.width)).chain(values)
    }
}

/// Takes the levels of one kind off the front of a v1 page.
fn take_levels<'a>(page: &mut &'a [u8], count: u32, width: u8, encoding: Encoding) -> Option<Levels<'a>> {
    let len = match encoding {
        _ if width == 0 => 0,
        Encoding::RLE => take_length(page)?,
        _ => (count as usize * usize::from(width)).div_ceil(8),
    };
    Some(Levels { bytes: page.split_off(..len)?, width, has_runs: encoding == Encoding::RLE })
}

/// Shows `visit` each value and how often it repeats, for the first `most` values. Gives how many there were.
pub(super) fn runs(mut bytes: &[u8], width: u8, most: u64, mut visit: impl FnMut(u32, u64)) -> u64 {
    let mut seen = 0;
    while seen < most
        && let Some((header, body)) = take_run(&mut bytes, width)
    {
        let (count, left) = (header >> 1, most - seen);
        seen += match (header & 1, width) {
            (0, _) => repeat(numbers::unsigned(body) as u32, count.min(left), &mut visit),
            (_, 0) => repeat(0, count.saturating_mul(8).min(left), &mut visit),
            _ => unpack(body, width, count.saturating_mul(8).min(left), |value| visit(value, 1)),
        };
    }
    seen
}

/// Takes a run off the front of a stream, and gives its header and what follows that. Groups may be cut short.
pub(super) fn take_run<'a>(bytes: &mut &'a [u8], width: u8) -> Option<(u64, &'a [u8])> {
    let header = take_varint(bytes)?;
    let len = match header & 1 {
        0 => width.div_ceil(8).into(),
        _ => bytes.len().min((header >> 1).saturating_mul(width.into()) as usize),
    };
    Some((header, bytes.split_off(..len)?))
}

fn repeat(value: u32, count: u64, visit: &mut impl FnMut(u32, u64)) -> u64 {
    visit(value, count);
    count
}

/// Shows `visit` the first `most` packed values, of up to 32 bits. Gives how many there were.
fn unpack(bytes: &[u8], width: u8, most: u64, mut visit: impl FnMut(u32)) -> u64 {
    let width = u32::from(width);
    let (mut bytes, mut window, mut bits) = (bytes.iter(), 0_u64, 0);
    for seen in 0..most {
        while bits < width {
            let Some(&byte) = bytes.next() else { return seen };
            (window, bits) = (window | u64::from(byte) << bits, bits + 8);
        }
        visit((window & ((1 << width) - 1)) as u32);
        (window, bits) = (window >> width, bits - width);
    }
    most
}

/// A DELTA_BINARY_PACKED stream of lengths.
pub(super) struct Deltas<'a> {
    miniblock_size: u64,
    miniblocks: u64,
    pub count: u64,
    first: u32,
    blocks: &'a [u8],
}

impl<'a> Deltas<'a> {
    pub fn new(mut bytes: &'a [u8]) -> Option<Self> {
        let [block_size, miniblocks, count, first] = [(); 4].map(|()| take_varint(&mut bytes));
        let (miniblocks, first) = (miniblocks?, unzigzag(first?));
        let miniblock_size = block_size?.checked_div(miniblocks).unwrap_or(0);
        Some(Self { miniblock_size, miniblocks, count: count?, first, blocks: bytes })
    }

    /// Shows `visit` each value.
    pub fn read(&self, mut visit: impl FnMut(u32)) {
        let mut value = self.first;
        visit(value);
        self.miniblocks(|least, packed, width, count| {
            unpack(packed, width.min(32), count, |delta| {
                value = value.wrapping_add(least).wrapping_add(delta);
                visit(value);
            });
        });
    }

    /// The bytes after the stream.
    pub fn end(&self) -> Option<&'a [u8]> {
        self.miniblocks(|_, _, _, _| {})
    }

    /// Shows `visit` the least delta, bytes, bit width and count of each miniblock, and gives what follows the last.
    fn miniblocks(&self, mut visit: impl FnMut(u32, &[u8], u8, u64)) -> Option<&'a [u8]> {
        let (mut rest, mut left) = (self.blocks, self.count.saturating_sub(1));
        while left > 0 {
            let least = unzigzag(take_varint(&mut rest)?);
            for &width in rest.split_off(..self.miniblocks as usize)? {
                if left > 0 {
                    visit(least, rest, width, self.miniblock_size.min(left));
                    rest.split_off(..self.miniblock_size.checked_mul(width.into())? as usize / 8)?;
                    left = left.saturating_sub(self.miniblock_size);
                }
            }
        }
        Some(rest)
    }
}

fn unzigzag(value: u64) -> u32 {
    (value >> 1 ^ (value & 1).wrapping_neg()) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_end_at_the_count_or_with_their_bytes() {
        let (bytes, mut seen) = ([5 << 1, 3, 2 << 1 | 1, 0b11_10_01_00], Vec::new());
        assert_eq!(runs(&bytes, 2, 99, |value, count| seen.push((value, count))), 9);
        assert_eq!(seen, [(3, 5), (0, 1), (1, 1), (2, 1), (3, 1)]);
        assert_eq!(runs(&bytes, 2, 6, |_, _| {}), 6);
    }

    #[test]
    fn deltas_add_up_and_give_what_follows() {
        let (bytes, mut seen) = ([0x80, 1, 4, 4, 7 << 1, 1, 1, 9, 9, 9, 0b101, 0, 0, 0, 42], Vec::new());
        let deltas = Deltas::new(&bytes).unwrap();
        deltas.read(|value| seen.push(value));
        assert_eq!((seen, deltas.end()), (vec![7, 7, 6, 6], Some(&[42][..])));
    }
}
