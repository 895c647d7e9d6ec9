//! Functions by name. A new one is an entry in `registry.rs`, and then every language has it through the text of
//! expressions.

mod columns;
mod registry;
mod results;

use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;
use std::ptr;

pub(super) use self::columns::Call;
pub(super) use self::registry::{CASTS, DECODE, RELABEL};
use self::registry::{FOR_PLANS, SECTIONS};
use super::tree::{Expr, Node};
use super::typed::Term;
use crate::compute::map::{Mapped, Mapping, Op};
use crate::error::error;
use crate::{DataType, Error, Overflow, Result};

/// One form of a function. Those of one name are tried in order.
pub(crate) struct Function {
    /// Its name, and then its arguments in parentheses.
    usage: &'static str,
    /// For the manual. Without one, it shares the row of the entry before.
    #[cfg_attr(not(test), expect(dead_code))]
    summary: &'static str,
    body: Body,
}

enum Body {
    /// It is short for another expression of its arguments.
    Expands(RangeInclusive<usize>, fn(Vec<Expr>) -> Expr),
    Computes(&'static [Parameter], ResultType, Primitive),
}

/// The type of a result, if the arguments suit each other.
type ResultType = fn(&[Term]) -> Option<DataType>;

enum Primitive {
    OfRows(Op),
    OfColumns { run: fn(&Call<'_>) -> Result<Mapped>, takes_nulls: bool, can_fail: bool },
}

/// What an argument must be, and what it is converted to.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Parameter {
    Any,
    /// Of any type that has no map in it.
    Ordered,
    /// Of the type that all the arguments have in common.
    Common,
    Boolean,
    Int,
    Long,
    Double,
    /// A signed integer, which keeps its width.
    Integer,
    /// The same, or a decimal.
    Exact,
    /// A float, which keeps its width.
    Float,
    Text,
    Binary,
    /// Text, which is made valid as Java would.
    Decoded,
    Date,
    /// It is converted to microseconds.
    Timestamp,
    DateOrTimestamp,
    List,
    /// A list of strings.
    Texts,
    Map,
    Struct,
    /// Of the type of the first argument's elements or keys, which are not nested.
    Element,
    /// A constant integer.
    Count,
    /// A constant string or binary.
    Bytes,
    /// The name of a time zone. This and the next three are constant strings, which are compiled to tables.
    Zone,
    Regex,
    /// The characters beyond ASCII whose case may change.
    Letters,
    TimePattern,
    /// A constant string that names a unit of time, such as `'month'`.
    Span,
    /// No argument. Those after it may be left out.
    Optional,
    /// No argument. The one before it may come again and again.
    More,
}

impl Function {
    pub fn name(&self) -> &'static str {
        self.usage.split_once('(').map_or(self.usage, |(name, _)| name)
    }

    /// The forms with its name that take `count` arguments.
    pub(super) fn forms(&'static self, count: usize) -> impl Iterator<Item = &'static Self> {
        all().chain(FOR_PLANS).filter(move |form| form.name() == self.name() && form.takes(count))
    }

    fn takes(&self, count: usize) -> bool {
        match &self.body {
            Body::Expands(counts, _) => counts.contains(&count),
            Body::Computes(parameters, ..) => {
                let least = parameters.iter().take_while(|it| !matches!(it, Parameter::Optional | Parameter::More));
                count >= least.count() && self.parameters().take(count).count() == count
            }
        }
    }

    /// One for each argument that it can take.
    pub(super) fn parameters(&self) -> impl Iterator<Item = Parameter> {
        let listed = self.computation().0;
        let again = if let [.., last, Parameter::More] = listed { Some(*last) } else { None };
        let once = listed.iter().copied().filter(|it| !matches!(it, Parameter::Optional | Parameter::More));
        once.chain(again.into_iter().cycle())
    }

    pub(super) fn result_type(&self, arguments: &[Term]) -> Option<DataType> {
        self.computation().1(arguments)
    }

    pub(super) fn op(&self) -> Option<Op> {
        if let Primitive::OfRows(op) = self.computation().2 { Some(*op) } else { None }
    }

    /// Whether it needs the arguments after one that is null.
    pub(super) fn takes_nulls(&self) -> bool {
        match self.computation().2 {
            Primitive::OfRows(op) => op.takes_nulls(),
            Primitive::OfColumns { takes_nulls, .. } => *takes_nulls,
        }
    }

    /// Whether a row may make it an error in some mode.
    pub(super) fn raises(&self, mode: Overflow) -> bool {
        mode == Overflow::Raise
            && match self.computation().2 {
                Primitive::OfRows(op) => op.can_fail(),
                Primitive::OfColumns { can_fail, .. } => *can_fail,
            }
    }

    pub(super) fn run(&self, call: &Call<'_>) -> Result<Mapped> {
        match self.computation().2 {
            Primitive::OfRows(op) => {
                let zone_place = self.parameters().take(call.columns.len()).position(|it| it == Parameter::Zone);
                Mapping { zone_place, ..call.mapping(*op, &call.term.data_type) }.run(call.stream)
            }
            Primitive::OfColumns { run, .. } => run(call),
        }
    }

    fn computation(&self) -> (&'static [Parameter], ResultType, &Primitive) {
        match &self.body {
            Body::Computes(parameters, result, primitive) => (parameters, *result, primitive),
            Body::Expands(..) => unreachable!("no call is made of it"),
        }
    }
}

fn all() -> impl Iterator<Item = &'static Function> + Clone {
    SECTIONS.iter().flat_map(|(_, functions)| *functions)
}

/// Gives the forms of a function that was called wrongly, or the nearest name to one that is unknown.
fn no_such_call(name: &str, count: usize) -> Error {
    let forms = Vec::from_iter(all().filter(|form| form.name() == name).map(|form| form.usage));
    if !forms.is_empty() {
        let shown = forms.iter().filter(|usage| usage.contains('(')).map(|usage| format!("; use {usage}"));
        return error!(InvalidArgument, "{name} does not take {count} values{}", String::from_iter(shown));
    }
    let likeness = |other: &str| strsim::jaro_winkler(name, other);
    let nearest = all().map(Function::name).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    error!(InvalidArgument, "unknown function {name}; the nearest is {}", nearest.expect("there are functions"))
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        ptr::hash(self, state);
    }
}

