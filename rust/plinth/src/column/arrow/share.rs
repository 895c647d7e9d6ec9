//! Lends columns to another library where they lie, by the C Device interface.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr;

use arrow_schema::{DataType as ArrowType, FieldRef};

use super::types::arrow_field;
use super::{ArrowArray, ArrowDeviceArray, ArrowSchema, ExportOptions, has_wide_offsets};
use crate::column::bitmap_bytes;
use crate::column::resize::Decimals;
use crate::device::SyncEvent;
use crate::{Batch, Buffer, Column, DataType, Field, Offsets, Result, Stream};

/// Arrow's null count for "not counted".
const UNKNOWN: i64 = -1;

impl Stream {
    /// Shares a batch's device memory, as one Arrow struct array with a child for each column. Only what changes
    /// width is copied.
    ///
    /// On a GPU the array's `sync_event` completes when the batch does. The consumer must finish its own work on the
    /// array before it releases it.
    pub fn export_device(&self, batch: &Batch, options: &ExportOptions) -> Result<(ArrowSchema, ArrowDeviceArray)> {
        let (data_type, array) = Sharer { stream: self, options, keeps_wide_offsets: true }.batch(batch)?;
        Ok((ArrowSchema::new(&data_type)?, array))
    }
}

pub(super) struct Sharer<'a> {
    pub stream: &'a Stream,
    pub options: &'a ExportOptions,
    /// Whether 64-bit offsets stay so, where the options do not ask for them.
    pub keeps_wide_offsets: bool,
}

/// An array that has no C form yet.
#[derive(Default)]
struct Node {
    len: u64,
    offset: u64,
    null_count: i64,
    wide_offsets: bool,
    buffers: Vec<Option<Buffer>>,
    fields: Vec<FieldRef>,
    children: Vec<Node>,
}

