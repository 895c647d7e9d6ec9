//! What one accumulator holds for all groups, and what a back end does to that.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::abi::USUAL_BAND;
use super::back_end;
use super::layout::{Accumulator, Aggregate, Layout, Method};
use crate::column::Parts;
use crate::compute::rows;
use crate::{Buffer, Column, DataType, Field, Result, Stream};

/// Rows whose groups have been found.
#[derive(Clone, Copy)]
pub(super) struct Grouped<'a> {
    pub rows: u64,
    /// Each row's group. Where there are no keys there are none, and the selected rows make up group 0.
    pub groups: Option<&'a Buffer>,
    pub selection: Option<&'a Column>,
    pub group_count: u64,
    /// Whether some result needs to know how many values each group has, and not just whether it has any.
    pub needs_count: bool,
}

/// One pass over a column, which adds to the totals in a buffer. Of floats it takes only one band.
pub(super) struct Pass<'a> {
    pub method: Method,
    pub column: Option<&'a Column>,
    pub band: u32,
    pub grouped: Grouped<'a>,
}

pub(super) trait BackEnd {
    /// Gives a bit for each other band that has some of the column's floats.
    fn accumulate(&self, stream: &Stream, pass: &Pass<'_>, totals: &Buffer) -> Result<u32>;

    /// Adds the totals of each row, which are the `others`, to those of its group.
    fn merge(
        &self,
        stream: &Stream,
        method: Method,
        others: &Buffer,
        grouped: Grouped<'_>,
        totals: &Buffer,
    ) -> Result<()>;

    /// Gives the two lists of `u32`s that `ChooseExtremesArgs` describes.
    fn choose_extremes(&self, stream: &Stream, known: &Column, pass: &Pass<'_>, totals: &Buffer)
    -> Result<[Buffer; 2]>;

    /// The column of each aggregate, and whether one of its results has overflowed.
    fn finish(
        &self,
        stream: &Stream,
        layout: &Layout,
        aggregates: &[&Aggregate],
        totals: &[Totals],
        groups: u64,
    ) -> Result<Vec<(Column, bool)>>;
}

#[derive(Clone)]
pub(super) enum Totals {
    /// The words of each group, by their band. All but a sum of floats have the usual band alone.
    Words(BTreeMap<u32, Buffer>),
    /// The extremes of values that do not fit a word, or states.
    Kept(Column),
}

impl Totals {
    /// Those of each accumulator, for groups that have no values.
    pub fn of_empty(stream: &Stream, accumulators: &[Accumulator], groups: u64) -> Result<Vec<Self>> {
        let in_words = accumulators.iter().filter(|each| !each.method.keeps_column());
        let mut zeros =
            stream.zeroed_many(&Vec::from_iter(in_words.map(|each| each.method.bytes(groups))))?.into_iter();
        let of = |each: &Accumulator| match each.method.keeps_column() {
            true => Column::nulls(stream, &each.data_type, groups).map(Self::Kept),
            false => Ok(Self::Words([USUAL_BAND].into_iter().zip(&mut zeros).collect())),
        };
        accumulators.iter().map(of).collect()
    }

    /// Those of each accumulator, with a copy of their words that has room for more groups.
    pub fn extended(stream: &Stream, accumulators: &[Accumulator], known: &[Self], groups: u64) -> Result<Vec<Self>> {
        let lengths =
            accumulators.iter().zip(known).flat_map(|(each, it)| it.bands().map(|_| each.method.bytes(groups)));
        let mut zeros = stream.zeroed_many(&Vec::from_iter(lengths))?.into_iter();
        let copy = |((&band, words), room): ((&u32, &Buffer), Buffer)| {
            stream.copy(words, &room.slice(0..words.len())?).map(|()| (band, room))
        };
        let extend = |totals: &Self| match totals {
            Self::Words(bands) => bands.iter().zip(&mut zeros).map(copy).collect::<Result<_>>().map(Self::Words),
            Self::Kept(_) => Ok(totals.clone()),
        };
        known.iter().map(extend).collect()
    }

    pub fn bands(&self) -> impl Iterator<Item = (u32, &Buffer)> {
        let bands = if let Self::Words(bands) = self { Some(bands) } else { None };
        bands.into_iter().flatten().map(|(band, words)| (*band, words))
    }

    /// The words of anything but a sum of floats.
    pub fn words(&self) -> &Buffer {
        self.bands().next().expect("extremes are not finished, nor part of another result").1
    }

    /// Adds some more rows' values to totals that have been extended for them.
    pub fn add_values(
        &mut self,
        stream: &Stream,
        method: Method,
        column: Option<&Column>,
        grouped: Grouped<'_>,
    ) -> Result<()> {
        let pass = |band| Pass { method, column, band, grouped };
        let bands = match self {
            Self::Words(bands) => bands,
            Self::Kept(known) => return extremes(stream, known, &pass(USUAL_BAND)).map(|new| *known = new),
        };
        let others = back_end(stream).accumulate(stream, &pass(USUAL_BAND), &bands[&USUAL_BAND])?;
        for band in (0..u32::BITS).filter(|band| others >> band & 1 != 0) {
            let totals = band_in(stream, method, bands, band, grouped.group_count)?;
            back_end(stream).accumulate(stream, &pass(band), totals)?;
        }
        Ok(())
    }

    /// The same for the `others`, which are the totals of some more rows.
    pub fn add_totals(&mut self, stream: &Stream, method: Method, others: &Self, grouped: Grouped<'_>) -> Result<()> {
        match (self, others) {
            (this, Self::Kept(column)) => this.add_values(stream, method, Some(column), grouped),
            (Self::Words(bands), _) => others.bands().try_for_each(|(band, words)| {
                let totals = band_in(stream, method, bands, band, grouped.group_count)?;
                back_end(stream).merge(stream, method, words, grouped, totals)
            }),
            (Self::Kept(_), Self::Words(_)) => unreachable!("both have one accumulator"),
        }
    }

    /// The same bytes as a column with a row for each group. Words make a struct, whose fields' ids are their bands.
    pub fn to_column(&self, method: Method, groups: u64) -> Result<Column> {
        if let Self::Kept(column) = self {
            return Ok(column.clone());
        }
        let words = DataType::FixedBinary(8 * method.words());
        let fields = self.bands().map(|(band, _)| Field::new("", words.clone(), false).with_id(Some(band as i32)));
        let children = self.bands().map(|(_, buffer)| Column::new(words.clone(), groups, buffer.clone(), None));
        let parts = Parts { children: children.collect::<Result<_>>()?, ..Parts::default() };
        Column::from_parts(DataType::Struct(fields.collect()), groups, parts)
    }

    /// Undoes [`Self::to_column`], for that column or a slice of it.
    pub fn from_column(method: Method, column: &Column) -> Result<Self> {
        let (DataType::Struct(fields), false) = (column.data_type(), matches!(method, Method::Fold(_))) else {
            return Ok(Self::Kept(column.clone()));
        };
        let band = |(field, words): (&Field, &Column)| {
            let band = field.id().zip(words.slice(column.own_rows())?.own_values());
            Ok(band.map(|(band, words)| (band as u32, words)).expect("`to_column` gives both"))
        };
        fields.iter().zip(column.children()).map(band).collect::<Result<_>>().map(Self::Words)
    }
}

fn band_in<'a>(
    stream: &Stream,
    method: Method,
    bands: &'a mut BTreeMap<u32, Buffer>,
    band: u32,
    groups: u64,
) -> Result<&'a Buffer> {
    Ok(match bands.entry(band) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(place) => place.insert(stream.zeroed(method.bytes(groups))?),
    })
}

/// Each group's extreme, of the `known` one and those of the pass's rows.
fn extremes(stream: &Stream, known: &Column, pass: &Pass<'_>) -> Result<Column> {
    let totals = stream.zeroed(pass.method.bytes(pass.grouped.group_count))?;
    back_end(stream).accumulate(stream, pass, &totals)?;
    let [winners, choices] = back_end(stream).choose_extremes(stream, known, pass, &totals)?;
    let winners = stream.take_rows(&Vec::from_iter(pass.column.cloned()), &winners, true)?.remove(0);
    if known.is_empty() {
        return Ok(winners);
    }
    rows::take(stream, &stream.concat(&[known.clone(), winners])?, &choices)
}
