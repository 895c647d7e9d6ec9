//! Chains of `and`s or of `or`s.
//!
//! Users build a chain a term at a time, and every pass wants one flat list of its terms. Copying that list at each step
//! would take quadratic time, so a step only links its two sides, and the list is made when it is first needed.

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

    /// A [`Node::Junction`] of all its terms.
    pub fn node(&self) -> &Node {
        self.flat.get_or_init(|| {
            let (mut terms, mut unvisited) = (Vec::new(), self.links.lock().clone());
            while let Some(last) = unvisited.pop() {
                match last.as_chain(self.junction) {
                    Some(chain) => unvisited.extend_from_slice(&chain.links.lock()),
                    None => terms.push(last),
                }
            }
            terms.reverse();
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
