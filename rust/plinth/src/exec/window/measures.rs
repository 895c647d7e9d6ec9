//! What a window makes of each frame: a count, and perhaps a value.

use serde::Deserialize;

use super::frames::{Edge, Frames};
use crate::compute::map::constant;
use crate::compute::{nested, result_type, rows};
use crate::exec::sheet::Sheet;
use crate::expr::Node;
use crate::{Column, DataType, Expr, Reduction, Result, Schema, col};

/// Each gives a count. One that names a column counts the values in the frame that are not null.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Measure {
    Rows,
    /// Counts the rows that are the first of their peers, as a dense rank does.
    Leaders,
    Count(String),
    /// It is null where it overflows.
    Sum(String),
    Min(String),
    Max(String),
    /// The population variance.
    Variance(String),
    /// A value counted from 1 or back from -1, or null if there are fewer. Unless it `skips_nulls`, those count too.
    Nth {
        values: String,
        place: i64,
        skips_nulls: bool,
    },
}

impl Measure {
    fn reduction(&self) -> Option<(Reduction, &str)> {
        match self {
            Self::Sum(values) => Some((Reduction::Sum, values)),
            Self::Min(values) => Some((Reduction::Min, values)),
            Self::Max(values) => Some((Reduction::Max, values)),
            Self::Variance(values) => Some((Reduction::PopulationVariance, values)),
            _ => None,
        }
    }

    pub fn value_type(&self, schema: &Schema) -> Result<Option<DataType>> {
        let type_of = |name: &str| schema.find(name).map(|place| schema.fields()[place].data_type());
        match (self, self.reduction()) {
            (_, Some((reduction, values))) => {
                reduction.check(type_of(values)?).and(type_of(values)).map(|from| Some(result_type(reduction, from)))
            }
            (Self::Nth { values, .. }, _) => type_of(values).cloned().map(Some),
            (Self::Count(values), _) => type_of(values).map(|_| None),
            _ => Ok(None),
        }
    }

    /// Whether the later rows of a partition need only the results of the last earlier one.
    pub fn can_carry_over(&self, frame: &[Edge; 2]) -> bool {
        match (self, frame) {
            (Self::Variance(_) | Self::Nth { place: ..-1 | 2.., .. }, _) => false,
            (Self::Rows, [Edge::PartitionStart, Edge::PeersStart]) => true,
            _ => matches!(frame, [Edge::PartitionStart, Edge::Row(1) | Edge::PeersEnd]),
        }
    }

    pub fn looks_at_peers(&self, frame: &[Edge; 2]) -> bool {
        matches!(self, Self::Leaders) || frame[1] != Edge::Row(1)
    }

    /// The count of each frame, and then its value if it has one.
    pub fn over(&self, frames: &Frames<'_>, frame: &[Edge; 2]) -> Result<Vec<Column>> {
        let (stream, edges, counted) = (frames.stream, frames.edges(frame)?, self.counted(frames)?);
        // How many of the rows that count lie before each edge.
        let [before, until] = match &counted {
            Some(counted) => {
                let counts =
                    stream.concat(&[constant(stream, 0)?, stream.inclusive_scan(counted, Reduction::Count)?])?;
                let at = |edge| stream.take_rows(std::slice::from_ref(&counts), &rows::list_of(edge), false);
                [at(&edges[0])?.remove(0), at(&edges[1])?.remove(0)]
            }
            None => edges.clone(),
        };
        let sheet = Sheet::new(stream, "before", &before).with("until", &until);
        let mut results = vec![sheet.compute("wrapping_subtract(until, before)")?];
        if let Some((reduction, values)) = self.reduction() {
            results.push(stream.reduce_frames(
                frames.batch.column(values)?,
                &edges.each_ref().map(rows::list_of),
                reduction,
            )?);
        } else if let Self::Nth { values, place, .. } = self {
            let (least, rank) = (place.unsigned_abs().max(1), if *place > 0 { "before - 1" } else { "until" });
            let mut picks = sheet.compute(&format!("if(until - before >= {least}, {rank} + {place}, null)"))?;
            if let Some(counted) = &counted {
                let is_counted = Sheet::new(stream, "value", counted).compute("value is not null")?;
                picks = stream.gather(&rows::as_column(stream.rows_where(&is_counted)?)?, &picks)?;
            }
            results.push(stream.gather(frames.batch.column(values)?, &picks)?);
        }
        Ok(results)
    }

    /// A column that is null in the rows that do not count, unless all of them do.
    fn counted(&self, frames: &Frames<'_>) -> Result<Option<Column>> {
        let values = match self {
            Self::Rows | Self::Nth { skips_nulls: false, .. } => return Ok(None),
            Self::Leaders => {
                return frames
                    .sheet
                    .with("leader", &frames.edge(&Edge::PeersStart)?)
                    .compute("if(leader = row, true, null)")
                    .map(Some);
            }
            Self::Count(name) | Self::Sum(name) | Self::Min(name) | Self::Max(name) | Self::Variance(name) => name,
            Self::Nth { values, .. } => values,
        };
        let values = frames.batch.column(values)?;
        Ok((values.validity().is_some() || *values.data_type() == DataType::Null).then(|| values.clone()))
    }

    /// Corrects its `own` results for a part whose first partition began in earlier parts. Those had so many `rows` of
    /// it, and the last of them had the `earlier` results.
    pub fn with_carry(
        &self,
        frames: &Frames<'_>,
        own: &[Column],
        rows: u64,
        earlier: &[Column],
    ) -> Result<Vec<Column>> {
        let (stream, sheet) = (frames.stream, frames.sheet.with("count", &own[0]));
        if let Self::Rows = self {
            return Ok(vec![sheet.compute(&format!("count + if(first = 0, {rows}, 0)"))?]);
        }
        let shared = |place: usize| nested::repeated(stream, &earlier[place], frames.batch.rows());
        let sheet = sheet.with("carried", &sheet.with("shared", &shared(0)?).compute("if(first = 0, shared, 0)")?);
        let mut results = vec![sheet.compute("count + carried")?];
        if let Some(value) = own.get(1) {
            let both = match self {
                Self::Min(_) => "least(earlier, value)".parse()?,
                Self::Max(_) => "greatest(earlier, value)".parse()?,
                Self::Nth { place, .. } => col(if *place > 0 { "earlier" } else { "value" }),
                _ => sum_as(value.data_type())?,
            };
            let either = "carried = 0"
                .parse::<Expr>()?
                .if_else(col("value"), "count = 0".parse::<Expr>()?.if_else(col("earlier"), both));
            results.push(
                sheet
                    .with("value", value)
                    .with("earlier", &shared(1)?)
                    .evaluate(&either.cast(value.data_type().clone()))?,
            );
        }
        Ok(results)
    }
}

/// A sum of decimals must keep its scale.
fn sum_as(result: &DataType) -> Result<Expr> {
    let sum = "try_add(earlier, value)".parse()?;
    Ok(if let DataType::Decimal { .. } = result { Expr::new(Node::Rounded(sum, result.clone())) } else { sum })
}
