//! Keys on a GPU as one long string of bits that sorts as they do, in which only the bits that vary are kept.

use super::abi::{FIRST_WORD, KeyField, LENGTH, MEASURE_THREADS, MeasureArgs, NO_PART, PRESENCE, PartRange};
use super::{Key, table_of};
use crate::column::Storage;
use crate::device::kernels;
use crate::{Column, Result, Stream};

kernels! {
    MEASURE = "compute/keys/measure" {
        MEASURE_PARTS: MeasureArgs = "measure_key_parts", MEASURE_THREADS;
    }
}

/// A block with fewer rows than this costs more to commit than it saves.
const ROWS_PER_BLOCK: u64 = 8192;

/// The bits of some rows' keys, and a cursor that moves through them from the most significant.
#[derive(Clone)]
pub(crate) struct Fields {
    /// Each field with its bits. Those of the later words of a string, which are not measured, follow on as one.
    all: Vec<(KeyField, u64)>,
    next: usize,
    taken_bits: u64,
}

impl Fields {
    /// Waits for the range of some flat keys in the selected rows.
    pub fn measure(stream: &Stream, keys: &[Key], selection: Option<&Column>) -> Result<Self> {
        let parts = Vec::from_iter((0..).zip(keys).flat_map(|(place, key)| parts_of(place, key)));
        let may_vary = |part: &KeyField| part.part != PRESENCE || keys[part.key as usize].column.validity().is_some();
        let varying = Vec::from_iter(parts.iter().copied().filter(may_vary));
        let (mut ranges, mut all) = (ranges_of(stream, keys, &varying, selection)?.into_iter(), Vec::new());
        for part in parts {
            let Some(range) = may_vary(&part).then(|| ranges.next()).flatten() else {
                all.push((part, 0));
                continue;
            };
            let longest = if keys[part.key as usize].is_descending { range.inverted_least } else { range.greatest };
            if part.part == LENGTH && longest > 8 {
                all.push((KeyField { part: FIRST_WORD + 1, bits: u64::BITS, ..part }, 8 * (longest - 8)));
            }
            let field = narrowed(part, range);
            all.push((field, field.bits.into()));
        }
        Ok(Self { all, next: 0, taken_bits: 0 })
    }

    /// The bits after the cursor.
    pub fn bits_left(&self) -> u64 {
        self.all[self.next..].iter().map(|(_, bits)| bits).sum::<u64>() - self.taken_bits
    }

    /// The fields that hold the whole of a key, if they fit a word. Those of no bits say what their parts must be.
    pub fn as_one_word(&self) -> Option<Vec<KeyField>> {
        let is_measured = self.all.iter().all(|(field, bits)| u64::from(field.bits) == *bits);
        (is_measured && self.bits_left() <= u64::BITS.into()).then(|| self.all.iter().map(|it| it.0).collect())
    }

    /// Moves past the next `wanted` bits, or as many as there are, and gives their fields.
    pub fn take(&mut self, mut wanted: u32) -> Vec<KeyField> {
        let mut taken = Vec::new();
        while let Some(&(field, all_bits)) = self.all.get(self.next) {
            let (word, in_word) = ((self.taken_bits / 64) as u32, (self.taken_bits % 64) as u32);
            let bits = (all_bits - self.taken_bits).min(wanted.min(field.bits - in_word).into()) as u32;
            if self.taken_bits == all_bits {
                (self.next, self.taken_bits) = (self.next + 1, 0);
            } else if bits == 0 {
                break;
            } else {
                let shift = field.shift + field.bits - in_word - bits;
                taken.push(KeyField { part: field.part + word, shift, bits, ..field });
                (self.taken_bits, wanted) = (self.taken_bits + u64::from(bits), wanted - bits);
            }
        }
        taken
    }

    /// The number of the part that the cursor is in.
    pub fn next_part(&self) -> u64 {
        self.all.get(self.next).map_or(NO_PART, |(field, _)| number_of(field) + self.taken_bits / 64)
    }

    /// Moves on to the start of a part, unless that is behind.
    pub fn skip_to(&mut self, part: u64) {
        while self.next_part() < part {
            let (field, all_bits) = self.all[self.next];
            match (part - number_of(&field)).checked_mul(64).filter(|bits| *bits < all_bits) {
                Some(bits) => self.taken_bits = bits,
                None => (self.next, self.taken_bits) = (self.next + 1, 0),
            }
        }
    }
}

fn number_of(field: &KeyField) -> u64 {
    u64::from(field.key) << 32 | u64::from(field.part)
}

/// A key's parts, as fields of no bits. For a key with no validity, the presence's `least` is already its one value.
fn parts_of(place: u32, key: &Key) -> impl Iterator<Item = KeyField> {
    let storage = Storage::of(key.column.data_type());
    let words = match storage {
        Storage::Opaque | Storage::Null => 0,
        Storage::I128 => 2,
        Storage::I256 => 4,
        _ => 1,
    };
    let presence = (storage != Storage::Null) == key.has_nulls_first;
    let parts = (PRESENCE..FIRST_WORD + words).chain((storage == Storage::Strings).then_some(LENGTH));
    parts.map(move |part| KeyField {
        least: (part == PRESENCE && presence).into(),
        key: place,
        part,
        shift: 0,
        bits: 0,
    })
}

fn ranges_of(stream: &Stream, keys: &[Key], parts: &[KeyField], selection: Option<&Column>) -> Result<Vec<PartRange>> {
    let found = stream.submit(|work| {
        let (count, (found, ranges)) = (parts.len() as u64, work.zeroed(parts.len() as u64)?);
        let (most_blocks, rows) = (work.resident_blocks(&MEASURE_PARTS)?, keys[0].column.len());
        let (keys, fields, selection) = (table_of(work, keys)?, work.table(parts)?, work.optional_column(selection)?);
        let blocks = count * rows.div_ceil(ROWS_PER_BLOCK).min(most_blocks);
        work.launch(&MEASURE_PARTS, blocks, MeasureArgs { keys, fields, selection, ranges }).map(|()| found)
    })?;
    stream.download_table(&found)
}

fn narrowed(part: KeyField, range: PartRange) -> KeyField {
    let (least, shift) = (!range.inverted_least, (range.ones & range.zeros).trailing_zeros() % u64::BITS);
    let bits = u64::BITS - (range.greatest.saturating_sub(least) >> shift).leading_zeros();
    KeyField { least, shift, bits, ..part }
}
