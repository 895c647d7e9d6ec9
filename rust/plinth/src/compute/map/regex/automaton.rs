//! From a pattern's tree to its table: the graph of nodes, and the automaton that finds the viable ones.

use std::collections::{BTreeSet, HashMap};

use super::super::abi::{REGEX_CONTEXTS, RegexLayout, RegexNode};
use super::parse::{Set, Tree};
use crate::error::error;
use crate::{Error, Result};

const MOST_NODES: usize = 2048;
/// The automaton's table is uploaded with each batch.
const MOST_MOVES: usize = 1 << 17;

/// A bit for each node.
type Nodes = Vec<u32>;

#[derive(Clone, Copy)]
struct Node<'a> {
    kind: RegexNode,
    next: u32,
    other: u32,
    set: Option<&'a Set>,
}

struct Graph<'a> {
    nodes: Vec<Node<'a>>,
    /// The groups whose bounds are saved.
    groups: &'a [u32],
}

/// `finds_all` says that it will go on from one match to the next.
pub(super) fn table(tree: &Tree, groups: &[u32], finds_all: bool) -> Result<Vec<u32>> {
    let mut graph = Graph { nodes: vec![Node { kind: RegexNode::Match, next: 0, other: 0, set: None }], groups };
    let start = graph.add(tree, 0, Turns::One)?;
    let sets = graph.nodes.iter().filter_map(|node| node.set).flatten();
    let classes = BTreeSet::from_iter(sets.flat_map(|range| [*range.start(), range.end() + 1]).chain([0]));
    let classes = Vec::from_iter(classes);
    let (states, moves) = graph.automaton(&classes)?;
    if finds_all && has(&states[0], start) {
        return Err(error!(Unsupported, "it matches nothing anywhere, and Java would cut characters in half there"));
    }

    let mut table = vec![0; size_of::<RegexLayout>() / 4];
    let mut add = |part: Vec<u32>| {
        table.extend(&part);
        (table.len() - part.len()) as u32
    };
    let layout = RegexLayout {
        start,
        columns: classes.len() as u32 + REGEX_CONTEXTS,
        set_words: states[0].len() as u32,
        nodes: add(graph.nodes.iter().flat_map(|node| [node.kind as u32, node.next, node.other]).collect()),
        ascii: add((0..0x80).map(|code| classes.partition_point(|first| *first <= code) as u32 - 1).collect()),
        classes: add(classes),
        moves: add(moves),
        viable: add(states.concat()),
    };
    table[..size_of::<RegexLayout>() / 4].copy_from_slice(bytemuck::cast_slice(&[layout]));
    Ok(table)
}

/// How often a part may be passed in one match.
#[derive(Clone, Copy, PartialEq)]
enum Turns {
    One,
    /// It is itself what a loop repeats.
    Many,
    /// It lies deeper in a loop, where Java may keep a group from a turn that it has taken back.
    Nested,
}

impl<'a> Graph<'a> {
    fn push(&mut self, kind: RegexNode, next: u32, other: u32, set: Option<&'a Set>) -> Result<u32> {
        self.nodes.push(Node { kind, next, other, set });
        if self.nodes.len() > MOST_NODES { Err(too_large()) } else { Ok(self.nodes.len() as u32 - 1) }
    }

