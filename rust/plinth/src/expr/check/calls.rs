//! Finds the form of a function that suits its arguments, and fits them to its parameters.

use bytemuck::cast_slice;

use super::NodeChecker;
use crate::compute::keys;
use crate::compute::map::{Op, RegexOp, TimeOp, letters, regex, span_named, time_pattern, zone};
use crate::expr::Expr;
use crate::expr::functions::{DECODE, Function, Parameter};
use crate::expr::typed::{Constant, Operation, Term};
use crate::expr::types::{self, Class};
use crate::{DataType, Overflow, Result};

impl NodeChecker<'_, '_> {
    pub(super) fn call(&mut self, function: &'static Function, arguments: &[Expr], mode: Overflow) -> Result<Term> {
        let given = self.check_all(arguments)?;
        for form in function.forms(given.len()) {
            if let Some(fitted) =
                self.fit_all(form, &given).map_err(|error| error.at(format_args!("in {}", self.expr.brief())))?
                && let Some(result) = form.result_type(&fitted)
            {
                result.validate()?;
                return Ok(self.typed(result, Operation::Call(form, fitted, mode)));
            }
        }
        let kind =
            |term: &Term| format!("{}{}", if term.constant().is_some() { "a constant " } else { "" }, term.data_type);
        let kinds = Vec::from_iter(given.iter().map(kind)).join(", ");
        Err(self.mistake(format_args!("{} does not take {kinds}", function.name())))
    }

    fn fit_all(&mut self, form: &Function, given: &[Term]) -> Result<Option<Vec<Term>>> {
        let is_common = form.parameters().next() == Some(Parameter::Common);
        let common =
            given.iter().filter(|_| is_common).try_fold(DataType::Null, |all, it| types::common(&all, &it.data_type));
        let mut fitted = Vec::new();
        for (parameter, argument) in form.parameters().zip(given) {
            let argument = match parameter {
                Parameter::Zone | Parameter::Regex | Parameter::Letters | Parameter::TimePattern | Parameter::Span => {
                    self.compile(form, parameter, argument, given)?
                }
                Parameter::Common => {
                    common.as_ref().map(|common| self.cast_to(argument, common, Overflow::Raise)).transpose()?
                }
                _ => self.fit(parameter, argument, &given[0].data_type)?,
            };
            let Some(argument) = argument else { return Ok(None) };
            fitted.push(argument);
        }
        if let (Some(Parameter::Letters), Some(Op::Text(op))) = (form.parameters().nth(given.len()), form.op()) {
            fitted.push(self.table(cast_slice(&letters::table(op, None))));
        }
        Ok(Some(fitted))
    }

    fn fit(&mut self, parameter: Parameter, argument: &Term, first: &DataType) -> Result<Option<Term>> {
        let Some(to) = fitted_type(parameter, &argument.data_type, first) else { return Ok(None) };
        let fitted = self.cast_to(argument, &to, Overflow::Raise)?;
        Ok(match parameter {
            Parameter::Decoded => {
                Some(self.typed(DataType::String, Operation::Call(&DECODE, vec![fitted], Overflow::Raise)))
            }
            Parameter::Count | Parameter::Bytes => fitted.constant().is_some().then_some(fitted),
            _ => Some(fitted),
        })
    }

