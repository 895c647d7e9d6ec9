//! The key index on the host's cores, which fill one table as a GPU's threads do. Its slots are a power of two.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;
use twox_hash::XxHash64;

use super::{Inserted, KeyRows};
use crate::column::{Held, View, numbers};
use crate::compute::host::{LEAST_TASK, computed, words};
use crate::compute::rows::NO_ROW;
use crate::device::zeroed_vec;
use crate::{Buffer, Column, DataType, Result, Stream};

/// The table makes room for at least this many more rows at a time.
const LEAST_ROUND: usize = 1 << 18;

pub(super) fn insert(stream: &Stream, known: &[Column], table: Option<Buffer>, rows: KeyRows<'_>) -> Result<Inserted> {
    with_views(known, rows, |known, keys, is_selected| {
        let (mut table, known_count) = (Table::of(table.as_ref(), known)?, known[0].column.len() as u32);
        let key_of = |reference: u32| match reference.checked_sub(known_count) {
            None => Key(known, reference as usize),
            Some(row) => Key(keys, row as usize),
        };
        let (mut references, mut new_rows, mut first) = (zeroed_vec::<u32>(rows.len())?, Vec::<u32>::new(), 0);
        while first < references.len() {
            let count = known_count as usize + new_rows.len();
            let round = first..references.len().min(first + count.max(LEAST_ROUND));
            table.make_room(count + round.len())?;
            let own = |row: usize| known_count + row as u32;
            // Until the round is over an earlier row may take a key's slot, so each row notes only which that is.
            let slots = references[round.clone()].par_iter_mut().zip(round.clone()).with_min_len(LEAST_TASK);
            slots.for_each(|(slot, row)| {
                let key = is_selected(row).then_some(Key(keys, row));
                *slot = key.map_or(NO_ROW, |key| table.enter(key.hash(), own(row), |other| key_of(other) == key));
            });
            let selected = references[round.clone()].par_iter_mut().zip(round.clone()).with_min_len(LEAST_TASK);
            new_rows.par_extend(selected.filter(|(slot, _)| **slot != NO_ROW).filter_map(|(slot, row)| {
                *slot = reference_in(table.0[*slot as usize].load(Relaxed));
                (*slot == own(row)).then_some(row as u32)
            }));
            first = round.end;
        }
        let mut new_ids = zeroed_vec::<u32>(rows.len())?;
        new_rows.iter().zip(known_count..).for_each(|(&row, id)| new_ids[row as usize] = id);
        let id_of = |reference: u32| match reference.checked_sub(known_count) {
            Some(row) if reference != NO_ROW => new_ids[row as usize],
            _ => reference,
        };
        let numbered = |entry: u64| if entry == 0 { 0 } else { entry_of(hash_in(entry), id_of(reference_in(entry))) };
        Ok(Inserted {
            ids: computed(stream, rows.len(), |row| id_of(references[row]))?,
            new_rows: stream.buffer_from(bytemuck::cast_slice(&new_rows))?,
            table: table.to_buffer(stream, numbered)?,
        })
    })
}

pub(super) fn probe(stream: &Stream, known: &[Column], table: Option<&Buffer>, rows: KeyRows<'_>) -> Result<Buffer> {
    with_views(known, rows, |known, keys, is_selected| {
        let table = match table {
            Some(table) => table.clone(),
            None => Table::of(None, known)?.to_buffer(stream, |entry| entry)?,
        };
        let bytes = table.cpu_bytes()?;
        let table = words::<u64>(&bytes);
        let find = |key: Key<'_, '_>| {
            let hash = key.hash();
            let entries = slots_from(hash, table.len()).map(|slot| table[slot]).take_while(|&entry| entry != 0);
            entries.filter(|&it| hash_in(it) == hash).map(reference_in).find(|&id| Key(known, id as usize) == key)
        };
        computed(stream, rows.len(), |row| is_selected(row).then(|| find(Key(keys, row))).flatten().unwrap_or(NO_ROW))
    })
}

pub(super) fn normalize(_: &Stream, floats: &Buffer, width: u64) -> Result<()> {
    for stored in floats.cpu_bytes_mut()?.chunks_mut(width as usize) {
        let bits = numbers::float_bits(normalized(numbers::float(stored)), stored.len());
        stored.copy_from_slice(&bits.to_le_bytes()[..width as usize]);
    }
    Ok(())
}

/// Adding 0.0 makes -0.0 into 0.0.
fn normalized(float: f64) -> f64 {
    if float.is_nan() { f64::NAN } else { float + 0.0 }
}

