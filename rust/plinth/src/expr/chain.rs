//! Chains of `and`s or of `or`s.
//!
//! Users build a chain a term at a time, and every pass wants one flat list of its terms. Copying that list at each
//! step would take quadratic time, so a step only links its two sides, and the list is made when it is first needed.

use std::collections::HashSet;
use std::mem;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::Expr;
use super::tree::{Junction, Node};

pub(super) struct Chain {
    pub junction: Junction,
    /// Terms, and chains of the same junction. Flattening leaves only terms, so it keeps no shorter chain's list alive.
    links: Mutex<Vec<Expr>>,
    flat: OnceLock<Node>,
}

impl Chain {
    pub fn new(junction: Junction, left: Expr, right: Expr) -> Self {
        Self { junction, links: Mutex::new(vec![left, right]), flat: OnceLock::new() }
    }

    /// A [`Node::Junction`] of all its terms. One that was linked in again adds nothing, and is left out.
    pub fn node(&self) -> &Node {
        self.flat.get_or_init(|| {
            let (mut terms, mut visited) = (Vec::new(), HashSet::new());
            let mut unvisited = Vec::from_iter(self.links.lock().iter().rev().cloned());
            // A visited chain is kept, so that its address is not used again.
            let mut chains = Vec::new();
            while let Some(first) = unvisited.pop() {
                match first.as_chain(self.junction) {
                    _ if !visited.insert(first.address()) => {}
                    Some(chain) => {
                        unvisited.extend(chain.links.lock().iter().rev().cloned());
                        chains.push(first);
                    }
                    None => terms.push(first),
                }
            }
            *self.links.lock() = terms.clone();
            Node::Junction(self.junction, terms)
        })
    }
}

/// The links are too many to drop by recursion.
impl Drop for Chain {
    fn drop(&mut self) {
        let mut links = mem::take(self.links.get_mut());
        while let Some(link) = links.pop() {
            if let Some(mut chain) = link.into_chain().and_then(Arc::into_inner) {
                links.append(chain.links.get_mut());
            }
        }
    }
}