    /// The table for a constant string. A zone may also be given as its table.
    fn compile(
        &mut self,
        form: &Function,
        parameter: Parameter,
        argument: &Term,
        all: &[Term],
    ) -> Result<Option<Term>> {
        let Some(Constant::Bytes(bytes)) = argument.constant() else { return Ok(None) };
        let text = String::from_utf8_lossy(bytes);
        Ok(match (parameter, form.op()) {
            (Parameter::Zone, _) if argument.data_type == DataType::Binary => Some(argument.clone()),
            (Parameter::Zone, _) => Some(self.table(cast_slice(&zone::table(&text)?))),
            (Parameter::Letters, Some(Op::Text(op))) => Some(self.table(cast_slice(&letters::table(op, Some(&text))))),
            (Parameter::Regex, Some(Op::Regex(op))) => {
                Some(self.table(cast_slice(&regex::compile(op, &text, &groups_taken(op, all)?)?)))
            }
            (Parameter::TimePattern, Some(Op::Time(op))) => {
                Some(self.table(time_pattern::compile(&text, op == TimeOp::ParseByPattern)?.as_flattened()))
            }
            (Parameter::Span, Some(Op::Time(op))) => span_named(op, &text)
                .map(|span| self.typed(DataType::Int32, Operation::Constant(Constant::Exact(span.into())))),
            _ => unreachable!("no other function has such a parameter"),
        })
    }

    fn table(&mut self, bytes: &[u8]) -> Term {
        self.typed(DataType::Binary, Operation::Constant(Constant::Bytes(bytes.to_vec())))
    }
}

/// What a parameter converts a value of some type to, if it takes one.
fn fitted_type(parameter: Parameter, given: &DataType, first: &DataType) -> Option<DataType> {
    use {Class as C, DataType as T, Parameter as P};
    Some(match (parameter, Class::of(given), given) {
        (P::Any, ..) | (P::List, _, T::List(_)) | (P::Map, _, T::Map(_)) | (P::Struct, _, T::Struct(_)) => {
            given.clone()
        }
        (P::Ordered, ..) => keys::check_type(given).is_ok().then(|| given.clone())?,
        (P::Texts, _, T::List(element)) if Class::of(element.data_type()) == C::Bytes => given.clone(),
        (P::Boolean, C::Boolean | C::Null, _) => T::Boolean,
        (P::Int, C::Integer | C::Null, _) | (P::Count, C::Integer | C::Boolean | C::Null, _) => T::Int32,
        (P::Long, C::Integer | C::Null, _) | (P::Integer | P::Exact, C::Null, _) => T::Int64,
        (P::Double, C::Integer | C::Decimal | C::Float | C::Null, _) => T::Float64,
        (P::Integer, _, T::UInt64) => return None,
        (P::Integer | P::Exact, C::Integer, _) | (P::Exact, C::Decimal, _) | (P::Float, C::Float, _) => {
            types::in_spark(given)
        }
        (P::Text | P::Decoded | P::Bytes, C::Bytes, _) | (P::Binary, _, T::Binary | T::FixedBinary(_)) => given.clone(),
        (P::Text | P::Decoded | P::Bytes, C::Null, _) => T::String,
        (P::Date | P::DateOrTimestamp, _, T::Date | T::Null) => T::Date,
        (P::Timestamp | P::DateOrTimestamp, _, T::Timestamp { utc, .. }) => types::microseconds(*utc),
        (P::Timestamp, _, T::Date | T::Null) => types::microseconds(false),
        (P::Element, ..) => {
            let inside = first.children().first()?.data_type();
            let element = if let T::Map(_) = first { inside.children()[0].data_type() } else { inside };
            let holds_it = types::common(element, given).is_some_and(|common| common == types::in_spark(element));
            (holds_it && Class::of(element) != C::Opaque && *element != T::Float16).then(|| element.clone())?
        }
        _ => return None,
    })
}

/// The groups that a function takes from each match.
fn groups_taken(op: RegexOp, arguments: &[Term]) -> Result<Vec<u32>> {
    match (op, arguments.get(2).and_then(|last| last.constant())) {
        (RegexOp::Substitute, Some(Constant::Bytes(replacement))) => {
            regex::groups_in(&String::from_utf8_lossy(replacement))
        }
        (RegexOp::Extract | RegexOp::ExtractAll, Some(Constant::Exact(group))) => {
            Ok(vec![u32::try_from(*group).unwrap_or(u32::MAX)])
        }
        _ => Ok(Vec::new()),
    }
}
