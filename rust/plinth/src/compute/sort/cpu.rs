//! Sorting and searching on the host's cores, by comparisons.

use rayon::prelude::*;

use crate::compute::host::{LEAST_TASK, computed};
use crate::compute::keys::{Key, KeyViews};
use crate::device::zeroed_vec;
use crate::{Buffer, Result, Stream};

pub(super) fn first_rows(stream: &Stream, keys: &[Key], wanted: u64) -> Result<Buffer> {
    let (mut rows, wanted) = (zeroed_vec::<u32>(keys[0].column.len())?, wanted as usize);
    rows.iter_mut().zip(0..).for_each(|(row, number)| *row = number);
    KeyViews::of(keys, |keys| {
        let order = |a: &u32, b: &u32| keys.compare(*a as usize, keys, *b as usize).then(a.cmp(b));
        let share = rows.len().div_ceil(rayon::current_num_threads()).max(LEAST_TASK);
        if wanted < share.min(rows.len()) / 2 {
            let firsts = rows.par_chunks_mut(share).flat_map_iter(|own| {
                let count = wanted.min(own.len());
                own.select_nth_unstable_by(count - 1, order);
                own[..count].iter().copied()
            });
            rows = firsts.collect();
        }
        rows.par_sort_unstable_by(order);
        stream.buffer_from(bytemuck::cast_slice(&rows[..wanted]))
    })
}

pub(super) fn count_before(stream: &Stream, sorted: &[Key], keys: &[Key], counts_ties: bool) -> Result<Buffer> {
    let (sorted_rows, rows) = (sorted[0].column.len() as usize, keys[0].column.len());
    let search = |sorted: &KeyViews<'_>, keys: &KeyViews<'_>, row| {
        let (mut low, mut high) = (0, sorted_rows);
        while low < high {
            let middle = low.midpoint(high);
            let order = sorted.compare(middle, keys, row);
            (low, high) =
                if order.is_lt() || counts_ties && order.is_eq() { (middle + 1, high) } else { (low, middle) };
        }
        low as u32
    };
    KeyViews::of(sorted, |sorted| KeyViews::of(keys, |keys| computed(stream, rows, |row| search(sorted, keys, row))))
}