/// Gives `work` the known keys, the rows' keys, and a test of whether a row is selected.
fn with_views<T>(
    known: &[Column],
    rows: KeyRows<'_>,
    work: impl FnOnce(&[View<'_>], &[View<'_>], &(dyn Fn(usize) -> bool + Sync)) -> Result<T>,
) -> Result<T> {
    let held = known.iter().chain(rows.keys).chain(rows.selection).map(Column::hold).collect::<Result<Vec<_>>>()?;
    let views = Vec::from_iter(held.iter().map(Held::view));
    let (known, (keys, selection)) = (&views[..known.len()], views[known.len()..].split_at(rows.keys.len()));
    work(known, keys, &|row| selection.iter().all(|selection| selection.is_true(row)))
}

/// A row of some columns.
#[derive(Clone, Copy)]
struct Key<'a, 'b>(&'a [View<'b>], usize);

#[derive(PartialEq)]
enum Value<'a> {
    Null,
    Word(u64),
    Bytes(&'a [u8]),
}

impl Key<'_, '_> {
    fn values(&self) -> impl Iterator<Item = Value<'_>> {
        self.0.iter().map(|view| match view.column.data_type() {
            _ if !view.is_valid(self.1) => Value::Null,
            DataType::Boolean => Value::Word(view.boolean(self.1).into()),
            float if float.is_float() => Value::Word(normalized(view.float(self.1)).to_bits()),
            _ => Value::Bytes(view.bytes(self.1)),
        })
    }

    fn hash(&self) -> u32 {
        let mix = |hash: u64, value| match value {
            Value::Null => XxHash64::oneshot(!hash, &[]),
            Value::Word(word) => XxHash64::oneshot(hash, &word.to_le_bytes()),
            Value::Bytes(bytes) => XxHash64::oneshot(hash, bytes),
        };
        self.values().fold(0, mix) as u32
    }
}

impl<'a, 'b> PartialEq<Key<'a, 'b>> for Key<'_, '_> {
    fn eq(&self, other: &Key<'a, 'b>) -> bool {
        self.values().eq(other.values())
    }
}

/// A hash table with linear probing. A slot is 0, or a key's hash above its reference plus 1. Some are always empty.
struct Table(Vec<AtomicU64>);

impl Table {
    fn of(stored: Option<&Buffer>, known: &[View<'_>]) -> Result<Self> {
        if let Some(stored) = stored {
            return Ok(Self(stored.cpu_values()?.into_iter().map(AtomicU64::new).collect()));
        }
        let (count, mut table) = (known[0].column.len() as usize, Self(Vec::new()));
        table.make_room(count)?;
        let ids = (0..count).into_par_iter().with_min_len(LEAST_TASK);
        ids.for_each(|id| _ = table.enter(Key(known, id).hash(), id as u32, |_| false));
        Ok(table)
    }

    /// A buffer with what `change` makes of each slot.
    fn to_buffer(&self, stream: &Stream, change: impl Fn(u64) -> u64 + Sync) -> Result<Buffer> {
        computed(stream, self.0.len() as u64, |slot| change(self.0[slot].load(Relaxed)))
    }

    fn make_room(&mut self, keys: usize) -> Result<()> {
        let slots = (keys + keys / 2 + 1).next_power_of_two();
        if slots > self.0.len() {
            let larger = Self(zeroed_vec::<u64>(slots as u64)?.into_iter().map(AtomicU64::new).collect());
            let entries = self.0.par_iter().with_min_len(LEAST_TASK).map(|it| it.load(Relaxed)).filter(|&it| it != 0);
            entries.for_each(|entry| _ = larger.enter(hash_in(entry), reference_in(entry), |_| false));
            *self = larger;
        }
        Ok(())
    }

    /// Gives the slot of a key, which ends up with the least reference that `matches`.
    fn enter(&self, hash: u32, reference: u32, matches: impl Fn(u32) -> bool) -> u32 {
        let own = entry_of(hash, reference);
        let is_its = |&slot: &usize| {
            let Err(entry) = self.0[slot].fetch_update(Relaxed, Relaxed, |entry| (entry == 0).then_some(own)) else {
                return true;
            };
            let is_equal = hash_in(entry) == hash && matches(reference_in(entry));
            if is_equal && own < entry {
                self.0[slot].fetch_min(own, Relaxed);
            }
            is_equal
        };
        slots_from(hash, self.0.len()).find(is_its).expect("some slots are empty") as u32
    }
}

fn slots_from(hash: u32, slots: usize) -> impl Iterator<Item = usize> {
    (hash as usize..).map(move |slot| slot & (slots - 1))
}

fn entry_of(hash: u32, reference: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(reference + 1)
}

fn hash_in(entry: u64) -> u32 {
    (entry >> 32) as u32
}

fn reference_in(entry: u64) -> u32 {
    entry as u32 - 1
}
