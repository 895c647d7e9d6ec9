//! Writes expressions in the syntax that `parse` reads.

use std::fmt::{self, Debug, Display, Formatter};

use super::calendar::{date_text, time_text, timestamp_text};
use super::parse::{KEYWORDS, PARTS, PATTERNS, PRODUCTS};
use super::tree::{Arithmetic, Comparison, Junction, Node, Pattern};
use super::types::scale_of;
use super::{Expr, Literal};
use crate::{DataType, Scalar};

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Or,
    And,
    Not,
    Test,
    Sum,
    Product,
    Atom,
}

fn binding(node: &Node) -> Binding {
    match node {
        Node::Junction(Junction::Or, _) => Binding::Or,
        Node::Junction(Junction::And, _) => Binding::And,
        Node::Not(_) => Binding::Not,
        Node::Compare(..) | Node::In(..) | Node::Between(..) | Node::IsNull(_) => Binding::Test,
        Node::Match(Pattern::Like, ..) => Binding::Test,
        Node::Arithmetic(Arithmetic::Add | Arithmetic::Subtract, ..) => Binding::Sum,
        Node::Arithmetic(..) => Binding::Product,
        _ => Binding::Atom,
    }
}

/// An expression in parentheses, unless it binds at least this tightly.
struct Operand<'a>(&'a Expr, Binding);

impl Display for Operand<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if binding(self.0.node()) < self.1 { write!(out, "({})", self.0) } else { Display::fmt(self.0, out) }
    }
}

fn joined(items: &[Expr], least: Binding, separator: &str) -> String {
    items.iter().map(|item| Operand(item, least).to_string()).collect::<Vec<_>>().join(separator)
}

impl Display for Expr {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (sum, product) = (|expr| Operand(expr, Binding::Sum), |expr| Operand(expr, Binding::Product));
        match self.node() {
            Node::Column(name) if is_plain(name) => out.write_str(name),
            Node::Column(name) => write!(out, "`{}`", name.replace('`', "``")),
            Node::Literal(literal) => Display::fmt(literal, out),
            Node::Compare(comparison, a, b) => write!(out, "{} {} {}", sum(a), comparison.symbol(), sum(b)),
            Node::In(value, list) => write!(out, "{} in ({})", sum(value), joined(list, Binding::Or, ", ")),
            Node::Between(value, low, high) => write!(out, "{} between {} and {}", sum(value), sum(low), sum(high)),
            Node::Match(Pattern::Like, text, pattern) => write!(out, "{} like {}", sum(text), sum(pattern)),
            Node::Match(pattern, text, sought) => write!(out, "{}({text}, {sought})", name_in(&PATTERNS, *pattern)),
            Node::Part(part, time) => write!(out, "{}({time})", name_in(&PARTS, *part)),
            Node::IsNull(value) => write!(out, "{} is null", sum(value)),
            Node::Not(value) => match value.node() {
                Node::IsNull(value) => write!(out, "{} is not null", sum(value)),
                _ => write!(out, "not {}", Operand(value, Binding::Not)),
            },
            Node::Junction(Junction::And, terms) => out.write_str(&joined(terms, Binding::And, " and ")),
            Node::Junction(Junction::Or, terms) => out.write_str(&joined(terms, Binding::Or, " or ")),
            Node::If(condition, then, otherwise) => write!(out, "if({condition}, {then}, {otherwise})"),
            Node::Cast(value, to) => write!(out, "cast({value} as {to})"),
            Node::Arithmetic(Arithmetic::Add, a, b) => write!(out, "{} + {}", sum(a), product(b)),
            Node::Arithmetic(Arithmetic::Subtract, a, b) => write!(out, "{} - {}", sum(a), product(b)),
            Node::Arithmetic(operation, a, b) => {
                write!(out, "{} {} {}", product(a), name_in(&PRODUCTS, *operation), Operand(b, Binding::Atom))
            }
            Node::TooLarge => out.write_str("..."),
        }
    }
}

impl Debug for Expr {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "Expr({self})")
    }
}

fn name_in<T: PartialEq>(names: &[(&'static str, T)], named: T) -> &'static str {
    names.iter().find(|(_, each)| *each == named).expect("whatever can be built has a name").0
}

fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
        && !KEYWORDS.iter().any(|keyword| name.eq_ignore_ascii_case(keyword))
}

impl Comparison {
    pub(super) fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "=",
            Self::NotEqual => "<>",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
        }
    }
}

impl Display for Literal {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Self { data_type, value } = self;
        match (value, data_type) {
            (Scalar::Boolean(_), _) | (_, DataType::Null) | (Scalar::Integer(_), DataType::Int32) => {
                write!(out, "{value}")
            }
            (Scalar::Integer(_), DataType::Int8) => write!(out, "{value}Y"),
            (Scalar::Integer(_), DataType::Int16) => write!(out, "{value}S"),
            (Scalar::Integer(_), DataType::Int64) => write!(out, "{value}L"),
            (Scalar::Integer(days), DataType::Date) => write!(out, "date '{}'", date_text(*days as i64)),
            (Scalar::Integer(ticks), DataType::Time(_)) => {
                write!(out, "time '{}'", time_text(*ticks, scale_of(data_type)))
            }
            (Scalar::Integer(ticks), DataType::Timestamp { utc, .. }) => {
                write!(
                    out,
                    "timestamp '{}{}'",
                    timestamp_text(*ticks, scale_of(data_type)),
                    if *utc { "Z" } else { "" }
                )
            }
            (Scalar::Float(value), _) if !value.is_finite() => write!(out, "{data_type} '{value}'"),
            (Scalar::Float(value), DataType::Float32) => write!(out, "{:?}F", *value as f32),
            (Scalar::Float(value), _) => write!(out, "{value:?}D"),
            (Scalar::Decimal(value), _) if *self == Self::from(*value) => {
                write!(out, "{value}{}", if value.scale > 0 { "" } else { "BD" })
            }
            (Scalar::Bytes(bytes), _) => match std::str::from_utf8(bytes) {
                Ok(text) if *data_type == DataType::String => write!(out, "'{}'", text.replace('\'', "''")),
                _ => write!(out, "x'{}'", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>()),
            },
            _ => write!(out, "cast({value} as {data_type})"),
        }
    }
}
