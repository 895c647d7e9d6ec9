//! What one accumulator holds for all groups, and what a back end does to that.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::abi::USUAL_BAND;
use super::layout::{Accumulator, Aggregate, Layout, Method};
use crate::column::Parts;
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
    pub fn new(stream: &Stream, accumulator: &Accumulator, groups: u64) -> Result<Self> {
        match accumulator.method {
            Method::RowOfExtreme { .. } | Method::Fold(_) => {
                Column::nulls(stream, &accumulator.data_type, groups).map(Self::Kept)
            }
            method => Ok(Self::Words([(USUAL_BAND, extended(stream, method, None, groups)?)].into())),
        }
    }

    pub fn bands(&self) -> impl Iterator<Item = (u32, &Buffer)> {
        let bands = if let Self::Words(bands) = self { Some(bands) } else { None };
        bands.into_iter().flatten().map(|(band, words)| (*band, words))
    }

    /// The words of anything but a sum of floats.
    pub fn words(&self) -> &Buffer {
        self.bands().next().expect("extremes are not finished, nor part of another result").1
    }

    /// The totals of these and of some more rows' values.
    pub fn with_values(
        &self,
        stream: &Stream,
        back_end: &dyn BackEnd,
        method: Method,
        column: Option<&Column>,
        grouped: Grouped<'_>,
    ) -> Result<Self> {
        let pass = |band| Pass { method, column, band, grouped };
        let mut bands = match self {
            Self::Words(known) => extend_all(stream, method, known, grouped.group_count)?,
            Self::Kept(known) => return extremes(stream, back_end, known, &pass(USUAL_BAND)).map(Self::Kept),
        };
        let others = back_end.accumulate(stream, &pass(USUAL_BAND), &bands[&USUAL_BAND])?;
        for band in (0..u32::BITS).filter(|band| others >> band & 1 != 0) {
            back_end.accumulate(
                stream,
                &pass(band),
                band_in(stream, method, &mut bands, band, grouped.group_count)?,
            )?;
        }
        Ok(Self::Words(bands))
    }

    /// The totals of these and of the `others`, which are those of some more rows.
    pub fn with_totals(
        &self,
        stream: &Stream,
        back_end: &dyn BackEnd,
        method: Method,
        others: &Self,
        grouped: Grouped<'_>,
    ) -> Result<Self> {
        match (self, others) {
            (_, Self::Kept(column)) => self.with_values(stream, back_end, method, Some(column), grouped),
            (Self::Words(known), _) => {
                let mut bands = extend_all(stream, method, known, grouped.group_count)?;
                for (band, words) in others.bands() {
                    back_end.merge(
                        stream,
                        method,
                        words,
                        grouped,
                        band_in(stream, method, &mut bands, band, grouped.group_count)?,
                    )?;
                }
                Ok(Self::Words(bands))
            }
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

/// A copy of some totals with room for more groups.
fn extended(stream: &Stream, method: Method, known: Option<&Buffer>, groups: u64) -> Result<Buffer> {
    let totals = stream.zeroed(8 * groups * u64::from(method.words()))?;
    known.map_or(Ok(()), |known| stream.copy(known, &totals.slice(0..known.len())?)).map(|()| totals)
}

fn extend_all(
    stream: &Stream,
    method: Method,
    known: &BTreeMap<u32, Buffer>,
    groups: u64,
) -> Result<BTreeMap<u32, Buffer>> {
    known.iter().map(|(band, words)| Ok((*band, extended(stream, method, Some(words), groups)?))).collect()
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
        Entry::Vacant(place) => place.insert(extended(stream, method, None, groups)?),
    })
}

/// Each group's extreme, of the `known` one and those of the pass's rows.
fn extremes(stream: &Stream, back_end: &dyn BackEnd, known: &Column, pass: &Pass<'_>) -> Result<Column> {
    let totals = extended(stream, pass.method, None, pass.grouped.group_count)?;
    back_end.accumulate(stream, pass, &totals)?;
    let [winners, choices] = back_end.choose_extremes(stream, known, pass, &totals)?;
    let winners = stream.take_rows(&Vec::from_iter(pass.column.cloned()), &winners, true)?.remove(0);
    if known.is_empty() {
        return Ok(winners);
    }
    Ok(stream.take_rows(&[stream.concat(&[known.clone(), winners])?], &choices, false)?.remove(0))
}
