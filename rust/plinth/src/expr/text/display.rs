//! Writes expressions in the syntax that `parse` reads.

use std::fmt::{self, Debug, Display, Formatter, Write};

use super::{CASTS, COMPARISONS, PRODUCTS, is_keyword, name_in};
use crate::Overflow;
use crate::expr::Expr;
use crate::expr::tree::{Arithmetic, Junction, Node, Part, Pattern};
use crate::limits::deeper;

const PATTERNS: [(&str, Pattern); 3] =
    [("startswith", Pattern::Prefix), ("endswith", Pattern::Suffix), ("contains", Pattern::Substring)];

const PARTS: [(&str, Part); 8] = [
    ("year", Part::Year),
    ("quarter", Part::Quarter),
    ("month", Part::Month),
    ("day", Part::Day),
    ("dayofweek", Part::DayOfWeek),
    ("hour", Part::Hour),
    ("minute", Part::Minute),
    ("second", Part::Second),
];

/// Arithmetic that does not raise is a function, whose name is its mode's and then one of these.
const VERBS: [(&str, Arithmetic); 5] = [
    ("add", Arithmetic::Add),
    ("subtract", Arithmetic::Subtract),
    ("multiply", Arithmetic::Multiply),
    ("divide", Arithmetic::Divide),
    ("mod", Arithmetic::Remainder),
];

/// A message has no more of an expression than this. One whose parts are shared may be too long ever to write out.
const BRIEF_BYTES: usize = 500;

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
        Node::Arithmetic(.., mode) if *mode != Overflow::Raise => Binding::Atom,
        Node::Arithmetic(Arithmetic::Add | Arithmetic::Subtract, ..) => Binding::Sum,
        Node::Arithmetic(..) => Binding::Product,
        Node::Alias(other) => binding(other.node()),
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

/// Some [`Operand`]s of one binding, with a separator between them.
struct Joined<'a>(&'a [Expr], Binding, &'a str);

impl Display for Joined<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Self(items, least, separator) = *self;
        for (index, item) in items.iter().enumerate() {
            write!(out, "{}{}", if index == 0 { "" } else { separator }, Operand(item, least))?;
        }
        Ok(())
    }
}

/// Text that refuses to grow past [`BRIEF_BYTES`].
struct Brief(String);

impl Write for Brief {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for letter in text.chars() {
            (self.0.len() < BRIEF_BYTES).then(|| self.0.push(letter)).ok_or(fmt::Error)?;
        }
        Ok(())
    }
}

impl Display for Expr {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        deeper(|| self.write(out))
    }
}

impl Expr {
    /// The start of its text, for a message.
    pub(crate) fn brief(&self) -> String {
        let mut brief = Brief(String::new());
        if write!(brief, "{self}").is_ok() { brief.0 } else { brief.0 + "..." }
    }

    fn write(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (sum, product) = (|expr| Operand(expr, Binding::Sum), |expr| Operand(expr, Binding::Product));
        match self.node() {
            Node::Column(name) if is_plain(name) => out.write_str(name),
            Node::Column(name) => write!(out, "`{}`", name.replace('`', "``")),
            Node::Literal(literal) => Display::fmt(literal, out),
            Node::Compare(comparison, a, b) => {
                write!(out, "{} {} {}", sum(a), name_in(&COMPARISONS, *comparison), sum(b))
            }
            Node::In(value, list) => write!(out, "{} in ({})", sum(value), Joined(list, Binding::Or, ", ")),
            Node::Between(value, low, high) => write!(out, "{} between {} and {}", sum(value), sum(low), sum(high)),
            Node::Match(Pattern::Like, text, pattern) => write!(out, "{} like {}", sum(text), sum(pattern)),
            Node::Match(pattern, text, sought) => write!(out, "{}({text}, {sought})", name_in(&PATTERNS, *pattern)),
            Node::Part(part, time) => write!(out, "{}({time})", name_in(&PARTS, *part)),
            Node::IsNull(value) => write!(out, "{} is null", sum(value)),
            Node::Not(value) => match value.node() {
                Node::IsNull(value) => write!(out, "{} is not null", sum(value)),
                _ => write!(out, "not {}", Operand(value, Binding::Not)),
            },
            Node::Negative(value) => write!(out, "-{}", Operand(value, Binding::Atom)),
            Node::Junction(Junction::And, terms) => Joined(terms, Binding::And, " and ").fmt(out),
            Node::Junction(Junction::Or, terms) => Joined(terms, Binding::Or, " or ").fmt(out),
            Node::If(condition, then, otherwise) => write!(out, "if({condition}, {then}, {otherwise})"),
            Node::Cast(value, to, mode) => write!(out, "{}({value} as {to})", name_in(&CASTS, *mode)),
            Node::Rounded(value, to) => write!(out, "cast({value} as {to})"),
            Node::Call(function, arguments, mode) => {
                let prefix = name_in(&CASTS, *mode).trim_end_matches("cast");
                write!(out, "{prefix}{}({})", function.name(), Joined(arguments, Binding::Or, ", "))
            }
            Node::Alias(other) => Display::fmt(other, out),
            Node::Arithmetic(operation, a, b, Overflow::Null) => {
                write!(out, "try_{}({a}, {b})", name_in(&VERBS, *operation))
            }
            Node::Arithmetic(operation, a, b, Overflow::Wrap) => {
                write!(out, "wrapping_{}({a}, {b})", name_in(&VERBS, *operation))
            }
            Node::Arithmetic(Arithmetic::Add, a, b, _) => write!(out, "{} + {}", sum(a), product(b)),
            Node::Arithmetic(Arithmetic::Subtract, a, b, _) => write!(out, "{} - {}", sum(a), product(b)),
            Node::Arithmetic(operation, a, b, _) => {
                write!(out, "{} {} {}", product(a), name_in(&PRODUCTS, *operation), Operand(b, Binding::Atom))
            }
            Node::TooLarge => out.write_str("..."),
        }
    }
}

impl Debug for Expr {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "Expr({})", self.brief())
    }
}

fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
        && !is_keyword(name)
}
