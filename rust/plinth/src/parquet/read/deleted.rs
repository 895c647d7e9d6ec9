//! Rows that a table has deleted, though its files still hold them.

use std::collections::BTreeMap;

use arrow_buffer::{BooleanBufferBuilder, Buffer};

use super::plan::{BatchPlan, Segment};
use crate::{Column, DataType, Result, Stream};

/// For some parts of a scan, a bit for each row of the file that is set if the row is kept. Later rows are all kept.
#[derive(Clone, Debug, Default)]
pub(super) struct DeletedRows(BTreeMap<usize, Buffer>);

impl DeletedRows {
    pub fn add(&mut self, part: usize, deleted: &[u8]) {
        self.0.insert(part, deleted.iter().map(|bits| !bits).collect());
    }

    /// Which of a plan's rows are kept, unless they all are.
    pub fn mask(&self, stream: &Stream, plan: &BatchPlan) -> Result<Option<Column>> {
        if !plan.segments.iter().any(|segment| self.0.contains_key(&segment.part)) {
            return Ok(None);
        }
        let mut mask = BooleanBufferBuilder::new(0);
        plan.segments.iter().for_each(|segment| self.append(segment, &mut mask));
        let mask = mask.finish();
        let upload = || Column::new(DataType::Boolean, plan.rows, stream.buffer_from(mask.values())?, None);
        (mask.count_set_bits() < mask.len()).then(upload).transpose()
    }

    fn append(&self, segment: &Segment, mask: &mut BooleanBufferBuilder) {
        let (kept, first) = (self.0.get(&segment.part).map_or(&[][..], Buffer::as_slice), segment.first_row());
        for rows in segment.rows.ranges() {
            let [start, end] =
                [rows.start, rows.end].map(|row| (first.saturating_add(row) as usize).min(8 * kept.len()));
            mask.append_packed_range(start..end, kept);
            mask.append_n((rows.end - rows.start) as usize - (end - start), true);
        }
    }
}
