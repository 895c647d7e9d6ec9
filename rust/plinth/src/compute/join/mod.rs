//! Finding the pairs of rows whose keys are equal. One side's rows are *built* into an index, and the other's *probe*
//! it.
//!
//! Each distinct key has an id. Where no two built rows share a key, that is its row, and a probe needs nothing more.

mod abi;
mod lists;
mod words;

use std::ops::Range;

use self::abi::{JOIN_THREADS, JOINED_PER_THREAD};
use self::lists::Lists;
use self::words::WordIndex;
use super::keys::{Key, flatten};
use super::pack::{HoldsBuffers, Visitor};
use super::rows::{self, NO_ROW};
use super::{KeyIndex, KeyRows};
use crate::{Buffer, Column, DataType, Result, Stream};

/// About the most that an index takes for a built row, beside a copy of its keys, and that a probe takes for a row.
pub(crate) const INDEX_BYTES: f64 = 48.0;
pub(crate) const PROBE_BYTES: f64 = 16.0;

/// Nothing changes it, so many threads may probe it at once.
#[derive(Clone)]
pub(crate) struct JoinIndex {
    lookup: Lookup,
    /// There are none if each key's id is its one row, or if nobody asks which rows match.
    lists: Option<Lists>,
}

#[derive(Clone)]
enum Lookup {
    /// Every row finds this id, as there are no keys or no built rows.
    Always(u32),
    Words(WordIndex),
    Keys(KeyIndex),
}

/// What some probing rows have found.
#[derive(Clone)]
pub(crate) struct Found {
    /// The id of each one's key, or `NO_ROW`.
    pub ids: Buffer,
    starts: Option<Buffer>,
    /// How many pairs [`JoinIndex::pairs`] can list. With a unique index each row has one, even if it found nothing.
    pub places: u64,
}

/// Some pairs, in the order of their probing rows and then of their built rows.
pub(crate) struct Pairs {
    pub probe: ProbeRows,
    pub built: Buffer,
}

pub(crate) enum ProbeRows {
    /// Each of these once. Its built row may be `NO_ROW`.
    Each(Range<u64>),
    Listed(Buffer),
}

impl JoinIndex {
    /// Indexes the selected ones of `count` rows, in which nulls equal each other. Unless it `lists_rows`, it can only
    /// say whether a key is there.
    pub fn new(
        stream: &Stream,
        count: u64,
        keys: &[Column],
        selection: Option<&Column>,
        lists_rows: bool,
    ) -> Result<Self> {
        rows::check_count(count, "index")?;
        let keys = flat(stream, keys)?;
        let words = (stream.device().is_gpu() && count > 0 && !keys.is_empty())
            .then(|| WordIndex::new(stream, &keys, selection));
        let (lookup, ids, id_count) = match words.transpose()?.flatten() {
            _ if count == 0 => (Lookup::Always(NO_ROW), None, 0),
            _ if keys.is_empty() => (Lookup::Always(0), Some(stream.zeroed(4 * count)?), 1),
            // A row that is not selected has a null where no indexed key does, so looking it up finds nothing.
            Some((index, has_duplicates)) => {
                let ids = (has_duplicates && lists_rows).then(|| index.find(stream, &keys)).transpose()?;
                (Lookup::Words(index), ids, count)
            }
            None => {
                let keys = Vec::from_iter(keys.into_iter().map(|key| key.column));
                let mut empty = KeyIndex::empty(stream, &Vec::from_iter(keys.iter().map(Column::data_type).cloned()))?;
                let (index, ids) = empty.insert(stream, KeyRows { keys: &keys, selection })?;
                let id_count = index.len();
                (Lookup::Keys(index), (id_count < count).then_some(ids), id_count)
            }
        };
        let lists = ids.filter(|_| lists_rows).map(|ids| Lists::new(stream, ids, id_count)).transpose()?;
        Ok(Self { lookup, lists })
    }

    /// Whether a probing row makes at most one pair.
    pub fn is_unique(&self) -> bool {
        self.lists.is_none()
    }

