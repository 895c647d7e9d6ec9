//! The hash table that finds each row's group.
//!
//! Nobody knows how many groups a batch has. A table for the most that it could have would not fit the cache, so the
//! batch tries a small one first. That is cheap where it fails: the kernel gives up as soon as the table is crowded.

use super::Known;
use super::columns::{blocks_for, running_sums, sources, view};
use crate::compute::group::Rows;
use crate::compute::group::abi::{GROUP_THREADS, GroupKeysArgs};
use crate::device::{Output, Work, kernels};
use crate::error::error;
use crate::{Buffer, Result, Stream};

kernels! {
    GROUP_KEYS = "compute/group/keys" {
        INDEX: GroupKeysArgs = "group_index", GROUP_THREADS;
        FIND: GroupKeysArgs = "group_find", GROUP_THREADS;
        NUMBER: GroupKeysArgs = "group_number", GROUP_THREADS;
    }
}

const FIRST_SLOTS: u64 = 1 << 14;
/// How much larger the next table is when one is crowded.
const GROWTH: u64 = 256;
/// A table is crowded when a key has tried this many slots, unless it is sure to have room.
const MOST_PROBES: u32 = 64;
/// These rows go ahead into an empty table. Where keys are few, every thread would otherwise contend to enter them.
const SCOUTS: u64 = 1024;
/// Twice as many slots as this still have 32-bit indices.
const MOST_GROUPS: u64 = (1 << 31) - 1;

pub struct Table(Buffer);

impl Table {
    fn slots(&self) -> u64 {
        self.0.len() / 8
    }
}

pub struct Found {
    /// Each row's group.
    pub groups: Buffer,
    pub new_groups: u32,
    /// The reference of each new group's key, if there are any.
    pub new_keys: Option<Buffer>,
}

/// Finds the groups of some rows. `kept` holds the known groups or nothing, and on success holds the new ones too.
pub fn find(stream: &Stream, known: &Known, rows: &Rows, kept: &mut Option<Table>) -> Result<Found> {
    let (least, most) = (u64::from(known.groups), u64::from(known.groups) + rows.count);
    if most > MOST_GROUPS {
        return Err(error!(Unsupported, "{least} groups and {} more rows are too many for a GPU", rows.count));
    }
    // Four slots for each known group leave the table good for the batches to come.
    let ample = (2 * most).max(4 * least).min(u32::MAX.into());
    let mut table = kept.take().filter(|table| table.slots() >= 2 * least);
    let mut slots = table.as_ref().map_or(FIRST_SLOTS.max(4 * least).min(ample), Table::slots);
    loop {
        if let Some((found, table)) = stream.submit(|work| attempt(stream, work, known, rows, table.take(), slots))? {
            *kept = Some(table);
            return Ok(found);
        }
        slots = (slots * GROWTH).min(ample);
    }
}

/// Tries a table of `slots`, which is made if there is none. Gives nothing if it is crowded.
fn attempt(
    stream: &Stream,
    work: &mut Work<'_>,
    known: &Known,
    rows: &Rows,
    table: Option<Table>,
    slots: u64,
) -> Result<Option<(Found, Table)>> {
    let is_new = table.is_none();
    let table = table.map_or_else(|| work.zeroed::<u64>(slots).map(|(buffer, _)| Table(buffer)), Ok)?;
    let keys = known.keys.iter().zip(&rows.keys).map(|(known, batch)| sources(work, known, batch));
    let keys = keys.collect::<Result<Vec<_>>>()?;
    let (groups, group_span) = work.array(rows.count)?;
    // The last rank, which is the number of new groups, lies beside the flag, so that one copy fetches both.
    let words = rows.count.div_ceil(32);
    let (outcome, ranks) = work.zeroed(words + 2)?;
    let has_room = 3 * slots > 4 * (u64::from(known.groups) + rows.count);
    let args = GroupKeysArgs {
        keys: work.table(&keys)?,
        selection: view(work, rows.selection.as_ref())?,
        slots: work.output(&table.0)?,
        groups: group_span,
        founders: work.array(words)?.1,
        ranks: ranks.slice(0..words + 1),
        new_keys: Output::EMPTY,
        is_crowded: ranks.slice(words + 1..words + 2),
        most_probes: if has_room { u32::MAX } else { MOST_PROBES },
        known_groups: known.groups,
    };
    if is_new {
        work.launch(&INDEX, blocks_for(known.groups.into()), args)?;
    }
    if known.groups == 0 {
        work.launch(&FIND, 1, GroupKeysArgs { groups: args.groups.slice(0..SCOUTS.min(rows.count)), ..args })?;
    }
    work.launch(&FIND, blocks_for(rows.count).min(work.resident_blocks(&FIND)?), args)?;
    running_sums(work, args.ranks)?;
    let [new_groups, is_crowded] = stream.download_table::<[u64; 2]>(&outcome.slice(8 * words..outcome.len())?)?[0];
    if is_crowded != 0 {
        return Ok(None);
    }
    let new_keys = (new_groups > 0).then(|| number(work, args, new_groups)).transpose()?;
    Ok(Some((Found { groups, new_groups: new_groups as u32, new_keys }, table)))
}

fn number(work: &mut Work<'_>, args: GroupKeysArgs, new_groups: u64) -> Result<Buffer> {
    let (references, new_keys) = work.array(new_groups)?;
    let blocks = blocks_for(args.groups.len().max(args.slots.len())).min(work.resident_blocks(&NUMBER)?);
    work.launch(&NUMBER, blocks, GroupKeysArgs { new_keys, ..args }).map(|()| references)
}
