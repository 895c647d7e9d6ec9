//! The words, symbols and constants of an expression's text.

use super::Literal;
use super::calendar::{parse_date, parse_time, parse_timestamp};
use crate::error::error;
use crate::{DataType, Decimal, Error, Result, Scalar, TimeUnit};

/// A symbol comes before any that it starts with.
const SYMBOLS: [&str; 18] =
    ["<=>", "||", "<=", "<>", ">=", "==", "!=", "<", ">", "=", "+", "-", "*", "/", "%", "(", ")", ","];

#[derive(PartialEq)]
pub(super) enum Token<'a> {
    Word(&'a str),
    Symbol(&'a str),
    /// Digits, with any point, exponent and suffix.
    Number(&'a str),
    /// What is in 'single quotes'.
    Text(String),
    /// What is in `backquotes`.
    Quoted(String),
    End,
}

pub(super) struct Tokens<'a> {
    text: &'a str,
    next: Token<'a>,
    /// Where `next` starts and ends.
    start: usize,
    end: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        let mut tokens = Self { text, next: Token::End, start: 0, end: 0 };
        tokens.advance().map(|()| tokens)
    }

    pub fn peek(&self) -> &Token<'a> {
        &self.next
    }

    pub fn advance(&mut self) -> Result<()> {
        let rest = self.text[self.end..].trim_start();
        self.start = self.text.len() - rest.len();
        let (token, len) = first_token(rest).map_err(|problem| self.error(&problem))?;
        (self.next, self.end) = (token, self.start + len);
        Ok(())
    }

    /// Steps over the next token if it is this word or symbol.
    pub fn accept(&mut self, wanted: &str) -> Result<bool> {
        match self.next {
            Token::Word(found) | Token::Symbol(found) if found.eq_ignore_ascii_case(wanted) => {
                self.advance().map(|()| true)
            }
            _ => Ok(false),
        }
    }

    pub fn expect(&mut self, wanted: &str) -> Result<()> {
        if self.accept(wanted)? { Ok(()) } else { Err(self.expected(&format!("{wanted:?}"))) }
    }

    pub fn expected(&self, wanted: &str) -> Error {
        let found = if self.next == Token::End { "the end" } else { &self.text[self.start..self.end] };
        self.error(&format!("expected {wanted}, found {found}"))
    }

    pub fn error(&self, problem: &str) -> Error {
        let position = self.text[..self.start].chars().count() + 1;
        error!(InvalidArgument, "at character {position} of the expression: {problem}")
    }
}

/// The token that `text` starts with, and its length.
fn first_token(text: &str) -> std::result::Result<(Token<'_>, usize), String> {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    Ok(match text.chars().next() {
        None => (Token::End, 0),
        Some('\'') => unquote(text, '\'').map(|(text, len)| (Token::Text(text), len))?,
        Some('`') => unquote(text, '`').map(|(name, len)| (Token::Quoted(name), len))?,
        Some('0'..='9' | '.') => {
            let is_exponent_sign = |at: usize, letter| matches!(letter, '+' | '-') && text[..at].ends_with(['e', 'E']);
            let mut letters = text.char_indices();
            let end =
                letters.find(|&(at, letter)| !(is_in_word(letter) || letter == '.' || is_exponent_sign(at, letter)));
            let len = end.map_or(text.len(), |(at, _)| at);
            (Token::Number(&text[..len]), len)
        }
        Some(first) if is_in_word(first) => {
            let goes_on = |at: usize| text[at + 1..].starts_with(|next: char| next.is_alphabetic() || next == '_');
            let end = text.char_indices().find(|&(at, letter)| !(is_in_word(letter) || letter == '.' && goes_on(at)));
            let len = end.map_or(text.len(), |(at, _)| at);
            (Token::Word(&text[..len]), len)
        }
        Some('"' | '“' | '‘' | '’') => {
            return Err("strings take 'single quotes', and names take `backquotes`".into());
        }
        Some(first) => {
            let symbol = SYMBOLS.iter().find(|symbol| text.starts_with(*symbol));
            let symbol = symbol.ok_or_else(|| format!("there is no operator {first:?}"))?;
            (Token::Symbol(symbol), symbol.len())
        }
    })
}