    /// Looks up the keys of `count` rows. If it `counts_pairs`, it may wait for their number.
    pub fn find(&self, stream: &Stream, count: u64, keys: &[Column], counts_pairs: bool) -> Result<Found> {
        rows::check_count(count, "probe with")?;
        let keys = flat(stream, keys)?;
        let ids = match &self.lookup {
            Lookup::Always(id) => rows::sequence(stream, count, (*id).into(), 0)?,
            Lookup::Words(index) => index.find(stream, &keys)?,
            Lookup::Keys(index) => {
                let keys = Vec::from_iter(keys.into_iter().map(|key| key.column));
                index.probe(stream, KeyRows { keys: &keys, selection: None })?
            }
        };
        let Some(lists) = self.lists.as_ref().filter(|_| counts_pairs) else {
            return Ok(Found { ids, starts: None, places: if counts_pairs { count } else { 0 } });
        };
        let starts = lists.count_pairs(stream, &ids)?;
        let places = stream.download_table(&starts.slice(8 * count..starts.len())?)?[0];
        Ok(Found { ids, starts: Some(starts), places })
    }

    pub fn pairs(&self, stream: &Stream, found: &Found, places: Range<u64>) -> Result<Pairs> {
        let Some((lists, starts)) = self.lists.as_ref().zip(found.starts.as_ref()) else {
            return Ok(Pairs {
                built: found.ids.slice(4 * places.start..4 * places.end)?,
                probe: ProbeRows::Each(places),
            });
        };
        let [probe, built] = lists.list_pairs(stream, &found.ids, starts, places)?;
        Ok(Pairs { probe: ProbeRows::Listed(probe), built })
    }

    /// Which of some built rows have matched, given booleans that say the same of each key's id.
    pub fn marks_of_rows(&self, stream: &Stream, marks: &Column, rows: Range<u64>) -> Result<Column> {
        let Some(Lists { ids, .. }) = &self.lists else { return marks.slice(rows) };
        rows::take(stream, marks, &ids.slice(4 * rows.start..4 * rows.end)?)
    }
}

impl Pairs {
    pub fn len(&self) -> u64 {
        rows::count(&self.built)
    }

    pub fn probe_list(&self, stream: &Stream) -> Result<Buffer> {
        match &self.probe {
            ProbeRows::Each(each) => rows::sequence(stream, self.len(), each.start, 1),
            ProbeRows::Listed(list) => Ok(list.clone()),
        }
    }

    /// The pairs whose built row is not `NO_ROW`.
    pub fn matched(self, stream: &Stream) -> Result<Self> {
        if let ProbeRows::Listed(_) = self.probe {
            return Ok(self);
        }
        let mask = rows::no_marks(stream, self.len())?;
        rows::mark_filled(stream, &mask, &self.built).and_then(|()| self.filter(stream, &mask))
    }

    pub fn filter(self, stream: &Stream, mask: &Column) -> Result<Self> {
        let kept = stream.rows_where(mask)?;
        let probe = match self.probe {
            _ if rows::count(&kept) == self.len() => return Ok(self),
            ProbeRows::Each(Range { start: 0, .. }) => kept.clone(),
            _ => rows::pick(stream, &self.probe_list(stream)?, &kept)?,
        };
        Ok(Self { probe: ProbeRows::Listed(probe), built: rows::pick(stream, &self.built, &kept)? })
    }
}

/// A selection of the rows in which none of some keys is null, unless that is all of them.
pub(crate) fn without_nulls<'a>(stream: &Stream, keys: impl IntoIterator<Item = &'a Column>) -> Result<Option<Column>> {
    let keys = Vec::from_iter(keys.into_iter().filter(|key| key.may_have_nulls()).cloned());
    let selection = |key: &Column| Column::new(DataType::Boolean, key.len(), rows::all_valid(stream, &keys, 0)?, None);
    keys.first().map(selection).transpose()
}

fn flat(stream: &Stream, keys: &[Column]) -> Result<Vec<Key>> {
    flatten(stream, keys.iter().cloned().map(Key::ascending))
}

fn blocks_for(rows: u64) -> u64 {
    rows.div_ceil((JOIN_THREADS * JOINED_PER_THREAD).into())
}

impl HoldsBuffers for JoinIndex {
    fn visit(&mut self, visitor: &mut Visitor<'_>) {
        match &mut self.lookup {
            Lookup::Always(_) => {}
            Lookup::Words(index) => visitor(&mut index.table, None),
            Lookup::Keys(index) => index.visit(visitor),
        }
        let lists = self.lists.iter_mut().flat_map(|Lists { ids, order, ends }| [ids, order, ends]);
        lists.for_each(|list| visitor(list, Some(4)));
    }
}

impl HoldsBuffers for Found {
    fn visit(&mut self, visitor: &mut Visitor<'_>) {
        visitor(&mut self.ids, Some(4));
        self.starts.iter_mut().for_each(|starts| visitor(starts, Some(8)));
    }
}
