//! Reads the part of Java's syntax that needs no backtracking. The rest is *unsupported*.
//!
//! ```text
//! pattern  = ["(?" {"i" | "s"} ")"] choice
//! choice   = {atom [("*" | "+" | "?" | "{" n ["," [n]] "}") ["?"]]} ["|" choice]
//! atom     = character | escape | "." | "^" | "$" | "[" ["^"] {item ["-" item]} "]"
//!          | "(" ["?:" | "?<" name ">"] choice ")"
//! ```

use std::ops::RangeInclusive;

use super::super::abi::{AT_END, AT_LAST_BREAK, AT_START};
use crate::error::error;
use crate::{Error, Result};

const MOST_LEVELS: u32 = 50;

/// Code points, in ranges that may overlap.
pub(super) type Set = Vec<RangeInclusive<u32>>;

pub(super) enum Tree {
    Character(Set),
    /// It holds where the context has this bit.
    Anchor(u32),
    Sequence(Vec<Tree>),
    Choice(Vec<Tree>),
    Group(u32, Box<Tree>),
    Repeat {
        body: Box<Tree>,
        least: u32,
        most: Option<u32>,
        is_greedy: bool,
    },
}

impl Tree {
    fn can_be_empty(&self) -> bool {
        match self {
            Self::Character(_) => false,
            Self::Anchor(_) => true,
            Self::Sequence(parts) => parts.iter().all(Self::can_be_empty),
            Self::Choice(parts) => parts.iter().any(Self::can_be_empty),
            Self::Group(_, body) => body.can_be_empty(),
            Self::Repeat { body, least, .. } => *least == 0 || body.can_be_empty(),
        }
    }
}

/// The tree, and how many groups it has.
pub(super) fn parse(pattern: &str) -> Result<(Tree, u32)> {
    let flagged = pattern.strip_prefix("(?").and_then(|rest| rest.split_once(')'));
    let (flags, rest) = flagged.filter(|(flags, _)| flags.chars().all(|it| "is".contains(it))).unwrap_or(("", pattern));
    let mut parser = Parser { rest, groups: 0, ignores_case: flags.contains('i'), dot_is_all: flags.contains('s') };
    let tree = parser.choice(0)?;
    if parser.rest.is_empty() { Ok((tree, parser.groups)) } else { Err(parser.refusal()) }
}

struct Parser<'a> {
    rest: &'a str,
    groups: u32,
    /// That of ASCII letters alone, as in Java.
    ignores_case: bool,
    dot_is_all: bool,
}

