//! Functions that make strings.

mod abi;

use self::abi::{STRING_THREADS, SubstringArgs};
use super::host::computed;
use super::rows;
use crate::column::{Held, Parts, View};
use crate::device::kernels;
use crate::{Buffer, Column, DataType, Offsets, Result, Stream};

kernels! {
    SUBSTRING = "compute/strings/substring" {
        FIND_SUBSTRINGS: SubstringArgs = "find_substrings", STRING_THREADS;
    }
}

/// Spark's `substring` of some strings, from positions that count from 1 or back from -1, and of some lengths.
///
/// The parts and the gaps between them are strings too, of the same bytes. So it takes every other one of those.
pub(crate) fn substring(stream: &Stream, arguments: &[Column], selection: Option<&Column>) -> Result<Column> {
    let (strings, count) = (&arguments[0], arguments[0].len());
    rows::check_count(count, "cut")?;
    let find = if stream.device().is_gpu() { find_on_gpu } else { find_on_cpu };
    let offsets = Some(Offsets::Wide(find(stream, arguments, selection)?));
    let parts = Parts { offsets, values: strings.values().cloned(), ..Parts::default() };
    let with_gaps = Column::from_parts(strings.data_type().clone(), 2 * count, parts)?;
    let taken = stream.take_rows(&[with_gaps], &rows::numbers(stream, count, 0, 2, u64::MAX)?, false)?.remove(0);
    let may_be_null = arguments.iter().any(|it| it.validity().is_some());
    Ok(if may_be_null { taken.with_validity(rows::all_valid(stream, arguments, 0)?) } else { taken })
}

fn find_on_gpu(stream: &Stream, arguments: &[Column], selection: Option<&Column>) -> Result<Buffer> {
    stream.submit(|work| {
        let (count, (buffer, ends)) = (arguments[0].len(), work.array(2 * arguments[0].len() + 1)?);
        let args = SubstringArgs {
            strings: work.column(&arguments[0])?,
            positions: work.column(&arguments[1])?,
            lengths: work.column(&arguments[2])?,
            selection: work.optional_column(selection)?,
            ends,
            is_text: *arguments[0].data_type() == DataType::String,
        };
        work.launch(&FIND_SUBSTRINGS, (count + 1).div_ceil(STRING_THREADS.into()), args).map(|()| buffer)
    })
}

fn find_on_cpu(stream: &Stream, arguments: &[Column], selection: Option<&Column>) -> Result<Buffer> {
    let held = arguments.iter().chain(selection).map(Column::hold).collect::<Result<Vec<_>>>()?;
    let (views, count) = (Vec::from_iter(held.iter().map(Held::view)), arguments[0].len());
    let ends =
        computed(stream, count + 1, |row| match views[3..].iter().all(|it| row < count as usize && it.is_true(row)) {
            _ if row == count as usize => [arguments[0].contents_len(); 2],
            true => part_of(&views, row),
            false => [views[0].extent(row).start as u64; 2],
        })?;
    ends.slice(0..ends.len() - 8)
}

fn part_of(views: &[View<'_>], row: usize) -> [u64; 2] {
    let (bytes, is_text) = (views[0].bytes(row), *views[0].column.data_type() == DataType::String);
    let size_at = |at: usize| match bytes[at] {
        0xc2..=0xdf if is_text => 2,
        0xe0..=0xef if is_text => 3,
        0xf0..=0xf4 if is_text => 4,
        _ => 1,
    };
    let starts = || std::iter::successors(Some(0), |&at| (at < bytes.len()).then(|| bytes.len().min(at + size_at(at))));
    let [position, length] = [1, 2].map(|place| views[place].integer(row).as_i128());
    let first = if position < 0 { starts().count() as i128 - 1 + position } else { (position - 1).max(0) };
    [first, first + length.max(0)].map(|character| {
        (views[0].extent(row).start + starts().nth(character.max(0) as usize).unwrap_or(bytes.len())) as u64
    })
}
