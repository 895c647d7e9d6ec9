//! Spark's hashes on the host's cores.

use bytemuck::Pod;
use twox_hash::XxHash64;

use super::abi::HashedAs;
use super::{Node, Rows};
use crate::column::{Held, View};
use crate::compute::host::computed;
use crate::{Buffer, Column, DataType, Result, Stream};

/// The type of a hash chooses its function.
pub(super) trait Hash: Pod + From<u32> + Send {
    fn of(bytes: &[u8], seed: Self) -> Self;
}

impl Hash for u32 {
    /// Murmur3 of 32 bits. Unlike the standard one, Spark's takes each byte after the last word as a signed word of its
    /// own.
    fn of(bytes: &[u8], seed: u32) -> u32 {
        let (words, tail) = bytes.as_chunks();
        let words =
            words.iter().map(|word| u32::from_le_bytes(*word)).chain(tail.iter().map(|&byte| byte as i8 as u32));
        let state = words.fold(seed, |state, word| {
            let word = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
            (state ^ word).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
        });
        let avalanche = |hash: u32, (shift, factor): (u32, u32)| (hash ^ hash >> shift).wrapping_mul(factor);
        [(16, 0x85eb_ca6b), (13, 0xc2b2_ae35), (16, 1)].into_iter().fold(state ^ bytes.len() as u32, avalanche)
    }
}

impl Hash for u64 {
    fn of(bytes: &[u8], seed: u64) -> u64 {
        XxHash64::oneshot(seed, bytes)
    }
}

/// What `finish` makes of each row's hash.
pub(super) fn hash_rows<H: Hash>(stream: &Stream, rows: &Rows<'_>, finish: impl Fn(H) -> H + Sync) -> Result<Buffer> {
    let held = rows.nodes.iter().map(|node| node.column.hold()).collect::<Result<Vec<_>>>()?;
    let (nodes, selection) =
        (Vec::from_iter(held.iter().map(Held::view).zip(&rows.nodes)), rows.selection.map(Column::hold).transpose()?);
    let selection = selection.as_ref().map(Held::view);
    computed(stream, rows.count, |row| {
        let end = if selection.is_none_or(|selection| selection.is_true(row)) { nodes.len() } else { 0 };
        finish(hash_nodes(&nodes[..end], 0, row, rows.seed.into()))
    })
}

/// Hashes one row of the columns from `first` on.
fn hash_nodes<H: Hash>(nodes: &[(View<'_>, &Node)], mut first: usize, row: usize, mut hash: H) -> H {
    while let Some((view, node)) = nodes.get(first) {
        let inside = |hash, row| hash_nodes(&nodes[..node.end], first + 1, row, hash);
        hash = match node.hashed_as {
            _ if !view.is_valid(row) => hash,
            HashedAs::Struct => inside(hash, row),
            HashedAs::List => view.extent(row).fold(hash, inside),
            hashed_as => hash_value(view, row, hashed_as, hash),
        };
        first = node.end;
    }
    hash
}

fn hash_value<H: Hash>(view: &View<'_>, row: usize, hashed_as: HashedAs, seed: H) -> H {
    // Adding 0.0 makes -0.0 into 0.0.
    let float = || Some(view.float(row) + 0.0).filter(|float| !float.is_nan());
    match hashed_as {
        HashedAs::Int if *view.column.data_type() == DataType::Boolean => {
            H::of(&[view.boolean(row).into(), 0, 0, 0], seed)
        }
        HashedAs::Int => H::of(&view.integer(row).to_le_bytes()[..4], seed),
        HashedAs::Long => H::of(&view.integer(row).to_le_bytes()[..8], seed),
        HashedAs::Float => H::of(&float().map_or(f32::NAN, |float| float as f32).to_le_bytes(), seed),
        HashedAs::Double => H::of(&float().unwrap_or(f64::NAN).to_le_bytes(), seed),
        HashedAs::BigInteger => {
            let bytes = view.integer(row).to_be_bytes();
            let is_padding = |pair: &&[u8]| pair[0] == if pair[1] >= 0x80 { 0xff } else { 0 };
            H::of(&bytes[bytes.windows(2).take_while(is_padding).count()..], seed)
        }
        _ => H::of(view.bytes(row), seed),
    }
}
