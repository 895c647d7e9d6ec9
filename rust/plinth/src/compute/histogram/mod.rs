//! Histograms: how many of a column's values lie in each of some bins.

mod abi;
mod axis;
mod bins;
mod cpu;
mod cuda;
mod exact;
mod rule;

use std::fmt::{self, Debug};

use self::axis::Axis;
pub use self::bins::Bins;
use crate::device::zeroed_vec;
use crate::error::error;
use crate::{Buffer, Column, DataType, Result, Scalar, Stream};

/// A 64-bit count for each bin, kept on a device, to which any number of columns are added. Nulls, NaNs and values
/// outside the bins are left out.
///
/// ```
/// use plinth::{Bins, Column, DataType, Device, Histogram};
///
/// let stream = Device::builder().open()?.new_stream()?;
/// let column = Column::new(DataType::UInt8, 5, stream.buffer_from(&[0, 2, 3, 9, 10])?, None)?;
/// let bins = Bins::even(4, 0, 10);
/// let mut histogram = Histogram::new(&stream, column.data_type(), &bins)?;
/// histogram.add(&stream, &column)?;
/// assert_eq!(histogram.counts(&stream)?, [2, 1, 0, 1]);
/// # Ok::<(), plinth::Error>(())
/// ```
pub struct Histogram {
    data_type: DataType,
    axis: Axis,
    plan: Option<cuda::Plan>,
    counts: Buffer,
}

impl Histogram {
    /// Empty bins on the stream's device, for columns of one type of number, date, time or timestamp.
    pub fn new(stream: &Stream, data_type: &DataType, bins: &Bins) -> Result<Self> {
        let axis = Axis::new(data_type, bins)?;
        let plan = if stream.device().is_gpu() { cuda::Plan::new(stream, &axis)? } else { None };
        let counts = stream.zeroed(bins.layout.count().saturating_mul(size_of::<u64>() as u64))?;
        Ok(Self { data_type: data_type.clone(), axis, plan, counts })
    }

    /// Queues the counting of a column's values, on any stream of the device. If this fails, none are counted.
    pub fn add(&mut self, stream: &Stream, column: &Column) -> Result<()> {
        stream.device().check_alive()?;
        if *column.data_type() != self.data_type {
            let (wanted, given) = (&self.data_type, column.data_type());
            return Err(error!(InvalidArgument, "a histogram of {wanted} cannot count a column of {given}"));
        }
        self.counts.check_on(Some(stream.device()))?;
        let values = column.own_values().expect("an axis is only for types of a fixed width");
        values.check_on(Some(stream.device()))?;
        match &self.plan {
            _ if column.is_empty() => Ok(()),
            _ if !stream.device().is_gpu() => cpu::add(&self.axis, column, &self.counts),
            Some(plan) => plan.add(stream, column, &values, &self.counts),
            None => Ok(()),
        }
    }

    /// The number of bins.
    pub fn bins(&self) -> u64 {
        self.counts.len() / size_of::<u64>() as u64
    }

    /// Where bin `index` starts, or for [`Self::bins`] where the last one ends. Unless the values are floats, an edge
    /// that lies between two of them is rounded up.
    pub fn edge(&self, index: u64) -> Option<Scalar> {
        (index <= self.bins()).then(|| self.axis.edge(index, &self.data_type))
    }

    /// Queues a copy of the counts so far into a column of [`DataType::UInt64`].
    pub fn to_column(&self, stream: &Stream) -> Result<Column> {
        let copy = stream.allocate(self.counts.len())?;
        stream.copy(&self.counts, &copy)?;
        Column::new(DataType::UInt64, self.bins(), copy, None)
    }

    /// Waits for the counts so far, and brings them to the host.
    pub fn counts(&self, stream: &Stream) -> Result<Vec<u64>> {
        let mut counts = zeroed_vec(self.bins())?;
        stream.download_bytes(&self.counts, bytemuck::cast_slice_mut(&mut counts)).map(|()| counts)
    }
}

impl Debug for Histogram {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Histogram({} bins of {} on {})", self.bins(), self.data_type, self.counts.device().choice())
    }
}
