//! `plinth stats --group-by`.

use std::collections::HashSet;
use std::io::Write;

use arrow_array::{Array, ArrayRef, UInt32Array};
use arrow_cast::cast;
use arrow_ord::sort::{SortColumn, lexsort_to_indices};
use arrow_schema::{ArrowError, DataType as ArrowType};
use plinth::{Batch, DataType, Expr, Field, GroupBy, Reduction, Schema, Stream, col};
use serde_json::{Map, Value, json};

use super::{HEADINGS, REDUCTIONS, as_object};
use crate::failure::Result;
use crate::host;
use crate::print::cell::Cells;
use crate::print::figure::text_of;
use crate::print::{json, table};
use crate::query::Prepared;
use crate::query::reading::Reading;

/// The figures of some columns for each value of some keys. They stay in columns, and become text a group at a time.
pub struct GroupedStats {
    keys: Vec<String>,
    fields: Vec<Field>,
    /// The result of [`query`].
    columns: Vec<ArrayRef>,
    /// Its rows in the order of their keys, with nulls first.
    order: UInt32Array,
}

struct Group {
    key: Vec<Value>,
    rows: u64,
    /// For each field, the figures under [`HEADINGS`].
    figures: Vec<[Value; 5]>,
}

impl GroupedStats {
    /// Reads every batch. The figures are of those of the input's first `asked` columns that are not keys.
    pub fn of(stream: &Stream, input: &Prepared, keys: &[String], asked: usize) -> Result<Self> {
        let schema = &input.schema;
        let key_places = keys.iter().map(|key| schema.find(key)).collect::<Result<Vec<_>, _>>()?;
        let is_key: HashSet<_> = key_places.iter().collect();
        let places: Vec<_> = (0..asked).filter(|place| !is_key.contains(place)).collect();
        let result = host::copy(stream, &group(stream, input, &query(schema, &key_places, &places))?)?;
        let by_keys =
            result.columns()[..keys.len()].iter().map(|key| SortColumn { values: key.clone(), options: None });
        Ok(Self {
            keys: keys.to_vec(),
            fields: places.iter().map(|&place| schema.fields()[place].clone()).collect(),
            columns: result.columns().iter().map(floats_as_doubles).collect::<Result<_, _>>()?,
            order: lexsort_to_indices(&by_keys.collect::<Vec<_>>(), None)?,
        })
    }

    pub fn print_table(&self, out: &mut impl Write) -> Result<()> {
        let cells = self.cells()?;
        let of_fields = ["column"].into_iter().chain(HEADINGS).filter(|_| !self.fields.is_empty());
        let header = self.keys.iter().map(String::as_str).chain(["rows"]).chain(of_fields);
        Ok(table::print_streamed(out, header, || self.groups(&cells).flat_map(|group| group.lines(&self.fields)))?)
    }

    pub fn print_json(&self, out: &mut impl Write) -> Result<()> {
        json::check_names_differ(&self.fields)?;
        let cells = self.cells()?;
        let objects = self.groups(&cells).map(|Group { key, rows, figures }| {
            let key: Map<_, _> = self.keys.iter().cloned().zip(key).collect();
            let mut object = json!({"key": key, "rows": rows});
            object["columns"] = as_object(self.fields.iter().zip(figures));
            object
        });
        Ok(json::print_list(out, objects)?)
    }

    fn cells(&self) -> Result<Vec<Cells<'_>>> {
        self.columns.iter().map(|column| Ok(Cells::of(column)?)).collect()
    }

    fn groups(&self, columns: &[Cells<'_>]) -> impl Iterator<Item = Group> {
        self.order.values().iter().map(|&row| {
            Group::from_row(columns.iter().map(|cells| cells.value(row as usize)), self.keys.len(), &self.fields)
        })
    }
}

impl Group {
    /// From a row of the result of [`query`].
    fn from_row(mut row: impl Iterator<Item = Value>, keys: usize, fields: &[Field]) -> Self {
        let key = row.by_ref().take(keys).collect();
        let rows = row.next().and_then(|rows| rows.as_u64()).unwrap_or(0);
        let figures = fields.iter().map(|field| {
            let next = |each: Reduction| each.applies_to(field.data_type()).then(|| row.next()).flatten();
            let [count, min, max, sum] = REDUCTIONS.map(next).map(Option::unwrap_or_default);
            let nulls = rows - count.as_u64().unwrap_or(0);
            [count, nulls.into(), min, max, sum]
        });
        Self { key, rows, figures: figures.collect() }
    }

    /// Its rows of the table: one for each field, or just one if there are none.
    fn lines(self, fields: &[Field]) -> impl Iterator<Item = Vec<String>> {
        let start: Vec<_> = self.key.into_iter().map(text_of).chain([self.rows.to_string()]).collect();
        let alone = fields.is_empty().then(|| start.clone());
        alone.into_iter().chain(fields.iter().zip(self.figures).map(move |(field, figures)| {
            start.iter().cloned().chain([field.name().to_owned()]).chain(figures.map(text_of)).collect()
        }))
    }
}

/// Runs a [`query`]. Columns may share a name, so it is given batches whose columns are named for their places.
fn group(stream: &Stream, input: &Prepared, query: &GroupBy) -> Result<Batch> {
    let fields = input.schema.fields().iter().enumerate();
    let numbered = Schema::new(fields.map(|(at, field)| Field::new(at.to_string(), field.data_type().clone(), true)));
    let (mut groups, mut reading) = (stream.group_by(query, &numbered)?, Reading::new(stream, input)?);
    while let Some(batch) = reading.next_batch()? {
        groups.add(&Batch::new(numbered.clone(), batch.rows(), batch.columns().to_vec())?)?;
    }
    Ok(groups.result()?)
}

/// The keys, the number of rows, and those of [`REDUCTIONS`] that each of the columns at `places` has.
fn query(schema: &Schema, keys: &[usize], places: &[usize]) -> GroupBy {
    let (fields, column) = (schema.fields(), |place: usize| col(place.to_string()));
    let by_keys = keys.iter().fold(GroupBy::new(), |query, &key| query.key(fields[key].name(), column(key)));
    let mut query = by_keys.count_rows("rows");
    for &place in places {
        let (name, data_type) = (fields[place].name(), fields[place].data_type());
        for reduction in REDUCTIONS.into_iter().filter(|each| each.applies_to(data_type)) {
            query = query.aggregate(name, reduction, with_room(column(place), data_type, reduction));
        }
    }
    query
}

/// As decimals, longs have room for their sum.
fn with_room(values: Expr, data_type: &DataType, reduction: Reduction) -> Expr {
    match (reduction, data_type) {
        (Reduction::Sum, DataType::Int64 | DataType::UInt64) => {
            values.cast(DataType::Decimal { precision: 20, scale: 0 })
        }
        _ => values,
    }
}

fn floats_as_doubles(column: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    if column.data_type().is_floating() { cast(column, &ArrowType::Float64) } else { Ok(column.clone()) }
}
