//! Strings and nested columns from the caller's own buffers and columns. Nothing is copied.

use std::sync::Arc;

use super::{Column, DataType, Field, Offsets, Parts};
use crate::error::error;
use crate::{Buffer, Result};

impl Column {
    /// A [`DataType::String`] or [`DataType::Binary`] column, whose row `i` is `bytes[offsets[i]..offsets[i + 1]]`.
    ///
    /// The `len + 1` offsets must be aligned to their width, and already written. This waits to check them: one that
    /// is negative, less than the one before it or past the bytes is an *invalid argument*.
    pub fn strings(
        data_type: DataType,
        len: u64,
        offsets: Offsets,
        bytes: Buffer,
        validity: Option<Buffer>,
    ) -> Result<Self> {
        if !matches!(data_type, DataType::String | DataType::Binary) {
            return Err(error!(InvalidArgument, "a {data_type} column cannot be made from offsets and bytes"));
        }
        compose(data_type, len, Parts { validity, offsets: Some(offsets), values: Some(bytes), children: Vec::new() })
    }

    /// A column of lists, whose row `i` is `elements[offsets[i]..offsets[i + 1]]`. Offsets are as for
    /// [`Self::strings`].
    pub fn lists(len: u64, offsets: Offsets, elements: Self, validity: Option<Buffer>) -> Result<Self> {
        let data_type = DataType::list(Field::new("element", elements.data_type().clone(), true));
        compose(data_type, len, Parts { validity, offsets: Some(offsets), values: None, children: vec![elements] })
    }

    /// Lists with the offsets and validity of these lists or maps, over other elements.
    pub(crate) fn with_elements(&self, elements: Self) -> Result<Self> {
        let data_type = DataType::list(Field::new("element", elements.data_type().clone(), true));
        self.with_children(data_type, vec![elements])
    }

    /// A nested column with the offsets and validity of this one, over other children of the same length.
    pub(crate) fn with_children(&self, data_type: DataType, children: Vec<Self>) -> Result<Self> {
        let (validity, offsets) = (self.validity().cloned(), self.offsets().cloned());
        let parts = Parts { validity, offsets, values: None, children };
        Self::from_parts(data_type, self.own_rows().end, parts)?.slice(self.own_rows())
    }

    /// A column of maps: lists of keys, which have no validity, and of as many values.
    pub fn maps(len: u64, offsets: Offsets, keys: Self, values: Self, validity: Option<Buffer>) -> Result<Self> {
        check_keys(&keys)?;
        let key = Field::new("key", keys.data_type().clone(), false);
        let value = Field::new("value", values.data_type().clone(), true);
        let entries = records(keys.len(), vec![key, value], vec![keys, values], None)?;
        let data_type = DataType::Map(Arc::new(Field::new("key_value", entries.data_type().clone(), false)));
        compose(data_type, len, Parts { validity, offsets: Some(offsets), values: None, children: vec![entries] })
    }

    /// A column of structs, with a named column of `len` rows for each field.
    pub fn structs(
        len: u64,
        fields: impl IntoIterator<Item = (impl Into<String>, Self)>,
        validity: Option<Buffer>,
    ) -> Result<Self> {
        let (fields, children) = named(fields);
        records(len, fields, children, validity)
    }

    /// A column of lists, maps or structs of exactly this type, with its fields' names, ids and nullability. It takes
    /// what [`Self::offsets`], [`Self::children`] and [`Self::validity`] give. A column of [`DataType::Null`] has none.
    pub fn nested(
        data_type: DataType,
        len: u64,
        offsets: Option<Offsets>,
        children: &[Self],
        validity: Option<Buffer>,
    ) -> Result<Self> {
        let fields = data_type.children();
        let is_flat = fields.is_empty() && !matches!(data_type, DataType::Null | DataType::Struct(_));
        if is_flat || offsets.is_some() != data_type.has_offsets() || children.len() != fields.len() {
            let (count, with) = (children.len(), if offsets.is_some() { "and" } else { "without" });
            return Err(error!(
                InvalidArgument,
                "a {data_type} column cannot be made from {count} children {with} offsets"
            ));
        }
        data_type.validate()?;
        let child = |(field, child): (&Field, &Self)| {
            let (name, wanted, found) = (field.name(), field.data_type(), child.data_type());
            let rows = if offsets.is_some() { child.len() } else { len };
            if !wanted.is_like(found) || child.len() < rows {
                return Err(error!(
                    InvalidArgument,
                    "field {name:?} is {} of {found}, not {rows} of {wanted}",
                    child.len()
                ));
            }
            child.relabelled(wanted).slice(0..rows)
        };
        let children = fields.iter().zip(children).map(child).collect::<Result<Vec<_>>>()?;
        if let (DataType::Map(_), [entries]) = (&data_type, &children[..]) {
            [entries, &entries.children()[0]].into_iter().try_for_each(check_keys)?;
        }
        let validity = validity.filter(|_| data_type != DataType::Null);
        compose(data_type, len, Parts { validity, offsets, values: None, children })
    }
}

/// A nullable field for each column.
pub(super) fn named(columns: impl IntoIterator<Item = (impl Into<String>, Column)>) -> (Vec<Field>, Vec<Column>) {
    columns.into_iter().map(|(name, column)| (Field::new(name, column.data_type().clone(), true), column)).unzip()
}

fn check_keys(keys: &Column) -> Result<()> {
    if keys.may_have_nulls() {
        return Err(error!(InvalidArgument, "a map's keys cannot be null, so they may have no validity"));
    }
    Ok(())
}

fn records(len: u64, fields: Vec<Field>, children: Vec<Column>, validity: Option<Buffer>) -> Result<Column> {
    if let Some((field, child)) = fields.iter().zip(&children).find(|(_, child)| child.len() != len) {
        return Err(error!(InvalidArgument, "field {:?} has {} rows, not {len}", field.name(), child.len()));
    }
    compose(DataType::Struct(fields.into()), len, Parts { validity, children, ..Parts::default() })
}

fn compose(data_type: DataType, len: u64, parts: Parts) -> Result<Column> {
    data_type.validate()?;
    check_one_device(&parts)?;
    let column = Column::from_parts(data_type, len, parts)?;
    if let Some(offsets) = column.offsets() {
        offsets.check(&offsets.buffer().stream_after_last_use()?, &column.own_rows(), column.contents_len())?;
    }
    Ok(column)
}

fn check_one_device(parts: &Parts) -> Result<()> {
    let own = [parts.validity.as_ref(), parts.offsets.as_ref().map(Offsets::buffer), parts.values.as_ref()];
    let buffers = own.into_iter().chain(parts.children.iter().map(Column::any_buffer)).flatten();
    let mut devices = buffers.map(|buffer| buffer.device().choice());
    if let Some(first) = devices.next()
        && let Some(other) = devices.find(|other| *other != first)
    {
        return Err(error!(InvalidArgument, "one part of the column is on {first}, and another on {other}"));
    }
    Ok(())
}