impl Parser<'_> {
    fn accept(&mut self, wanted: &str) -> bool {
        self.rest.strip_prefix(wanted).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Result<char> {
        let next = self.rest.chars().next().ok_or_else(|| self.refusal())?;
        self.rest = &self.rest[next.len_utf8()..];
        Ok(next)
    }

    fn refusal(&self) -> Error {
        error!(Unsupported, "what comes before {:?} is malformed, or needs backtracking", self.rest)
    }

    fn choice(&mut self, level: u32) -> Result<Tree> {
        let mut branches = Vec::new();
        while branches.is_empty() || self.accept("|") {
            let mut parts = Vec::new();
            while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
                let atom = if self.accept("\\Q") { self.quoted(&mut parts)? } else { self.atom(level)? };
                parts.push(self.repeated(atom)?);
            }
            branches.push(Tree::Sequence(parts));
        }
        Ok(Tree::Choice(branches))
    }

    /// Adds all but the last character of a quotation, and gives that.
    fn quoted(&mut self, parts: &mut Vec<Tree>) -> Result<Tree> {
        let (quoted, rest) = self.rest.split_once("\\E").unwrap_or((self.rest, ""));
        parts.extend(quoted.chars().map(|character| Tree::Character(self.with_cases(only(character)))));
        self.rest = rest;
        parts.pop_if(|_| !quoted.is_empty()).ok_or_else(|| self.refusal())
    }

    fn repeated(&mut self, body: Tree) -> Result<Tree> {
        let (least, most) = match self.rest.chars().next() {
            Some('*') => self.next().map(|_| (0, None))?,
            Some('+') => self.next().map(|_| (1, None))?,
            Some('?') => self.next().map(|_| (0, Some(1)))?,
            Some('{') => self.counts().ok_or_else(|| self.refusal())?,
            _ => return Ok(body),
        };
        // Java stops at a turn that takes nothing, in ways that depend on how it compiled the loop.
        if body.can_be_empty() && most != Some(1) {
            return Err(self.refusal());
        }
        Ok(Tree::Repeat { body: Box::new(body), least, most, is_greedy: !self.accept("?") })
    }

    fn counts(&mut self) -> Option<(u32, Option<u32>)> {
        let (counts, rest) = self.rest[1..].split_once('}').filter(|(counts, _)| !counts.contains('+'))?;
        let (least, most) = counts.split_once(',').unwrap_or((counts, counts));
        let (least, most) = (least.parse().ok()?, if most.is_empty() { None } else { Some(most.parse().ok()?) });
        self.rest = rest;
        most.is_none_or(|most| most >= least && most > 0).then_some((least, most))
    }

    fn atom(&mut self, level: u32) -> Result<Tree> {
        let anchors =
            [("^", AT_START), ("\\A", AT_START), ("$", AT_LAST_BREAK), ("\\Z", AT_LAST_BREAK), ("\\z", AT_END)];
        if let Some((_, context)) = anchors.into_iter().find(|(anchor, _)| self.accept(anchor)) {
            return Ok(Tree::Anchor(context));
        }
        Ok(Tree::Character(match self.next()? {
            '(' if level < MOST_LEVELS => return self.group(level + 1),
            '(' | '*' | '+' | '?' | '{' => return Err(self.refusal()),
            '[' => self.class()?,
            '.' if self.dot_is_all => complement(Vec::new()),
            '.' => complement(set_of(&["\n\n", "\r\r", "\u{85}\u{85}", "\u{2028}\u{2029}"])),
            '\\' => self.escape().map(|set| self.with_cases(set))?,
            character => self.with_cases(only(character)),
        }))
    }

    fn group(&mut self, level: u32) -> Result<Tree> {
        let captures = !self.accept("?:");
        let named = self.rest.strip_prefix("?<").and_then(|rest| rest.split_once('>'));
        if let Some((_, rest)) = named.filter(|(name, _)| captures && name.chars().all(|it| it.is_ascii_alphanumeric()))
        {
            self.rest = rest;
        }
        self.groups += u32::from(captures);
        let (number, body) = (self.groups, self.choice(level)?);
        self.next().map(|_| if captures { Tree::Group(number, Box::new(body)) } else { body })
    }

    fn class(&mut self) -> Result<Set> {
        let (is_negated, mut set) = (self.accept("^"), Set::new());
        while set.is_empty() || !self.accept("]") {
            let first = self.item()?;
            if self.rest.starts_with("-]") || !self.accept("-") {
                set.extend(first);
                continue;
            }
            match (&first[..], &self.item()?[..]) {
                ([low], [high])
                    if low.start() == low.end() && high.start() == high.end() && low.end() <= high.end() =>
                {
                    set.push(*low.start()..=*high.end());
                }
                _ => return Err(self.refusal()),
            }
        }
        Ok(if is_negated { complement(self.with_cases(set)) } else { self.with_cases(set) })
    }

    fn item(&mut self) -> Result<Set> {
        match self.next()? {
            '\\' => self.escape(),
            '[' | ']' => Err(self.refusal()),
            '&' if self.rest.starts_with('&') => Err(self.refusal()),
            character => Ok(only(character)),
        }
    }

    fn escape(&mut self) -> Result<Set> {
        let letter = self.next()?;
        let set = match letter.to_ascii_lowercase() {
            'd' => set_of(&["09"]),
            'w' => set_of(&["09", "AZ", "__", "az"]),
            's' => set_of(&["\t\r", "  "]),
            _ => return self.escaped(letter).map(only).ok_or_else(|| self.refusal()),
        };
        Ok(if letter.is_uppercase() { complement(set) } else { set })
    }

    fn escaped(&mut self, letter: char) -> Option<char> {
        match letter {
            'x' | 'u' => {
                let (digits, rest) = self.rest.split_at_checked(if letter == 'x' { 2 } else { 4 })?;
                self.rest = rest;
                char::from_u32(digits.chars().try_fold(0, |code, digit| Some(16 * code + digit.to_digit(16)?))?)
            }
            _ if letter.is_ascii_alphanumeric() => "\t\n\r\x0c\x07\x1b".chars().nth("tnrfae".find(letter)?),
            other => Some(other),
        }
    }

    fn with_cases(&self, mut set: Set) -> Set {
        let letters = ('A'..='Z').chain('a'..='z').map(u32::from).filter(|_| self.ignores_case);
        let others = letters.filter(|letter| set.iter().any(|range| range.contains(&(letter ^ 0x20))));
        set.extend(Vec::from_iter(others.map(|letter| letter..=letter)));
        set
    }
}

fn only(character: char) -> Set {
    vec![character.into()..=character.into()]
}

/// Each range is given as its first character and its last.
fn set_of(ranges: &[&str]) -> Set {
    let range = |ends: &&str| Some(ends.chars().next()?.into()..=ends.chars().last()?.into());
    ranges.iter().filter_map(range).collect()
}

fn complement(mut set: Set) -> Set {
    let (mut others, mut next, beyond) = (Set::new(), 0, u32::from(char::MAX) + 1);
    set.sort_by_key(|range| *range.start());
    for range in set.into_iter().chain([beyond..=beyond]) {
        others.extend((next < *range.start()).then(|| next..=range.start() - 1));
        next = next.max(range.end() + 1);
    }
    others
}
