//! Columns as the kernels read and write them.

use crate::column::{Inputs, Parts};
use crate::compute::group::abi::{
    GROUP_THREADS, GroupColumn, GroupContestArgs, GroupOutput, GroupPickArgs, GroupSources, GroupStorage,
    RUNNING_SUM_TILE, RunningSumArgs,
};
use crate::compute::group::plan::storage_of;
use crate::device::{Input, Output, Work, kernels};
use crate::{Buffer, Column, DataType, Offsets, Result, Stream};

kernels! {
    GROUP_SUMS = "compute/group/sums" {
        SUM_TILES: RunningSumArgs = "group_sum_tiles", GROUP_THREADS;
        RUNNING_SUMS: RunningSumArgs = "group_running_sums", GROUP_THREADS;
    }
    GROUP_PICK = "compute/group/pick" {
        MEASURE: GroupPickArgs = "group_measure", GROUP_THREADS;
        PICK: GroupPickArgs = "group_pick", GROUP_THREADS;
        CONTEST: GroupContestArgs = "group_contest", GROUP_THREADS;
    }
}

/// What kernels take for no column: no row is null, and every row is selected.
const ABSENT: GroupColumn = GroupColumn {
    values: Input::EMPTY,
    validity: Input::EMPTY,
    narrow_offsets: Input::EMPTY,
    wide_offsets: Input::EMPTY,
    first_row: 0,
    width: 0,
    storage: GroupStorage::Bits,
};

const NO_OUTPUT: GroupOutput =
    GroupOutput { values: Output::EMPTY, validity: Output::EMPTY, rows: 0, width: 0, storage: GroupStorage::Null };

/// The blocks that give each of `jobs` a thread.
pub fn blocks_for(jobs: u64) -> u64 {
    jobs.div_ceil(GROUP_THREADS.into())
}

pub fn view(work: &mut Work<'_>, column: Option<&Column>) -> Result<GroupColumn> {
    let Some(column) = column else { return Ok(ABSENT) };
    let Inputs { values, validity, narrow_offsets, wide_offsets } = column.inputs(work)?;
    Ok(GroupColumn {
        values,
        validity,
        narrow_offsets,
        wide_offsets,
        first_row: column.offset(),
        width: width_of(column.data_type()),
        storage: storage_of(column.data_type()),
    })
}

pub fn sources(work: &mut Work<'_>, known: &Column, batch: &Column) -> Result<GroupSources> {
    Ok(GroupSources { known: view(work, Some(known))?, batch: view(work, Some(batch))? })
}

/// The size of a column that is yet to be written.
pub struct Shape<'a> {
    pub data_type: &'a DataType,
    pub rows: u64,
    pub has_nulls: bool,
    /// For strings of any length: their offsets, and their bytes in all.
    pub strings: Option<(Offsets, u64)>,
}

impl Shape<'_> {
    pub fn allocate(self, work: &mut Work<'_>) -> Result<(Column, GroupOutput)> {
        let Self { data_type, rows, has_nulls, strings } = self;
        let (width, storage) = (width_of(data_type), storage_of(data_type));
        let (offsets, string_bytes) = strings.unzip();
        let fixed_bytes = if storage == GroupStorage::Bits { 4 * rows.div_ceil(32) } else { rows * u64::from(width) };
        let (values, value_span) = work.array(string_bytes.unwrap_or(fixed_bytes))?;
        let (validity, bits) = has_nulls.then(|| work.array(rows.div_ceil(32))).transpose()?.unzip();
        let parts = Parts { validity, offsets, values: Some(values), ..Parts::default() };
        let output = GroupOutput { values: value_span, validity: bits.unwrap_or(Output::EMPTY), rows, width, storage };
        Ok((Column::from_parts(data_type.clone(), rows, parts)?, output))
    }
}

/// A column of `rows` values. The last are those that `references` name, and the others are the first of `known`.
pub fn pick(stream: &Stream, known: &Column, batch: &Column, references: &Buffer, rows: u32) -> Result<Column> {
    let data_type = known.data_type();
    if *data_type == DataType::Null {
        return Column::from_parts(DataType::Null, rows.into(), Parts::default());
    }
    stream.submit(|work| {
        let rows = u64::from(rows);
        let mut args = GroupPickArgs {
            sources: sources(work, known, batch)?,
            references: work.input(references)?,
            output: GroupOutput { rows, ..NO_OUTPUT },
            offsets: Output::EMPTY,
            narrow_offsets: Output::EMPTY,
            known_groups: known.len() as u32,
        };
        let strings = data_type.has_offsets().then(|| measure(stream, work, &mut args)).transpose()?;
        let has_nulls = known.validity().is_some() || batch.validity().is_some();
        let (column, output) = Shape { data_type, rows, has_nulls, strings }.allocate(work)?;
        work.launch(&PICK, blocks_for(rows + 1), GroupPickArgs { output, ..args }).map(|()| column)
    })
}

/// Gives `args` the offsets of the strings that it picks, and waits for their size.
fn measure(stream: &Stream, work: &mut Work<'_>, args: &mut GroupPickArgs) -> Result<(Offsets, u64)> {
    let rows = args.output.rows;
    let wide;
    (wide, args.offsets) = work.array(rows + 1)?;
    work.launch(&MEASURE, blocks_for(rows + 1), *args)?;
    running_sums(work, args.offsets)?;
    let bytes = stream.download_table::<u64>(&wide.slice(8 * rows..wide.len())?)?[0];
    if Offsets::must_be_wide(bytes) {
        return Ok((Offsets::Wide(wide), bytes));
    }
    let narrow;
    (narrow, args.narrow_offsets) = work.array(rows + 1)?;
    Ok((Offsets::Narrow(narrow), bytes))
}

/// Each group's extreme, of the `known` one and that of the row of `batch` which its `totals` name.
pub fn contest(stream: &Stream, known: &Column, batch: &Column, totals: &Buffer, wants_least: bool) -> Result<Column> {
    let groups = totals.len() / 16;
    let winners = stream.submit(|work| {
        let (winners, references) = work.array(groups)?;
        let (sources, totals) = (sources(work, known, batch)?, work.input(totals)?);
        let args = GroupContestArgs { sources, totals, references, known_groups: known.len() as u32, wants_least };
        work.launch(&CONTEST, blocks_for(groups), args).map(|()| winners)
    })?;
    pick(stream, known, batch, &winners, groups as u32)
}

/// Replaces each number with the sum of those before it.
pub fn running_sums(work: &mut Work<'_>, numbers: Output<u64>) -> Result<()> {
    let blocks = numbers.len().div_ceil(RUNNING_SUM_TILE.into());
    let mut args = RunningSumArgs { numbers, tiles: Output::EMPTY };
    if blocks > 1 {
        args.tiles = work.array(blocks)?.1;
        work.launch(&SUM_TILES, blocks, args)?;
        running_sums(work, args.tiles)?;
    }
    work.launch(&RUNNING_SUMS, blocks, args)
}

fn width_of(data_type: &DataType) -> u32 {
    data_type.byte_width().unwrap_or(0) as u32
}
