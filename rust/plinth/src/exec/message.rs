//! A plan as JSON, which is how the Spark plugin sends one.
//!
//! Operators, like the parts of expressions, are one list in which each names earlier ones by their places.

use serde::Deserialize;

use super::aggregate::Fold;
use super::window::WindowCall;
use super::{AggregateCall, Join, JoinKind, Partitioning, Phase, Plan, SortKey};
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
    /// Always the partial phase, which gives buffers.
    Aggregate {
        input: usize,
        keys: Named,
        calls: Vec<Call>,
        /// Names, and the state of each row.
        folds: Vec<(String, Fold, usize)>,
    },
    Join(JoinMessage),
    /// It gives only the first `count`, if there is one.
    Sort {
        input: usize,
        keys: Vec<Key>,
        count: Option<u64>,
    },
    Sample {
        input: usize,
        count: u64,
    },
    /// It stashes only the first `kept` columns.
    Exchange {
        input: usize,
        kept: usize,
        by: Rule,
    },
    CallOut {
        input: usize,
        arguments: Vec<String>,
        results: Fields,
        /// A condition, and the most bytes of a batch.
        only: Option<(usize, u64)>,
    },
    Expand {
        input: usize,
        names: Vec<String>,
        projections: Vec<Vec<usize>>,
    },
    Explode {
        input: usize,
        keeps_empty: bool,
    },
    Window {
        input: usize,
        keys: Vec<Key>,
        partitioning: usize,
        calls: Vec<WindowCall>,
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JoinMessage {
    left: usize,
    /// The right side.
    input: usize,
    #[serde(with = "KindMessage")]
    kind: JoinKind,
    /// For each key, its left and right expressions, and whether it is null-safe.
    keys: Vec<(usize, usize, bool)>,
    condition: Option<usize>,
    builds_left: bool,
    columns: Vec<String>,
    /// If the built rows are the same for every task, a number that tells them from any others.
    broadcast: Option<u64>,
}

#[derive(Deserialize)]
#[serde(remote = "JoinKind", rename_all = "snake_case")]
enum KindMessage {
    Inner,
    LeftOuter,
    RightOuter,
    FullOuter,
    Semi,
    Anti,
    NullAwareAnti,
    Existence,
}

/// An expression, whether it is descending, and whether its nulls come first.
#[derive(Deserialize)]
struct Key(usize, bool, bool);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
enum Rule {
    Hash {
        keys: Vec<usize>,
        count: u32,
    },
    /// The bounds are the rows of an operator.
    Range {
        keys: Vec<Key>,
        bounds: usize,
    },
    RoundRobin(u32),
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
        let listed = |all: Vec<usize>| all.into_iter().map(|at| earlier(exprs, at)).collect::<Result<Vec<_>>>();
        let named =
            |all: Named| all.into_iter().map(|(name, at)| Ok((name, earlier(exprs, at)?))).collect::<Result<Vec<_>>>();
        match self {
            Self::Input { fields } => Ok(Plan::input(&fields.into_schema()?)),
            Self::Filter { input, condition } => plan(input)?.filter(earlier(exprs, condition)?),
            Self::Project { input, columns } => plan(input)?.project(named(columns)?),
            Self::Limit { input, start, end } => Ok(plan(input)?.limit(start..end)),
            Self::Aggregate { input, keys, calls, folds } => {
                let folds =
                    folds.into_iter().map(|(name, fold, at)| Ok(AggregateCall::fold(name, fold, earlier(exprs, at)?)));
                let calls = calls.into_iter().map(|call| call.build(exprs)).chain(folds).collect::<Result<Vec<_>>>()?;
                plan(input)?.aggregate(Phase::Partial, named(keys)?, calls)
            }
            Self::Join(join) => join.build(plans, exprs),
            Self::Sort { input, keys, count: None } => plan(input)?.sort(&sort_keys(keys, exprs)?),
            Self::Sort { input, keys, count: Some(count) } => plan(input)?.top(&sort_keys(keys, exprs)?, count),
            Self::Sample { input, count } => Ok(plan(input)?.sample(count)),
            Self::Exchange { input, kept, by: Rule::Hash { keys, count } } => {
                plan(input)?.exchange_first(kept, &Partitioning::hash(listed(keys)?, count))
            }
            Self::Exchange { input, kept, by: Rule::Range { keys, bounds } } => {
                plan(input)?.exchange_by_range(kept, &sort_keys(keys, exprs)?, &plan(bounds)?)
            }
            Self::Exchange { input, kept, by: Rule::RoundRobin(count) } => {
                plan(input)?.exchange_first(kept, &Partitioning::round_robin(count, 0))
            }
            Self::CallOut { input, arguments, results, only } => {
                let only =
                    only.map(|(condition, bytes)| earlier(exprs, condition).map(|it| (it, bytes))).transpose()?;
                plan(input)?.call_out_for(arguments, &results.into_schema()?, only)
            }
            Self::Expand { input, names, projections } => {
                plan(input)?.expand(names, &projections.into_iter().map(listed).collect::<Result<Vec<_>>>()?)
            }
            Self::Explode { input, keeps_empty } => plan(input)?.explode(keeps_empty),
            Self::Window { input, keys, partitioning, calls } => {
                plan(input)?.window(&sort_keys(keys, exprs)?, partitioning, calls)
            }
            Self::Rebatch { input, bytes } => Ok(plan(input)?.rebatch(bytes)),
            Self::Metered { input, place } => Ok(plan(input)?.metered(place)),
        }
    }
}

impl JoinMessage {
    fn build(self, plans: &[Plan], exprs: &[Expr]) -> Result<Plan> {
        let mut join = Join::new(self.kind).columns(self.columns);
        for (left, right, is_null_safe) in self.keys {
            let on = if is_null_safe { Join::on_null_safe } else { Join::on };
            join = on(join, earlier(exprs, left)?, earlier(exprs, right)?);
        }
        join = self.condition.map(|place| earlier(exprs, place)).transpose()?.into_iter().fold(join, Join::condition);
        join = if self.builds_left { join.build_left() } else { join };
        earlier(plans, self.left)?.join_sharing(&earlier(plans, self.input)?, &join, self.broadcast.is_some())
    }
}

fn sort_keys(keys: Vec<Key>, exprs: &[Expr]) -> Result<Vec<SortKey>> {
    let build = |Key(place, is_descending, has_nulls_first)| {
        let order = if is_descending { SortKey::descending } else { SortKey::ascending };
        Ok(order(earlier(exprs, place)?).nulls_first(has_nulls_first))
    };
    keys.into_iter().map(build).collect()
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
