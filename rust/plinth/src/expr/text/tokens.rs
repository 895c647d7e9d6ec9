//! Cuts an expression's text into words, symbols, numbers and quoted text.

use crate::error::error;
use crate::{Error, Result};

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
