//! Ruling out row groups whose Bloom filters lack the constants that a condition needs.
//!
//! A filter can take megabytes, so its header is read first, and then only the blocks that are asked about.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::prune::{Candidate, Pruner, in_bounded_reads, read_each};
use crate::parquet::format::footer::BloomFilter;
use crate::parquet::read::session::Session;
use crate::{Result, Scalar};

/// The questions for one filter.
struct Lookup {
    candidate: usize,
    column: usize,
    room: Range<u64>,
    hashes: Vec<u64>,
}

/// Whether each candidate is ruled out.
pub(super) fn rule_out(session: &Session, pruner: &Pruner, candidates: &[Candidate]) -> Result<Vec<bool>> {
    let lookups: Vec<_> = candidates.iter().enumerate().flat_map(|(at, each)| lookups(pruner, at, each)).collect();
    let lacked = look_up(session, candidates, &lookups)?;
    let is_ruled_out = |(at, candidate): (usize, &Candidate)| {
        let mut lacks =
            |column, value| hash(candidate, column, &value).is_some_and(|hash| lacked.contains(&(at, column, hash)));
        !lacked.is_empty() && pruner.condition.judge_asking(&candidate.extents, &mut lacks).rules_out()
    };
    Ok(candidates.iter().enumerate().map(is_ruled_out).collect())
}

fn hash(candidate: &Candidate, column: usize, value: &Scalar) -> Option<u64> {
    candidate.footer().bloom_hash(candidate.leaves[column]?, value)
}

/// What to ask of a candidate's filters. That is nothing, unless their lacking every value would rule it out.
fn lookups(pruner: &Pruner, at: usize, candidate: &Candidate) -> Vec<Lookup> {
    let rooms: Vec<_> = (0..candidate.leaves.len()).map(|column| candidate.details(column)?.bloom_filter()).collect();
    if rooms.iter().all(Option::is_none) {
        return Vec::new();
    }
    let mut asked = BTreeMap::new();
    let mut ask = |column: usize, value| {
        let Some((room, hash)) = rooms[column].clone().zip(hash(candidate, column, &value)) else { return false };
        asked.entry(column).or_insert(Lookup { candidate: at, column, room, hashes: Vec::new() }).hashes.push(hash);
        true
    };
    let could_help = pruner.condition.judge_asking(&candidate.extents, &mut ask).rules_out();
    asked.into_values().filter(|_| could_help).collect()
}

/// The candidate, column and hash of each value that its filter shows to be absent.
fn look_up(session: &Session, candidates: &[Candidate], lookups: &[Lookup]) -> Result<HashSet<(usize, usize, u64)>> {
    let header = |Lookup { candidate, room, .. }: &Lookup| {
        (&candidates[*candidate], room.start..room.end.min(room.start + BloomFilter::MOST_HEADER_BYTES))
    };
    let headers = read_each(session, lookups.iter().map(header))?;
    let sound = lookups.iter().zip(headers).filter_map(|(lookup, header)| {
        let candidate = &candidates[lookup.candidate];
        let (row_group, leaf) = (candidate.segment.row_group, candidate.leaves[lookup.column]?);
        let filter = candidate.footer().bloom_filter(row_group, leaf, &header)?;
        let blocks = lookup.hashes.iter().map(|&hash| filter.block(hash));
        let span = blocks.reduce(|all, block| all.start.min(block.start)..all.end.max(block.end))?;
        Some((lookup, filter, span))
    });
    let mut lacked = HashSet::new();
    for together in in_bounded_reads(sound.collect(), |(.., span)| span) {
        let spans = together.iter().map(|(lookup, _, span)| (&candidates[lookup.candidate], span.clone()));
        for ((lookup, filter, span), blocks) in together.iter().zip(read_each(session, spans)?) {
            let lacks =
                |&&hash: &&u64| BloomFilter::lacks(&blocks[(filter.block(hash).start - span.start) as usize..], hash);
            lacked.extend(lookup.hashes.iter().filter(lacks).map(|&hash| (lookup.candidate, lookup.column, hash)));
        }
    }
    Ok(lacked)
}
