//! A join that has met the schemas of its sides, in terms of which is built and which probes.

use super::output::Picked;
use super::{Join, JoinKind, KeyPair};
use crate::compute::keys;
use crate::error::error;
use crate::exec::filter::bind_condition;
use crate::expr::Bound;
use crate::{DataType, Expr, Field, Result, Schema};

/// The places of the sides, wherever there is one thing for each.
pub(super) const PROBE: usize = 0;
pub(super) const BUILT: usize = 1;

pub(super) struct BoundJoin {
    pub sides: [Side; 2],
    /// For each key, whether a null equals a null.
    pub null_safe: Vec<bool>,
    /// With the columns that it reads.
    pub condition: Option<(Bound, Picked)>,
    pub output: Picked,
    pub gives_pairs: bool,
    /// Whether it is a null-aware anti join that was not rewritten as a nested loop.
    pub is_not_in: bool,
    pub batch_bytes: Option<u64>,
}

pub(super) struct Side {
    pub schema: Schema,
    pub keys: Bound,
    pub remainder: Remainder,
}

/// Which of a side's rows the join gives on their own, beside any pairs.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Remainder {
    Nothing,
    Unmatched,
    Matched,
    /// Every row, with its mark as one more column.
    Flagged,
}

impl BoundJoin {
    pub fn new(join: &Join, left: &Schema, right: &Schema) -> Result<Self> {
        let has_plain_key = matches!(join.keys[..], [KeyPair { is_null_safe: false, .. }]);
        if join.kind == JoinKind::NullAwareAnti && (!has_plain_key || join.condition.is_some() || join.builds_left) {
            return Self::new(&as_nested_loop(join), left, right);
        }
        let (remainders, gives_pairs) = shape_of(join.kind);
        let side = |schema: &Schema, key: fn(&KeyPair) -> &Expr, remainder, name| -> Result<Side> {
            let keys = Bound::new(&Vec::from_iter(join.keys.iter().map(key).cloned()), schema);
            Ok(Side { schema: schema.clone(), keys: keys.map_err(|error| error.at(name))?, remainder })
        };
        let mut sides = [
            side(left, |it| &it.left, remainders[0], "left key")?,
            side(right, |it| &it.right, remainders[1], "right key")?,
        ];
        for (left, right) in sides[0].keys.types().iter().zip(sides[1].keys.types()) {
            keys::check_type(left)?;
            if !left.is_like(right) {
                return Err(error!(InvalidArgument, "a left key of {left} cannot be joined to a right one of {right}"));
            }
        }
        let roles = if join.builds_left { [BUILT, PROBE] } else { [PROBE, BUILT] };
        let both = Picked::all(roles[0], left).beside(Picked::all(roles[1], right));
        let output = output_of(&sides, roles, gives_pairs);
        let bind = |condition: &Expr| {
            let inputs =
                both.named(both.schema().roots_of(&condition.columns())).map_err(|error| error.at("filter"))?;
            Ok((bind_condition(condition, inputs.schema())?, inputs))
        };
        sides.rotate_left(join.builds_left.into());
        Ok(Self {
            sides,
            null_safe: join.keys.iter().map(|key| key.is_null_safe).collect(),
            condition: join.condition.as_ref().map(bind).transpose()?,
            output: join.columns.as_ref().map(|names| output.named(names)).transpose()?.unwrap_or(output),
            gives_pairs,
            is_not_in: join.kind == JoinKind::NullAwareAnti,
            batch_bytes: join.batch_bytes,
        })
    }

    pub fn has_keys(&self) -> bool {
        !self.null_safe.is_empty()
    }

    /// Whether it must look at each pair of rows whose keys are equal.
    pub fn visits_pairs(&self) -> bool {
        self.gives_pairs || self.condition.is_some()
    }

    /// Whether a side's rows can give anything where the other side has none.
    pub fn gives_alone(&self, side: usize) -> bool {
        matches!(self.sides[side].remainder, Remainder::Unmatched | Remainder::Flagged)
    }
}

/// The remainders of the left and the right, and whether there are pairs too.
fn shape_of(kind: JoinKind) -> ([Remainder; 2], bool) {
    use Remainder::{Flagged, Matched, Nothing, Unmatched};
    match kind {
        JoinKind::Inner => ([Nothing, Nothing], true),
        JoinKind::LeftOuter => ([Unmatched, Nothing], true),
        JoinKind::RightOuter => ([Nothing, Unmatched], true),
        JoinKind::FullOuter => ([Unmatched, Unmatched], true),
        JoinKind::Semi => ([Matched, Nothing], false),
        JoinKind::Anti | JoinKind::NullAwareAnti => ([Unmatched, Nothing], false),
        JoinKind::Existence => ([Flagged, Nothing], false),
    }
}

fn output_of([left, right]: &[Side; 2], roles: [usize; 2], gives_pairs: bool) -> Picked {
    let beside = |own: &Side, other: &Side| {
        let may_be_missing = gives_pairs && other.remainder == Remainder::Unmatched;
        let fields = own.schema.fields().iter().map(|it| it.clone().with_nullable(it.is_nullable() || may_be_missing));
        let flag = (own.remainder == Remainder::Flagged).then(|| Field::new("exists", DataType::Boolean, false));
        Schema::new(fields.chain(flag))
    };
    let lefts = Picked::all(roles[0], &beside(left, right));
    if gives_pairs { lefts.beside(Picked::all(roles[1], &beside(right, left))) } else { lefts }
}

/// No table can find the keys that a null matches, except where there is one key and nothing else.
fn as_nested_loop(join: &Join) -> Join {
    let may_match = |KeyPair { left, right, is_null_safe }: &KeyPair| {
        let (left, right) = (left.clone(), right.clone());
        let (nulls, equal) = ([left.clone().is_null(), right.clone().is_null()], left.eq(right));
        equal.or(nulls.into_iter().reduce(if *is_null_safe { Expr::and } else { Expr::or }).expect("there are two"))
    };
    let condition = join.keys.iter().map(may_match).chain(join.condition.clone()).reduce(Expr::and);
    Join { kind: JoinKind::Anti, keys: Vec::new(), condition, ..join.clone() }
}
