//! A condition as `and`s and `or`s of terms, which shows what evidence is worth fetching.

use crate::expr::{Condition, Extent, Junction, Node, Verdict};
use crate::{Expr, Result, Scalar, Schema};

/// A part of a condition that is not taken apart further.
pub(super) struct Term {
    pub expr: Expr,
    /// Its columns' places in the whole condition's schema.
    pub columns: Vec<usize>,
    /// Over just those columns.
    condition: Condition,
}

impl Term {
    /// Whether a row with this value in the term's only column may pass it.
    pub fn passes_at(&self, value: &Scalar, extents: &[Extent]) -> bool {
        let extent = match value {
            Scalar::Null => Extent::NULLS,
            _ => Extent {
                bounds: Some((value.clone(), value.clone())),
                has_nulls: false,
                has_nans: false,
                ..extents[self.columns[0]].clone()
            },
        };
        self.condition.judge(&[extent]).may_pass
    }

    fn judge(&self, extents: &[Extent]) -> Verdict {
        self.condition.judge(&Vec::from_iter(self.columns.iter().map(|&column| extents[column].clone())))
    }
}

enum Clause {
    Term(usize),
    Junction(Junction, Vec<Clause>),
}

impl Clause {
    fn may_pass(&self, term_may_pass: &[bool]) -> bool {
        match self {
            Self::Term(index) => term_may_pass[*index],
            Self::Junction(Junction::And, clauses) => clauses.iter().all(|clause| clause.may_pass(term_may_pass)),
            Self::Junction(Junction::Or, clauses) => clauses.iter().any(|clause| clause.may_pass(term_may_pass)),
        }
    }
}

pub(super) struct Terms {
    pub list: Vec<Term>,
    clause: Clause,
}

impl Terms {
    pub fn new(expr: &Expr, schema: &Schema) -> Result<Self> {
        let mut list = Vec::new();
        split(expr, schema, &mut list).map(|clause| Self { list, clause })
    }

    /// The terms that `extents` leave in doubt and that some evidence could refute. There are none unless refuting
    /// them all would rule the rows out.
    pub fn worth_refuting(&self, extents: &[Extent], can_refute: impl Fn(&Term) -> bool) -> Vec<usize> {
        let is_open = |(_, term): &(usize, &Term)| {
            let verdict = term.judge(extents);
            verdict.may_pass && verdict.may_refuse && can_refute(term)
        };
        let open: Vec<_> = self.list.iter().enumerate().filter(is_open).map(|(index, _)| index).collect();
        if open.is_empty() || self.may_pass(extents, &open) { Vec::new() } else { open }
    }

    /// Whether a row may pass, if the `refuted` terms are true in none.
    pub fn may_pass(&self, extents: &[Extent], refuted: &[usize]) -> bool {
        let mut may_pass: Vec<_> = self.list.iter().map(|term| term.judge(extents).may_pass).collect();
        refuted.iter().for_each(|&term| may_pass[term] = false);
        self.clause.may_pass(&may_pass)
    }
}

/// The two ends of a range are terms of their own, since the bounds of a chunk usually show that each is met.
fn split(expr: &Expr, schema: &Schema, terms: &mut Vec<Term>) -> Result<Clause> {
    let columns: Vec<_> = expr.columns().iter().filter_map(|name| schema.index_of(name)).collect();
    let (junction, parts) = match expr.node() {
        Node::Junction(junction, parts) if expr.is_modest() && (*junction == Junction::And || columns.len() > 1) => {
            (*junction, parts.clone())
        }
        Node::Between(value, low, high) => {
            (Junction::And, vec![value.clone().ge(low.clone()), value.clone().le(high.clone())])
        }
        _ => {
            let own = Schema::new(columns.iter().map(|&column| schema.fields()[column].clone()));
            terms.push(Term { expr: expr.clone(), columns, condition: Condition::new(expr, &own)? });
            return Ok(Clause::Term(terms.len() - 1));
        }
    };
    let clauses = parts.iter().map(|part| split(part, schema, terms));
    Ok(Clause::Junction(junction, clauses.collect::<Result<_>>()?))
}
