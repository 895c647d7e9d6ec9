//! Bins as a caller describes them.

use crate::Scalar;

/// Where a histogram's bins lie. Each holds its lower edge and not its upper. [`Histogram::new`](super::Histogram::new)
/// checks them.
///
/// A bound is an integer, a float or a [`Decimal`](crate::Decimal), and may lie outside the column's type.
/// For floats it is rounded to a double. For other types it must be a whole number of the column's steps: ones, days,
/// units of time, or a decimal's last digit.
#[derive(Clone, Debug, PartialEq)]
pub struct Bins {
    pub(super) layout: Layout<Scalar>,
    pub(super) includes_upper: bool,
}

impl Bins {
    /// `count` bins of one width, from `lower` to `upper`.
    pub fn even(count: u64, lower: impl Into<Scalar>, upper: impl Into<Scalar>) -> Self {
        let (lower, upper) = (lower.into(), upper.into());
        Self { layout: Layout::Even { count, lower, upper }, includes_upper: false }
    }

    /// A bin between each edge and the next. The edges must increase.
    pub fn edges(edges: impl IntoIterator<Item = impl Into<Scalar>>) -> Self {
        Self { layout: Layout::Edges(edges.into_iter().map(Into::into).collect()), includes_upper: false }
    }

    /// Makes the last bin hold its upper edge too.
    #[must_use]
    pub fn including_upper(self) -> Self {
        Self { includes_upper: true, ..self }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Layout<T> {
    Even { count: u64, lower: T, upper: T },
    Edges(Vec<T>),
}

impl<T> Layout<T> {
    pub fn count(&self) -> u64 {
        match self {
            Self::Even { count, .. } => *count,
            Self::Edges(edges) => edges.len().saturating_sub(1) as u64,
        }
    }

    /// The first edge and the last. There must be a bin.
    pub fn ends(&self) -> (&T, &T) {
        match self {
            Self::Even { lower, upper, .. } => (lower, upper),
            Self::Edges(edges) => (&edges[0], &edges[edges.len() - 1]),
        }
    }
}
