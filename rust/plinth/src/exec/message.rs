//! A plan as JSON, which is how the Spark plugin sends one.
//!
//! Operators, like the parts of expressions, are one list in which each names earlier ones by their places.

use serde::Deserialize;

use super::{AggregateCall, Phase, Plan};
use crate::error::error;
use crate::expr::message::{self, Fields, OverflowMessage, Part, Type, earlier};
use crate::{Expr, Overflow, Reduction, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Message {
    expressions: Vec<Part>,
    /// The last is the root.
    operators: Vec<Operator>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
enum Operator {
    Input {
        fields: Fields,
    },
    Filter {
        input: usize,
        condition: usize,
    },
    Project {
        input: usize,
        columns: Named,
    },
    Limit {
        input: usize,
        start: u64,
        end: u64,
    },
    /// It gives buffers.
    Aggregate {
        input: usize,
        keys: Named,
        calls: Vec<Call>,
    },
    CallOut {
        input: usize,
        arguments: Vec<String>,
        results: Fields,
    },
    Rebatch {
        input: usize,
        bytes: u64,
    },
    Metered {
        input: usize,
        place: u16,
    },
}

/// Names and their expressions.
type Named = Vec<(String, usize)>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    name: String,
    #[serde(with = "ReductionMessage")]
    reduction: Reduction,
    of: Values,
    #[serde(with = "OverflowMessage")]
    overflow: Overflow,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Values {
    Rows,
    Expression(usize),
    Buffers(Type),
}

#[derive(Deserialize)]
#[serde(remote = "Reduction", rename_all = "snake_case")]
enum ReductionMessage {
    Count,
    Min,
    Max,
    Sum,
    Mean,
}

impl Plan {
    /// The plan that some JSON describes. The format is for Plinth's own Spark plugin, and may change in any release.
    pub fn from_message(message: &str) -> Result<Self> {
        let Message { expressions, operators } = message::parse(message)?;
        let (exprs, mut plans) = (message::build(expressions)?, Vec::new());
        for operator in operators {
            plans.push(operator.build(&plans, &exprs)?);
        }
        plans.pop().ok_or_else(|| error!(InvalidArgument, "the message has no operator"))
    }
}

impl Operator {
    fn build(self, plans: &[Plan], exprs: &[Expr]) -> Result<Plan> {
        let plan = |place| earlier(plans, place);
        let named =
            |all: Named| all.into_iter().map(|(name, at)| Ok((name, earlier(exprs, at)?))).collect::<Result<Vec<_>>>();
        match self {
            Self::Input { fields } => Ok(Plan::input(&fields.into_schema()?)),
            Self::Filter { input, condition } => plan(input)?.filter(earlier(exprs, condition)?),
            Self::Project { input, columns } => plan(input)?.project(named(columns)?),
            Self::Limit { input, start, end } => Ok(plan(input)?.limit(start..end)),
            Self::Aggregate { input, keys, calls } => {
                let calls = calls.into_iter().map(|call| call.build(exprs)).collect::<Result<Vec<_>>>()?;
                plan(input)?.aggregate(Phase::Partial, named(keys)?, calls)
            }
            Self::CallOut { input, arguments, results } => plan(input)?.call_out(arguments, &results.into_schema()?),
            Self::Rebatch { input, bytes } => Ok(plan(input)?.rebatch(bytes)),
            Self::Metered { input, place } => Ok(plan(input)?.metered(place)),
        }
    }
}

impl Call {
    fn build(self, exprs: &[Expr]) -> Result<AggregateCall> {
        let call = match self.of {
            Values::Rows => AggregateCall::count_rows(self.name),
            Values::Expression(values) => AggregateCall::new(self.name, self.reduction, earlier(exprs, values)?),
            Values::Buffers(values) => AggregateCall::of_buffers(self.name, self.reduction, values.into()),
        };
        Ok(call.on_overflow(self.overflow))
    }
}
