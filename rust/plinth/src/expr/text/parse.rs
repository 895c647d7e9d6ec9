//! Reads expressions from a small part of Spark's SQL. Keywords may be in any case.
//!
//! ```text
//! or       = and {"or" and}
//! and      = not {"and" not}
//! not      = "not" not | test
//! test     = sum [comparison sum | "is" ["not"] "null" | ["not"] ("in" list | "between" sum "and" sum | "like" sum)]
//! sum      = product {("+" | "-" | "||") product}
//! product  = signed {("*" | "/" | "%") signed}
//! signed   = {"-" | "+"} atom
//! atom     = "(" or ")" | number | string | "true" | "false" | "null" | name string | name list | name
//!          | cast "(" or "as" type ")" | "case" "when" or "then" or {"when" or "then" or} ["else" or] "end"
//! cast     = "cast" | "try_cast" | "wrapping_cast"
//! list     = "(" [or {"," or}] ")"
//! ```

use std::str::FromStr;

use super::tokens::{Token, Tokens};
use super::{CASTS, COMPARISONS, PRODUCTS, constants, is_keyword, meaning_in};
use crate::expr::check::too_large;
use crate::expr::tree::Node;
use crate::expr::types::microseconds;
use crate::expr::{Expr, Literal, col, lit};
use crate::limits::{EXPRESSION_LEVELS, deeper};
use crate::{DataType, Error, Overflow, Result};

impl FromStr for Expr {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parser = Parser { tokens: Tokens::new(text)?, depth: 0 };
        let expr = parser.or()?;
        if parser.tokens.peek() == &Token::End { Ok(expr) } else { Err(parser.tokens.expected("an operator")) }
    }
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    depth: u32,
}

