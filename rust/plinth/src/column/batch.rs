//! Columns of one length, with their names.

use std::ops::Range;

use super::compose::named;
use super::{Column, DataType, Field, Schema};
use crate::error::error;
use crate::{Buffer, Result, Stream};

/// Some rows of a table, column by column. Clones share their buffers.
#[derive(Clone, Debug)]
pub struct Batch {
    schema: Schema,
    rows: u64,
    columns: Vec<Column>,
}

impl Batch {
    /// A batch with a column of `rows` rows for each field of the schema.
    pub fn new(schema: Schema, rows: u64, columns: Vec<Column>) -> Result<Self> {
        let fields = schema.fields();
        if fields.len() != columns.len() {
            return Err(error!(InvalidArgument, "{} columns do not fit {} fields", columns.len(), fields.len()));
        }
        for (field, column) in fields.iter().zip(&columns) {
            let (name, wanted, found) = (field.name(), field.data_type(), column.data_type());
            if column.len() != rows || found != wanted {
                let (len, [found, wanted]) = (column.len(), found.contrast(wanted));
                return Err(error!(InvalidArgument, "column {name:?} is {len} of {found}, not {rows} of {wanted}"));
            }
        }
        Ok(Self { schema, rows, columns })
    }

    /// A batch of one or more named columns of one length. Every field is nullable.
    pub fn from_columns(columns: impl IntoIterator<Item = (impl Into<String>, Column)>) -> Result<Self> {
        let (fields, columns) = named(columns);
        let first = columns.first().ok_or_else(|| error!(InvalidArgument, "a batch needs a column"))?;
        Self::new(Schema::new(fields), first.len(), columns)
    }

    /// A batch with a column for each field of a struct column, not copied. The structs may have no validity.
    pub fn from_struct(records: &Column) -> Result<Self> {
        let (DataType::Struct(fields), None) = (records.data_type(), records.validity()) else {
            let found = records.data_type();
            return Err(error!(InvalidArgument, "a batch needs structs with no validity, not this column of {found}"));
        };
        let rows = records.own_rows();
        let columns = records.children().iter().map(|field| field.slice(rows.clone())).collect::<Result<_>>()?;
        Self::new(Schema::new(fields.iter().cloned()), records.len(), columns)
    }

    /// The columns' names and types.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The number of rows.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The columns, in the schema's order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub(crate) fn columns_mut(&mut self) -> &mut [Column] {
        &mut self.columns
    }

    /// The one column with exactly this name. Having none, or several, is an invalid argument.
    pub fn column(&self, name: &str) -> Result<&Column> {
        Ok(&self.columns[self.schema.find(name)?])
    }

    /// A batch of just the columns at these positions, not copied.
    pub(crate) fn pick(&self, places: &[usize]) -> Self {
        let schema = Schema::new(places.iter().map(|&place| self.schema.fields()[place].clone()));
        Self { schema, rows: self.rows, columns: places.iter().map(|&place| self.columns[place].clone()).collect() }
    }

    /// Its columns, and then those of a batch of as many rows.
    pub(crate) fn beside(&self, other: &Self) -> Result<Self> {
        let schema = Schema::new([self.schema.fields(), other.schema.fields()].concat());
        Self::new(schema, self.rows, [self.columns(), other.columns()].concat())
    }

    /// The same rows under a schema whose types differ at most in the names, ids and nullability of their fields.
    pub(crate) fn relabelled(&self, schema: &Schema) -> Result<Self> {
        let relabel = |(place, column): (usize, &Column)| {
            let wanted = schema.fields().get(place).map(Field::data_type).filter(|it| it.is_like(column.data_type()));
            column.relabelled(wanted.unwrap_or(column.data_type()))
        };
        Self::new(schema.clone(), self.rows, self.columns.iter().enumerate().map(relabel).collect())
    }

    /// The bytes of all its columns' buffers. A slice counts all that it shares.
    pub fn bytes(&self) -> u64 {
        self.buffers().into_iter().map(Buffer::len).sum()
    }

    /// The memory that it keeps alive: all of each allocation that one of its buffers lies in, counted once.
    pub fn retained_bytes(&self) -> u64 {
        Buffer::retained_bytes(self.buffers().into_iter())
    }

    /// About how many bytes a row takes.
    pub(crate) fn row_bytes(&self) -> f64 {
        self.columns.iter().map(Column::row_bytes).sum()
    }

    fn buffers(&self) -> Vec<&Buffer> {
        let mut buffers = Vec::new();
        self.columns.iter().for_each(|column| column.list_buffers(&mut buffers));
        buffers
    }

    /// Some of the rows, not copied.
    pub fn slice(&self, rows: Range<u64>) -> Result<Self> {
        if rows.start > rows.end || rows.end > self.rows {
            return Err(error!(InvalidArgument, "rows {rows:?} are not inside a batch of {}", self.rows));
        }
        let columns = self.columns.iter().map(|column| column.slice(rows.clone())).collect::<Result<_>>()?;
        Ok(Self { schema: self.schema.clone(), rows: rows.end - rows.start, columns })
    }
}

impl Stream {
    /// A batch of no rows, as for the side of a join that has none.
    pub fn empty_batch(&self, schema: &Schema) -> Result<Batch> {
        let empty =
            |field: &Field| field.data_type().validate().and_then(|()| Column::nulls(self, field.data_type(), 0));
        Batch::new(schema.clone(), 0, schema.fields().iter().map(empty).collect::<Result<_>>()?)
    }
}