impl Expr {
    /// The function of this name, in any case, as the text of an expression would call it. An operator such as `+` or
    /// `and` is a function too. With `try_` or `wrapping_` before its name, it has [that mode](Self::on_overflow).
    pub fn call(name: &str, arguments: impl IntoIterator<Item = Self>) -> Result<Self> {
        Self::call_among(all(), name, Vec::from_iter(arguments))
    }

    /// The same, but it also finds the functions that only plans use.
    pub(crate) fn call_in_plan(name: &str, arguments: impl IntoIterator<Item = Self>) -> Result<Self> {
        Self::call_among(all().chain(FOR_PLANS), name, Vec::from_iter(arguments))
    }

    /// The same for a call that Plinth itself has written.
    pub(crate) fn of(name: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        Self::call_in_plan(name, arguments).expect("it is in the registry")
    }

    fn call_among(
        mut known: impl Iterator<Item = &'static Function>,
        name: &str,
        arguments: Vec<Self>,
    ) -> Result<Self> {
        let whole = name.to_ascii_lowercase();
        let modes = [("try_", Overflow::Null), ("wrapping_", Overflow::Wrap)];
        let moded = modes.into_iter().find_map(|(prefix, mode)| Some((whole.strip_prefix(prefix)?, Some(mode))));
        let (plain, mode) = moded.unwrap_or((&whole, None));
        let call = match known.find(|function| function.name() == plain && function.takes(arguments.len())) {
            Some(Function { body: Body::Expands(_, expand), .. }) => expand(arguments),
            Some(function) => Self::new(Node::Call(function, arguments, Overflow::Raise)),
            None => return Err(no_such_call(plain, arguments.len())),
        };
        Ok(mode.into_iter().fold(call, Self::on_overflow))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With `PLINTH_WRITE_MANUAL` set, it makes them so.
    #[test]
    fn the_manuals_tables_are_the_registrys() {
        let mut tables = String::new();
        for (title, functions) in SECTIONS {
            tables += &format!("\n## {title}\n\n| Function | Gives |\n| --- | --- |\n");
            for row in functions.chunk_by(|_, next| next.summary.is_empty()) {
                let usages = row.iter().filter(|it| it.usage.contains('(')).map(|it| format!("`{}`", it.usage));
                tables += &format!("| {} | {} |\n", Vec::from_iter(usages).join(", "), row[0].summary);
            }
        }
        let (path, start) = (concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/functions.md"), "registry. -->\n");
        let manual = std::fs::read_to_string(path).unwrap();
        let wanted = format!("{}{start}{tables}", manual.split_once(start).unwrap().0);
        if std::env::var_os("PLINTH_WRITE_MANUAL").is_some() {
            return std::fs::write(path, wanted).unwrap();
        }
        assert!(manual == wanted, "docs/functions.md is out of date: run this test with PLINTH_WRITE_MANUAL=1");
    }
}
