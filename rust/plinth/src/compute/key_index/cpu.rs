//! The key index on the host, a row at a time. A slot of its table is 0, or a key's hash above its id plus 1.

use std::hash::{BuildHasher, BuildHasherDefault, Hash, Hasher};

use rayon::prelude::*;
use twox_hash::XxHash64;

use super::{Inserted, KeyRows, NO_KEY};
use crate::column::{Held, View, numbers};
use crate::device::zeroed_vec;
use crate::{Buffer, Column, DataType, Result, Stream};

const LEAST_SLOTS: u64 = 16;

pub(super) fn insert(stream: &Stream, known: &[Column], table: Option<Buffer>, rows: KeyRows<'_>) -> Result<Inserted> {
    with_views(known, rows, |known, keys, is_selected| {
        let (mut table, known_count) = (Table::of(table.as_ref(), known)?, known[0].column.len() as usize);
        let (mut ids, mut new_rows) = (zeroed_vec::<u32>(rows.len())?, Vec::<u32>::new());
        for (row, id) in ids.iter_mut().enumerate() {
            if !is_selected(row) {
                *id = NO_KEY;
                continue;
            }
            let (key, next_id) = (Key(keys, row), (known_count + new_rows.len()) as u32);
            let key_of =
                |id: usize| id.checked_sub(known_count).map_or(Key(known, id), |new| Key(keys, new_rows[new] as usize));
            let hash = key.hash();
            *id = table.find(hash, |id| key_of(id) == key).unwrap_or(next_id);
            if *id == next_id {
                table.add(hash, next_id)?;
                new_rows.push(row as u32);
            }
        }
        let buffer = |values: &[u32]| stream.buffer_from(bytemuck::cast_slice(values));
        Ok(Inserted {
            ids: buffer(&ids)?,
            new_rows: buffer(&new_rows)?,
            table: stream.buffer_from(bytemuck::cast_slice(&table.0))?,
        })
    })
}

pub(super) fn probe(stream: &Stream, known: &[Column], table: Option<&Buffer>, rows: KeyRows<'_>) -> Result<Buffer> {
    with_views(known, rows, |known, keys, is_selected| {
        let (table, mut ids) = (Table::of(table, known)?, zeroed_vec::<u32>(rows.len())?);
        ids.par_iter_mut().with_min_len(1 << 14).enumerate().for_each(|(row, id)| {
            let key = is_selected(row).then_some(Key(keys, row));
            *id = key.and_then(|key| table.find(key.hash(), |id| Key(known, id) == key)).unwrap_or(NO_KEY);
        });
        stream.buffer_from(bytemuck::cast_slice(&ids))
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

#[derive(Hash, PartialEq)]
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
        let mut hasher = BuildHasherDefault::<XxHash64>::default().build_hasher();
        self.values().for_each(|value| value.hash(&mut hasher));
        hasher.finish() as u32
    }
}

impl<'a, 'b> PartialEq<Key<'a, 'b>> for Key<'_, '_> {
    fn eq(&self, other: &Key<'a, 'b>) -> bool {
        self.values().eq(other.values())
    }
}

/// Its slots are a power of two, and at most half are full.
struct Table(Vec<u64>);

impl Table {
    fn of(stored: Option<&Buffer>, known: &[View<'_>]) -> Result<Self> {
        if let Some(stored) = stored {
            return stored.cpu_values().map(Self);
        }
        let count = known[0].column.len();
        let mut table = Self(zeroed_vec((2 * count).next_power_of_two().max(LEAST_SLOTS))?);
        (0..count).try_for_each(|id| table.add(Key(known, id as usize).hash(), id as u32)).map(|()| table)
    }

    fn slots_from(&self, hash: u32) -> impl Iterator<Item = usize> + use<> {
        let mask = self.0.len() - 1;
        (hash as usize..).map(move |slot| slot & mask)
    }

    fn find(&self, hash: u32, matches: impl Fn(usize) -> bool) -> Option<u32> {
        let entries = self.slots_from(hash).map(|slot| self.0[slot]).take_while(|&entry| entry != 0);
        entries
            .filter(|entry| (entry >> 32) as u32 == hash)
            .map(|entry| entry as u32 - 1)
            .find(|&id| matches(id as usize))
    }

    /// The id must be the next one, which also says how full the table is.
    fn add(&mut self, hash: u32, id: u32) -> Result<()> {
        if 2 * id as usize >= self.0.len() {
            let larger = zeroed_vec(2 * self.0.len() as u64)?;
            std::mem::replace(&mut self.0, larger)
                .into_iter()
                .filter(|&entry| entry != 0)
                .for_each(|entry| self.place(entry));
        }
        self.place(u64::from(hash) << 32 | u64::from(id + 1));
        Ok(())
    }

    fn place(&mut self, entry: u64) {
        let slot = self.slots_from((entry >> 32) as u32).find(|&slot| self.0[slot] == 0).expect("some slots are empty");
        self.0[slot] = entry;
    }
}