impl Parser<'_> {
    fn or(&mut self) -> Result<Expr> {
        self.chain("or", Self::and, Expr::or)
    }

    fn and(&mut self) -> Result<Expr> {
        self.chain("and", Self::not, Expr::and)
    }

    fn chain(
        &mut self,
        operator: &str,
        term: fn(&mut Self) -> Result<Expr>,
        join: fn(Expr, Expr) -> Expr,
    ) -> Result<Expr> {
        let mut expr = term(self)?;
        while self.tokens.accept(operator)? {
            expr = join(expr, term(self)?);
        }
        Ok(expr)
    }

    /// Every recursion passes through here.
    fn not(&mut self) -> Result<Expr> {
        if self.depth == EXPRESSION_LEVELS {
            return Err(too_large());
        }
        self.depth += 1;
        let expr = deeper(|| if self.tokens.accept("not")? { self.not().map(|expr| !expr) } else { self.test() })?;
        self.depth -= 1;
        Ok(expr)
    }

    fn test(&mut self) -> Result<Expr> {
        let value = self.sum()?;
        for (symbol, comparison) in COMPARISONS {
            if self.tokens.accept(symbol)? {
                return Ok(value.compare(comparison, self.sum()?));
            }
        }
        if self.tokens.accept("<=>")? {
            return Ok(Expr::of("equal_null", [value, self.sum()?]));
        }
        let (is_null_test, is_negated) = (self.tokens.accept("is")?, self.tokens.accept("not")?);
        let test = if is_null_test {
            self.tokens.expect("null").map(|()| value.is_null())?
        } else if self.tokens.accept("in")? {
            self.tokens.expect("(")?;
            value.is_in(self.list()?)
        } else if self.tokens.accept("between")? {
            value.between(self.sum()?, self.tokens.expect("and").and_then(|()| self.sum())?)
        } else if self.tokens.accept("like")? {
            value.like(self.sum()?)
        } else if is_negated {
            return Err(self.tokens.expected("\"in\", \"between\" or \"like\""));
        } else {
            value
        };
        Ok(if is_negated { !test } else { test })
    }

    fn sum(&mut self) -> Result<Expr> {
        let mut expr = self.product()?;
        loop {
            if self.tokens.accept("+")? {
                expr = expr + self.product()?;
            } else if self.tokens.accept("-")? {
                expr = expr - self.product()?;
            } else if self.tokens.accept("||")? {
                expr = Expr::of("concat", [expr, self.product()?]);
            } else {
                return Ok(expr);
            }
        }
    }

    fn product(&mut self) -> Result<Expr> {
        let mut expr = self.signed()?;
        while let Token::Symbol(symbol) = *self.tokens.peek()
            && let Some(operation) = meaning_in(&PRODUCTS, symbol)
        {
            self.tokens.advance()?;
            expr = Expr::new(Node::Arithmetic(operation, expr, self.signed()?, Overflow::Raise));
        }
        Ok(expr)
    }

    /// A number takes the last minus as its own, so that the least integer of a type can be written.
    fn signed(&mut self) -> Result<Expr> {
        let mut minuses = 0;
        while let Token::Symbol(sign @ ("-" | "+")) = *self.tokens.peek() {
            minuses += usize::from(sign == "-");
            self.tokens.advance()?;
        }
        let (value, minuses) = match self.tokens.peek() {
            Token::Number(_) if minuses > 0 => (self.leaf("-")?, minuses - 1),
            _ => (self.atom()?, minuses),
        };
        Ok((0..minuses).fold(value, |value, _| -value))
    }

    fn atom(&mut self) -> Result<Expr> {
        if self.tokens.accept("(")? {
            let inner = self.or()?;
            self.tokens.expect(")").map(|()| inner)
        } else if self.tokens.accept("cast")? {
            self.tokens.expect("(").and_then(|()| self.cast(Overflow::Raise))
        } else if self.tokens.accept("case")? {
            self.case()
        } else if let Token::Word(name) = *self.tokens.peek()
            && !is_keyword(name)
        {
            self.tokens.advance()?;
            self.named(name)
        } else {
            self.leaf("")
        }
    }

    fn leaf(&mut self, sign: &str) -> Result<Expr> {
        let leaf = match self.tokens.peek() {
            Token::Number(digits) => constants::number(&format!("{sign}{digits}")).map(lit),
            Token::Quoted(name) => Some(col(name)),
            Token::Text(text) => Some(lit(text.as_str())),
            Token::Word(word) if word.eq_ignore_ascii_case("null") => Some(lit(Literal::NULL)),
            Token::Word(word) => word.to_lowercase().parse::<bool>().ok().map(lit),
            _ => None,
        };
        let leaf = leaf.ok_or_else(|| self.tokens.expected("a value"))?;
        self.tokens.advance().map(|()| leaf)
    }

    /// A typed constant, a call or a column.
    fn named(&mut self, name: &str) -> Result<Expr> {
        if let Token::Text(text) = self.tokens.peek() {
            let literal =
                constants::typed(name, text).ok_or_else(|| self.tokens.expected(&format!("a valid {name}")))?;
            return self.tokens.advance().map(|()| lit(literal));
        }
        if !self.tokens.accept("(")? {
            return Ok(col(name));
        }
        if let Some(mode) = meaning_in(&CASTS, name) {
            return self.cast(mode);
        }
        Expr::call(name, self.list()?).map_err(|error| self.tokens.error(error.message()))
    }

    /// What follows an opening parenthesis.
    fn list(&mut self) -> Result<Vec<Expr>> {
        let mut items = Vec::new();
        while !self.tokens.accept(")")? {
            if !items.is_empty() {
                self.tokens.expect(",")?;
            }
            items.push(self.or()?);
        }
        Ok(items)
    }

    fn case(&mut self) -> Result<Expr> {
        let mut branches = Vec::new();
        self.tokens.expect("when")?;
        while branches.is_empty() || self.tokens.accept("when")? {
            branches.push((self.or()?, self.tokens.expect("then").and_then(|()| self.or())?));
        }
        let otherwise = if self.tokens.accept("else")? { self.or()? } else { lit(Literal::NULL) };
        self.tokens.expect("end")?;
        Ok(branches.into_iter().rfold(otherwise, |otherwise, (condition, then)| condition.if_else(then, otherwise)))
    }

    /// What follows the opening parenthesis of a cast.
    fn cast(&mut self, mode: Overflow) -> Result<Expr> {
        let value = self.or()?;
        self.tokens.expect("as")?;
        let to = self.data_type()?;
        self.tokens.expect(")").map(|()| value.cast(to).on_overflow(mode))
    }

    fn data_type(&mut self) -> Result<DataType> {
        if self.tokens.accept("decimal")? {
            self.tokens.expect("(")?;
            let precision = self.small_number()?;
            let scale = if self.tokens.accept(",")? { self.small_number()? } else { 0 };
            return self.tokens.expect(")").map(|()| DataType::Decimal { precision, scale });
        }
        if self.tokens.accept("timestamp")? {
            let has_unit = self.tokens.accept("(")? && self.tokens.expect("us").map(|()| true)?;
            let utc = has_unit && self.tokens.accept(",")? && self.tokens.expect("UTC").map(|()| true)?;
            return if has_unit { self.tokens.expect(")") } else { Ok(()) }.map(|()| microseconds(utc));
        }
        let Token::Word(name) = *self.tokens.peek() else { return Err(self.tokens.expected("a type")) };
        let data_type = constants::type_named(name).ok_or_else(|| self.tokens.expected("a type"))?;
        self.tokens.advance().map(|()| data_type)
    }

    fn small_number<T: FromStr>(&mut self) -> Result<T> {
        let number = if let Token::Number(digits) = self.tokens.peek() { digits.parse().ok() } else { None };
        let number = number.ok_or_else(|| self.tokens.expected("a number of digits"))?;
        self.tokens.advance().map(|()| number)
    }
}
