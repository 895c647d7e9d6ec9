//! The modes of operations that can fail.

/// What becomes of a result that does not fit its type. A division by zero counts as one.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum Overflow {
    /// It is an *invalid argument*, as in Spark's ANSI mode.
    #[default]
    Raise,
    /// As in Spark with ANSI mode off: integers and dates wrap around, a float that is cast to an integer saturates,
    /// and anything else is null.
    Wrap,
    /// It is null, as in Spark's `try_` functions.
    Null,
}
