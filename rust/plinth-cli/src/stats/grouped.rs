//! `plinth stats --group-by`.

use std::io::Write;

use arrow_array::ArrayRef;
use arrow_cast::cast;
use arrow_ord::sort::{SortColumn, lexsort_to_indices};
use arrow_schema::DataType as ArrowType;
use plinth::{DataType, Field, GroupBy, Reduction, Scan, Stream, col};
use serde_json::{Map, Value, json};

use super::{HEADINGS, REDUCTIONS, as_object};
use crate::failure::Result;
use crate::figure::text_of;
use crate::progress::Reading;
use crate::{cell, host, table};

/// The figures of some columns for each value of some keys.
pub struct GroupedStats {
    keys: Vec<String>,
    fields: Vec<Field>,
    /// In the order of their keys, with nulls first.
    groups: Vec<Group>,
}

struct Group {
    key: Vec<Value>,
    rows: u64,
    /// For each field, the figures under [`HEADINGS`].
    figures: Vec<[Value; 5]>,
}

impl GroupedStats {
    /// Reads every batch.
    pub fn of(stream: &Stream, scan: &Scan, keys: &[String], fields: &[Field]) -> Result<Self> {
        let fields: Vec<_> =
            fields.iter().filter(|field| keys.iter().all(|key| key != field.name())).cloned().collect();
        let mut groups = stream.group_by(&query(keys, &fields), scan.schema())?;
        let mut reading = Reading::new(stream, scan);
        while let Some(batch) = reading.next_batch()? {
            groups.add(&batch)?;
        }
        let result = host::copy(stream, &groups.result()?)?;
        let by_keys =
            result.columns()[..keys.len()].iter().map(|key| SortColumn { values: key.clone(), options: None });
        let order = lexsort_to_indices(&by_keys.collect::<Vec<_>>(), None)?;
        let columns = result.columns().iter().map(values).collect::<Result<Vec<_>>>()?;
        let group = |&row: &u32| {
            Group::from_row(columns.iter().map(|column| column[row as usize].clone()), keys.len(), &fields)
        };
        let groups = order.values().iter().map(group).collect();
        Ok(Self { keys: keys.to_vec(), fields, groups })
    }

    pub fn print_table(self, out: &mut impl Write) -> Result<()> {
        let mut rows = Vec::new();
        for Group { key, rows: count, figures } in self.groups {
            let start: Vec<_> = key.into_iter().map(text_of).chain([count.to_string()]).collect();
            if self.fields.is_empty() {
                rows.push(start.clone());
            }
            for (field, figures) in self.fields.iter().zip(figures) {
                rows.push([&start[..], &[field.name().to_owned()], &figures.map(text_of)].concat());
            }
        }
        let of_fields = ["column"].into_iter().chain(HEADINGS).filter(|_| !self.fields.is_empty());
        Ok(table::print(out, self.keys.iter().map(String::as_str).chain(["rows"]).chain(of_fields), rows)?)
    }

    pub fn print_json(self, out: &mut impl Write) -> Result<()> {
        let groups = self.groups.into_iter().map(|Group { key, rows, figures }| {
            let key: Map<_, _> = self.keys.iter().cloned().zip(key).collect();
            Ok(json!({"key": key, "rows": rows, "columns": as_object(self.fields.iter().zip(figures))?}))
        });
        Ok(writeln!(out, "{:#}", groups.collect::<Result<Value>>()?)?)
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
}

/// The keys, the number of rows, and those of [`REDUCTIONS`] that each field has.
fn query(keys: &[String], fields: &[Field]) -> GroupBy {
    let mut query = keys.iter().fold(GroupBy::new(), |query, key| query.key(key, col(key))).count_rows("rows");
    for field in fields {
        for reduction in REDUCTIONS.into_iter().filter(|each| each.applies_to(field.data_type())) {
            let values = match (reduction, field.data_type()) {
                // As decimals, longs have room for their sum.
                (Reduction::Sum, DataType::Int64 | DataType::UInt64) => {
                    col(field.name()).cast(DataType::Decimal { precision: 20, scale: 0 })
                }
                _ => col(field.name()),
            };
            query = query.aggregate(field.name(), reduction, values);
        }
    }
    query
}

/// A number keeps every digit. What JSON has no number for is a string, written as `cat` writes it.
fn values(column: &ArrayRef) -> Result<Vec<Value>> {
    let data_type = column.data_type();
    let column = if data_type.is_floating() { cast(column, &ArrowType::Float64)? } else { column.clone() };
    let (cells, nulls) = (cell::formatter(&column)?, column.logical_nulls());
    let is_literal = data_type.is_numeric() || *data_type == ArrowType::Boolean;
    let value = |row| {
        if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            return Value::Null;
        }
        let text = cells.value(row).to_string();
        is_literal.then(|| text.parse().ok()).flatten().unwrap_or(Value::String(text))
    };
    Ok((0..column.len()).map(value).collect())
}