/// What lies between the quotes, where a doubled quote stands for one, and the length with them.
fn unquote(text: &str, quote: char) -> std::result::Result<(String, usize), &'static str> {
    let mut end = 0;
    while text[end..].starts_with(quote) {
        end += text[end + 1..].find(quote).ok_or("the quote is never closed")? + 2;
    }
    Ok((text[1..end - 1].replace(&format!("{quote}{quote}"), &quote.to_string()), end))
}

/// As in Spark, a number with a point is a decimal, one with an exponent is a double, and a suffix can say otherwise.
pub(super) fn number(text: &str) -> Option<Literal> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let decimal = || {
        let scale = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        Some(Decimal::new(digits.replacen('.', "", 1).parse().ok()?, scale.try_into().ok()?).into())
    };
    match text[digits.len()..].to_lowercase().as_str() {
        "y" => parsed::<i8>(digits),
        "s" => parsed::<i16>(digits),
        "l" => parsed::<i64>(digits),
        "f" => parsed::<f32>(digits),
        "d" => parsed::<f64>(digits),
        "bd" => decimal(),
        "" if digits.contains(['e', 'E']) => parsed::<f64>(digits),
        "" => parsed::<i32>(digits).or_else(|| parsed::<i64>(digits)).or_else(decimal),
        _ => None,
    }
}

fn parsed<T: std::str::FromStr + Into<Literal>>(text: &str) -> Option<Literal> {
    text.parse::<T>().ok().map(T::into)
}

/// A constant such as `date '1994-01-01'`.
pub(super) fn typed(name: &str, text: &str) -> Option<Literal> {
    let unit = |scale| match scale {
        3 => TimeUnit::Millisecond,
        6 => TimeUnit::Microsecond,
        _ => TimeUnit::Nanosecond,
    };
    match name.to_lowercase().as_str() {
        "date" => Some(Literal::date(parse_date(text)?.try_into().ok()?)),
        "time" => {
            let (ticks, scale) = parse_time(text)?;
            Literal::new(DataType::Time(unit(scale)), Scalar::Integer(ticks)).ok()
        }
        "timestamp" => {
            let (ticks, scale) = parse_timestamp(text.strip_suffix('Z').unwrap_or(text))?;
            Literal::new(DataType::Timestamp { unit: unit(scale), utc: text.ends_with('Z') }, Scalar::Integer(ticks))
                .ok()
        }
        "x" if text.bytes().all(|digit| digit.is_ascii_hexdigit()) => {
            let bytes = (0..text.len()).step_by(2).map(|at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok());
            Some(bytes.collect::<Option<Vec<_>>>()?.as_slice().into())
        }
        name => match type_named(name)? {
            DataType::Float32 => parsed::<f32>(text),
            DataType::Float64 => parsed::<f64>(text),
            _ => None,
        },
    }
}

/// A type without parameters, by Plinth's name for it or Spark's.
pub(super) fn type_named(name: &str) -> Option<DataType> {
    Some(match name.to_lowercase().as_str() {
        "boolean" => DataType::Boolean,
        "int8" | "tinyint" => DataType::Int8,
        "int16" | "smallint" => DataType::Int16,
        "int32" | "int" => DataType::Int32,
        "int64" | "bigint" => DataType::Int64,
        "uint8" => DataType::UInt8,
        "uint16" => DataType::UInt16,
        "uint32" => DataType::UInt32,
        "uint64" => DataType::UInt64,
        "float32" | "float" => DataType::Float32,
        "float64" | "double" => DataType::Float64,
        "date" => DataType::Date,
        "string" => DataType::String,
        "binary" => DataType::Binary,
        _ => return None,
    })
}