impl Sharer<'_> {
    pub fn batch(&self, batch: &Batch) -> Result<(ArrowType, ArrowDeviceArray)> {
        let mut root = Node { len: batch.rows(), buffers: vec![None], ..Node::default() };
        for (field, column) in batch.schema().fields().iter().zip(batch.columns()) {
            self.add_child(&mut root, field, column, 0).map_err(|error| error.in_column(field.name()))?;
        }
        let event = self.stream.event_after(&root.all_buffers())?.map(Box::new);
        let sync_event = event.as_deref().map_or(0, SyncEvent::address);
        let data_type = ArrowType::Struct(root.fields.clone().into());
        Ok((data_type, ArrowDeviceArray::new(root.into_array(event), self.stream.device(), sync_event)))
    }

    /// The column's first `padding` rows are there only because its parent starts in the middle of a byte of bits.
    fn add_child(&self, parent: &mut Node, field: &Field, column: &Column, padding: u64) -> Result<()> {
        let node = self.column(column, padding)?;
        let data_type = self.options.arrow_type(column.data_type(), node.wide_offsets, node.fields.clone())?;
        parent.fields.push(arrow_field(field, data_type)?);
        parent.children.push(node);
        Ok(())
    }

    fn column(&self, column: &Column, padding: u64) -> Result<Node> {
        if *column.data_type() == DataType::Null {
            return Ok(Node { len: column.len(), null_count: column.len() as i64, ..Node::default() });
        }
        // Buffers start as near the rows as bitmaps allow. A small slice then widens only its own values, and a map's
        // entries have no offset, which some consumers would ignore.
        let has_bits = column.validity().is_some() || *column.data_type() == DataType::Boolean;
        let offset = if has_bits { column.offset() % 8 } else { 0 };
        let rows = column.offset() - offset..column.own_rows().end;
        let bits = |bitmap: &Buffer| bitmap.slice(bitmap_bytes(&rows));
        let validity = column.validity().map(bits).transpose()?;
        let null_count = if validity.is_some() { UNKNOWN } else { 0 };
        let mut node = Node { len: column.len(), offset, null_count, buffers: vec![validity], ..Node::default() };
        match (column.offsets(), column.values(), column.data_type().byte_width()) {
            (Some(offsets), ..) => self.sequences(&mut node, column, offsets.of_rows(&rows)?, offset + padding)?,
            (None, Some(values), Some(width)) => {
                let values = values.slice(rows.start * width..rows.end * width)?;
                node.buffers.push(Some(self.values(column.data_type(), &values, width)?));
            }
            (None, Some(booleans), None) => node.buffers.push(Some(bits(booleans)?)),
            (None, None, _) => {
                for (field, child) in column.data_type().children().iter().zip(column.children()) {
                    self.add_child(&mut node, field, &child.slice(rows.clone())?, offset + padding)?;
                }
            }
        }
        Ok(node)
    }

    fn values(&self, data_type: &DataType, values: &Buffer, width: u64) -> Result<Buffer> {
        let is_128 = matches!(self.options.arrow_type(data_type, false, Vec::new())?, ArrowType::Decimal128(..));
        Decimals { values, width, validity: None, first_row: 0 }.resize(self.stream, if is_128 { 16 } else { width })
    }

    /// Strings or lists. Their offsets are copied only if they, or some inside them, must change width.
    fn sequences(&self, node: &mut Node, column: &Column, mut offsets: Offsets, padding: u64) -> Result<()> {
        let data_type = column.data_type();
        let mut contents = 0..column.contents_len();
        let may_stay = self.keeps_wide_offsets && !matches!(data_type, DataType::Map(_));
        node.wide_offsets = self.options.has_wide_offsets(data_type, 0)? || (may_stay && offsets.is_wide());
        let narrows = !node.wide_offsets && !may_stay && has_wide_offsets(column);
        if narrows || node.wide_offsets != offsets.is_wide() {
            if narrows {
                contents = self.span(data_type, &offsets, padding..node.offset + node.len)?;
            }
            offsets = offsets.rebase(self.stream, &contents, node.wide_offsets)?;
        }
        node.buffers.push(Some(offsets.buffer().clone()));
        match column.values() {
            Some(bytes) => node.buffers.push(Some(bytes.slice(contents)?)),
            None => self.add_child(node, &data_type.children()[0], &column.children()[0].slice(contents)?, 0)?,
        }
        Ok(())
    }

    /// What some rows span, which must suit the type.
    fn span(&self, data_type: &DataType, offsets: &Offsets, rows: Range<u64>) -> Result<Range<u64>> {
        let span = offsets.span(self.stream, &rows)?;
        self.options.has_wide_offsets(data_type, span.end - span.start).map(|_| span)
    }
}

/// What an array's pointers point into. A consumer may move a child out, so each array owns its own buffers.
struct Private {
    _buffers: Vec<Option<Buffer>>,
    _event: Option<Box<SyncEvent>>,
    addresses: Vec<*const c_void>,
    _children: Vec<ArrowArray>,
    child_addresses: Vec<*const ArrowArray>,
}

impl Node {
    fn all_buffers(&self) -> Vec<&Buffer> {
        self.buffers.iter().flatten().chain(self.children.iter().flat_map(Self::all_buffers)).collect()
    }

    fn into_array(self, event: Option<Box<SyncEvent>>) -> ArrowArray {
        let addresses = self.buffers.iter().map(|buffer| buffer.as_ref().map_or(0, Buffer::address) as _).collect();
        let mut children: Vec<_> = self.children.into_iter().map(|child| child.into_array(None)).collect();
        let child_addresses = children.iter_mut().map(|child| ptr::from_mut(child).cast_const()).collect();
        let private =
            Private { _buffers: self.buffers, _event: event, addresses, _children: children, child_addresses };
        ArrowArray {
            length: self.len as i64,
            null_count: self.null_count,
            offset: self.offset as i64,
            n_buffers: private.addresses.len() as i64,
            n_children: private.child_addresses.len() as i64,
            buffers: private.addresses.as_ptr(),
            children: private.child_addresses.as_ptr(),
            dictionary: ptr::null(),
            release: Some(release),
            private_data: Box::into_raw(Box::new(private)).cast(),
        }
    }
}

unsafe extern "C" fn release(array: *mut ArrowArray) {
    // SAFETY: the consumer calls this once, with an array that `into_array` made.
    unsafe {
        (*array).release = None;
        drop(Box::from_raw((*array).private_data.cast::<Private>()));
    }
}
