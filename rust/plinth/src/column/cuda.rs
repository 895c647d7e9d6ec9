//! A column as kernels read it.

use super::{Column, Offsets};
use crate::Result;
use crate::device::{Bytes, Input, Work};

/// The whole of each of a column's own buffers. Those that it lacks are empty.
pub(crate) struct Inputs {
    pub values: Bytes,
    pub validity: Bytes,
    pub narrow_offsets: Input<u32>,
    pub wide_offsets: Input<u64>,
}

impl Column {
    /// Names its own buffers, which the work's kernels read.
    pub(crate) fn inputs(&self, work: &mut Work<'_>) -> Result<Inputs> {
        let (narrow_offsets, wide_offsets) = Offsets::inputs(self.offsets(), work)?;
        let (values, validity) = (work.optional_input(self.values())?, work.optional_input(self.validity())?);
        Ok(Inputs { values, validity, narrow_offsets, wide_offsets })
    }
}

impl Offsets {
    /// A span of each width, of which at most one is not empty.
    pub(crate) fn inputs(offsets: Option<&Self>, work: &mut Work<'_>) -> Result<(Input<u32>, Input<u64>)> {
        Ok(match offsets {
            Some(Self::Narrow(buffer)) => (work.input(buffer)?, Input::EMPTY),
            Some(Self::Wide(buffer)) => (Input::EMPTY, work.input(buffer)?),
            None => (Input::EMPTY, Input::EMPTY),
        })
    }
}