    /// Adds the nodes of a tree that leads to `next`, and gives the first.
    fn add(&mut self, tree: &'a Tree, next: u32, turns: Turns) -> Result<u32> {
        let inner = if turns == Turns::One { turns } else { Turns::Nested };
        match tree {
            Tree::Character(set) => self.push(RegexNode::Character, next, 0, Some(set)),
            Tree::Anchor(context) => self.push(RegexNode::Anchor, next, *context, None),
            Tree::Sequence(parts) => parts.iter().try_rfold(next, |next, part| self.add(part, next, inner)),
            Tree::Choice(branches) => {
                let last = self.add(&branches[branches.len() - 1], next, inner)?;
                branches[..branches.len() - 1].iter().try_rfold(last, |later, branch| {
                    self.add(branch, next, inner).and_then(|first| self.push(RegexNode::Fork, first, later, None))
                })
            }
            Tree::Group(number, body) if !self.groups.contains(number) => self.add(body, next, inner),
            Tree::Group(number, _) if turns == Turns::Nested => {
                Err(error!(Unsupported, "group {number} is inside a loop"))
            }
            Tree::Group(number, body) => {
                let end = self.push(RegexNode::Save, next, 2 * number + 1, None)?;
                self.add(body, end, inner).and_then(|first| self.push(RegexNode::Save, first, 2 * number, None))
            }
            Tree::Repeat { body, least, most, is_greedy } => {
                let turns = if turns == Turns::One && *most != Some(1) { Turns::Many } else { inner };
                let optional = self.add_optional(body, next, most.map(|most| most - least), *is_greedy, turns)?;
                (0..*least).try_fold(optional, |next, _| self.add(body, next, turns))
            }
        }
    }

    /// The same for up to `most` turns of a body.
    fn add_optional(
        &mut self,
        body: &'a Tree,
        next: u32,
        most: Option<u32>,
        is_greedy: bool,
        turns: Turns,
    ) -> Result<u32> {
        (0..most.unwrap_or(1)).try_fold(next, |later, _| {
            let fork = self.push(RegexNode::Fork, 0, 0, None)?;
            let turn = self.add(body, if most.is_some() { later } else { fork }, turns)?;
            let node = &mut self.nodes[fork as usize];
            (node.next, node.other) = if is_greedy { (turn, next) } else { (next, turn) };
            Ok(fork)
        })
    }

    /// Its states, the first of which is that at the end of a text. For each, the state before a character of each
    /// class, and then what it becomes in each context.
    fn automaton(&self, classes: &[u32]) -> Result<(Vec<Nodes>, Vec<u32>)> {
        let first = self.closure(vec![0; self.nodes.len().div_ceil(32)], 0);
        let (mut numbers, mut states, mut moves) = (HashMap::from([(first.clone(), 0)]), vec![first], Vec::new());
        let columns = classes.len() + REGEX_CONTEXTS as usize;
        while let Some(state) = states.get(moves.len() / columns).cloned() {
            let waiting =
                Vec::from_iter((0..).zip(&self.nodes).filter(|(_, it)| it.set.is_some() && has(&state, it.next)));
            let before = classes.iter().map(|first| {
                let mut taking = vec![0; state.len()];
                let takes = |node: &Node<'_>| node.set.into_iter().flatten().any(|range| range.contains(first));
                waiting.iter().filter(|(_, node)| takes(node)).for_each(|(place, _)| insert(&mut taking, *place));
                self.closure(taking, 0)
            });
            for next in before.chain((0..REGEX_CONTEXTS).map(|context| self.closure(state.clone(), context))) {
                moves.push(*numbers.entry(next).or_insert_with_key(|new| {
                    states.push(new.clone());
                    states.len() as u32 - 1
                }));
            }
            if states.len() * columns > MOST_MOVES {
                return Err(too_large());
            }
        }
        Ok((states, moves))
    }

    /// Adds the end of a match, and every node that leads to one of these without taking a character.
    fn closure(&self, mut viable: Nodes, context: u32) -> Nodes {
        loop {
            let known = viable.clone();
            for (place, node) in (0..).zip(&self.nodes) {
                let leads = match node.kind {
                    RegexNode::Match => true,
                    RegexNode::Character => false,
                    RegexNode::Fork => has(&viable, node.next) || has(&viable, node.other),
                    RegexNode::Save => has(&viable, node.next),
                    RegexNode::Anchor => has(&viable, node.next) && context & node.other != 0,
                };
                leads.then(|| insert(&mut viable, place));
            }
            if viable == known {
                return viable;
            }
        }
    }
}

fn has(nodes: &Nodes, node: u32) -> bool {
    nodes[node as usize / 32] >> (node % 32) & 1 != 0
}

fn insert(nodes: &mut Nodes, node: u32) {
    nodes[node as usize / 32] |= 1 << (node % 32);
}

fn too_large() -> Error {
    error!(Unsupported, "its automaton would be too large")
}
