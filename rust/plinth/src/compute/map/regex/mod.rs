//! Regular expressions, which find what Java's do, in time that grows only with the text.
//!
//! A pattern becomes a graph of nodes, whose forks are in the order in which Java tries them. A first pass goes back
//! over the text with a deterministic automaton, whose state at each place is the set of *viable* nodes: those from
//! which a match can be completed there. A match then starts wherever the first node is viable, and a walk that takes
//! the first viable branch of each fork is the one that backtracking would end with.

mod automaton;
mod parse;

use bytemuck::pod_read_unaligned;

use super::abi::{AT_END, AT_LAST_BREAK, AT_START, REGEX_CONTEXTS, REGEX_GROUPS, RegexLayout, RegexNode, RegexOp};
use super::cpu::{Out, Row, Value};
use crate::Result;
use crate::error::error;

/// The table of a pattern, for a function that takes these groups from each match.
pub(crate) fn compile(op: RegexOp, pattern: &str, groups: &[u32]) -> Result<Vec<u32>> {
    let compile = || {
        let (tree, count) = parse::parse(pattern)?;
        if let Some(group) = groups.iter().find(|group| **group > count.min(REGEX_GROUPS - 1)) {
            return Err(error!(InvalidArgument, "it has no group {group} among its first {}", REGEX_GROUPS - 1));
        }
        automaton::table(&tree, groups, !matches!(op, RegexOp::Matches | RegexOp::Extract))
    };
    compile().map_err(|error| error.at(format_args!("the pattern {pattern:?}")))
}

/// The groups that a replacement names, each by `$` and a digit. A backslash makes the next character stand for itself.
pub(crate) fn groups_in(replacement: &str) -> Result<Vec<u32>> {
    let (mut groups, mut symbols) = (Vec::new(), replacement.chars().peekable());
    let refusal =
        || error!(Unsupported, "in {replacement:?}, `$` must come before one digit, and `\\` before a character");
    while let Some(symbol) = symbols.next() {
        if symbol == '$' {
            groups.push(symbols.next().and_then(|digit| digit.to_digit(10)).ok_or_else(refusal)?);
        }
        if symbol == '$' && symbols.peek().is_some_and(char::is_ascii_digit)
            || symbol == '\\' && symbols.next().is_none()
        {
            return Err(refusal());
        }
    }
    Ok(groups)
}

type Bounds = [Option<usize>; 2 * REGEX_GROUPS as usize];

/// One text, and the state at each of its places.
struct Matcher<'a> {
    text: &'a str,
    table: &'a [u32],
    layout: RegexLayout,
    states: Vec<u32>,
    next: usize,
}

impl<'a> Matcher<'a> {
    fn new(text: &'a str, table: &'a [u32]) -> Self {
        let layout: RegexLayout = pod_read_unaligned(&bytemuck::cast_slice(table)[..size_of::<RegexLayout>()]);
        let classes = &table[layout.classes as usize..][..(layout.columns - REGEX_CONTEXTS) as usize];
        let step = |state: u32, column: u32| table[(layout.moves + state * layout.columns + column) as usize];
        let (mut states, mut state) = (vec![0; text.len() + 1], 0);
        for at in (0..=text.len()).rev().filter(|at| text.is_char_boundary(*at)) {
            if let Some(character) = text[at..].chars().next() {
                state = step(state, classes.partition_point(|first| *first <= character.into()) as u32 - 1);
            }
            state = step(state, classes.len() as u32 + context(text, at));
            states[at] = state;
        }
        Self { text, table, layout, states, next: 0 }
    }

    fn is_viable(&self, at: usize, node: u32) -> bool {
        let word = self.layout.viable + self.states[at] * self.layout.set_words + node / 32;
        self.table[word as usize] >> (node % 32) & 1 != 0
    }

    fn after(&self, at: usize) -> usize {
        at + self.text[at..].chars().next().map_or(1, char::len_utf8)
    }
}

impl Iterator for Matcher<'_> {
    type Item = Bounds;

    fn next(&mut self) -> Option<Bounds> {
        let mut places = (self.next..=self.text.len()).filter(|at| self.text.is_char_boundary(*at));
        let start = places.find(|at| self.is_viable(*at, self.layout.start))?;
        let (mut bounds, mut at, mut node) = (Bounds::default(), start, self.layout.start);
        while node != 0 {
            let [kind, next, other] = [0, 1, 2].map(|word| self.table[(self.layout.nodes + 3 * node + word) as usize]);
            node = if kind == RegexNode::Fork as u32 && !self.is_viable(at, next) { other } else { next };
            if kind == RegexNode::Character as u32 {
                at = self.after(at);
            } else if kind == RegexNode::Save as u32 {
                bounds[other as usize] = Some(at);
            }
        }
        (bounds[0], bounds[1], self.next) = (Some(start), Some(at), if at == start { self.after(at) } else { at });
        Some(bounds)
    }
}

fn context(text: &str, at: usize) -> u32 {
    let ends = match &text[at..] {
        "" => AT_END | AT_LAST_BREAK,
        "\n" if text[..at].ends_with('\r') => 0,
        "\n" | "\r" | "\r\n" | "\u{85}" | "\u{2028}" | "\u{2029}" => AT_LAST_BREAK,
        _ => 0,
    };
    ends | if at == 0 { AT_START } else { 0 }
}

pub(super) fn compute(op: RegexOp, row: Row<'_>, out: &mut Out) -> Value {
    let text = String::from_utf8_lossy(row.bytes(0));
    let group = |bounds: &Bounds, number: usize| {
        bounds[2 * number].zip(bounds[2 * number + 1]).map_or(0..0, |(start, end)| start..end)
    };
    let (mut matches, text, mut done) = (Matcher::new(&text, row.table(1)), text.as_bytes(), 0);
    match op {
        RegexOp::Matches => Value::Bits(matches.next().is_some().into()),
        RegexOp::Extract => out.add(&text[matches.next().map_or(0..0, |it| group(&it, row.integer(2) as usize))]),
        RegexOp::ExtractAll => matches.fold(Value::Written, |_, bounds| {
            out.add(&text[group(&bounds, row.integer(2) as usize)]);
            out.end_item()
        }),
        RegexOp::Substitute => {
            for bounds in matches {
                out.add(&text[done..group(&bounds, 0).start]);
                fill_in(row.bytes(2), |number| &text[group(&bounds, number)], out);
                done = group(&bounds, 0).end;
            }
            out.add(&text[done..])
        }
        RegexOp::Split => {
            let cuts = usize::try_from(row.integer_or(2, 0) - 1).unwrap_or(usize::MAX);
            for found in matches.map(|bounds| group(&bounds, 0)).filter(|found| found.end > 0).take(cuts) {
                out.add(&text[done..found.start]);
                out.end_item();
                done = found.end;
            }
            out.add(&text[done..]);
            out.end_item()
        }
    }
}

fn fill_in<'a>(mut replacement: &[u8], group: impl Fn(usize) -> &'a [u8], out: &mut Out) {
    loop {
        (_, replacement) = match replacement {
            [b'$', digit, rest @ ..] => (out.add(group((digit - b'0').into())), rest),
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (out.add(&[*byte]), rest),
            [] => return,
        };
    }
}
