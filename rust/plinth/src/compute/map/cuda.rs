//! Runs a function by the kernels of `kernels/compute/map/`.

use super::abi::{MAP_THREADS, MapArgs, MapPass, MapSizes};
use super::{DigitsOp, Made, Mapping, Op, RegexOp, TextOp};
use crate::DataType::{Int8, Int16, Int32, Int64};
use crate::column::NewPositions;
use crate::compute::prefix_sum;
use crate::device::{Output, Work, kernels};
use crate::{Buffer, Offsets, Result, Stream};

kernels! {
    TEXT = "compute/map/text" {
        MAP_TEXT: MapArgs = "map_text", MAP_THREADS;
        MAP_SPLICES: MapArgs = "map_splices", MAP_THREADS;
    }
    REGEX = "compute/map/regex" { MAP_REGEX: MapArgs = "map_regex", MAP_THREADS; }
    DIGITS = "compute/map/digits" {
        MAP_DIGITS: MapArgs = "map_digits", MAP_THREADS;
        MAP_INTEGERS: MapArgs = "map_integers", MAP_THREADS;
    }
    DIGESTS = "compute/map/digests" { MAP_DIGESTS: MapArgs = "map_digests", MAP_THREADS; }
    FLOATS = "compute/map/floats" { MAP_FLOATS: MapArgs = "map_floats", MAP_THREADS; }
    MATH = "compute/map/math" { MAP_MATH: MapArgs = "map_math", MAP_THREADS; }
    TIME = "compute/map/time" { MAP_TIME: MapArgs = "map_time", MAP_THREADS; }
    NESTED = "compute/map/nested" { MAP_NESTED: MapArgs = "map_nested", MAP_THREADS; }
    BUFFERS = "compute/map/buffers" { MAP_BUFFERS: MapArgs = "map_buffers", MAP_THREADS; }
}

const NO_SIZES: MapSizes = MapSizes { of_rows: Output::EMPTY, of_warps: Output::EMPTY, offsets: NewPositions::EMPTY };

/// The sizes of the bytes or of the items, between the two passes.
struct Sizes {
    of_rows: Buffer,
    of_warps: Buffer,
}

pub(super) fn run(stream: &Stream, mapping: &Mapping<'_>) -> Result<Made> {
    let words = mapping.rows.div_ceil(32);
    let bitmap = |is_wanted: bool| is_wanted.then(|| stream.allocate(4 * words)).transpose();
    let (validity, failures) = (bitmap(mapping.is_nullable())?, bitmap(mapping.notes_failures)?);
    let first_pass = |work: &mut Work<'_>, pass| -> Result<MapArgs> {
        Ok(MapArgs {
            validity: work.optional_output(validity.as_ref())?,
            failures: work.optional_output(failures.as_ref())?,
            ..arguments(work, mapping, pass)?
        })
    };
    let (values, strings, lists) = if mapping.makes_numbers() {
        stream.submit(|work| {
            let (buffer, values) =
                work.array(mapping.result.byte_width().map_or(4 * words, |width| width.saturating_mul(mapping.rows)))?;
            let args = MapArgs { values, ..first_pass(work, MapPass::Numbers)? };
            launch(work, mapping, args).map(|()| (buffer, None, None))
        })?
    } else {
        let (sizes, totals) = stream.submit(|work| {
            let args = first_pass(work, MapPass::Measure)?;
            measure(work, mapping, args)
        })?;
        let totals = stream.download_table(&totals)?;
        stream.submit(|work| write(work, mapping, &sizes, &totals))?
    };
    Ok(Made { values, validity, failures, strings, lists })
}

/// Gives the sizes of the bytes and of any items, and a buffer of their totals.
fn measure(work: &mut Work<'_>, mapping: &Mapping<'_>, mut args: MapArgs) -> Result<(Vec<Sizes>, Buffer)> {
    let kinds = 1 + usize::from(mapping.makes_lists());
    let ((buffer, mut totals), mut all) = (work.array(kinds as u64)?, Vec::new());
    for spans in [&mut args.bytes, &mut args.items].into_iter().take(kinds) {
        let sizes = Sizes {
            of_rows: work.array::<u64>(mapping.rows)?.0,
            of_warps: work.array::<u64>(mapping.rows.div_ceil(32))?.0,
        };
        *spans = sizes.named(work, None)?;
        all.push(sizes);
    }
    launch(work, mapping, args)?;
    for spans in &[args.bytes, args.items][..kinds] {
        prefix_sum(work, spans.of_warps, totals.take(1))?;
    }
    Ok((all, buffer))
}

type Written = (Buffer, Option<Offsets>, Option<(Offsets, u64)>);

fn write(work: &mut Work<'_>, mapping: &Mapping<'_>, sizes: &[Sizes], totals: &[u64]) -> Result<Written> {
    let (buffer, values) = work.array(totals[0])?;
    let mut offsets =
        |count: u64, last: u64| Offsets::allocate(count + 1, Offsets::must_be_wide(last), |bytes| work.allocate(bytes));
    let items = totals.get(1).copied();
    let strings = mapping.makes_strings().then(|| offsets(items.unwrap_or(mapping.rows), totals[0])).transpose()?;
    let lists = items.map(|items| offsets(mapping.rows, items)).transpose()?;
    let args = MapArgs {
        values,
        bytes: sizes[0].named(work, strings.as_ref())?,
        items: sizes.get(1).map_or(Ok(NO_SIZES), |sizes| sizes.named(work, lists.as_ref()))?,
        ..arguments(work, mapping, MapPass::Write)?
    };
    launch(work, mapping, args).map(|()| (buffer, strings, lists.zip(items)))
}

impl Sizes {
    fn named(&self, work: &mut Work<'_>, offsets: Option<&Offsets>) -> Result<MapSizes> {
        let offsets = offsets.map_or(Ok(NewPositions::EMPTY), |offsets| work.new_positions(offsets))?;
        Ok(MapSizes { of_rows: work.output(&self.of_rows)?, of_warps: work.output(&self.of_warps)?, offsets })
    }
}

/// All but the outputs and the function.
fn arguments(work: &mut Work<'_>, mapping: &Mapping<'_>, pass: MapPass) -> Result<MapArgs> {
    let (range, words) = (mapping.range(), |number: i128| [number as u64, (number >> 64) as u64]);
    let keeps_states = matches!(mapping.op, Op::Regex(op) if op != RegexOp::Matches);
    Ok(MapArgs {
        op: 0,
        pass,
        arguments: work.columns(mapping.arguments)?,
        elements: work.optional_column(mapping.elements()?.as_ref())?,
        selection: work.optional_column(mapping.selection)?,
        rows: mapping.rows,
        skips_nulls: !mapping.op.takes_nulls(),
        wraps: mapping.wraps,
        is_integer: mapping.result.is_integer(),
        is_local: mapping.is_local(),
        width: mapping.result.byte_width().unwrap_or(0) as u32,
        scale: mapping.scale(),
        result_scale: mapping.result_scale(),
        zone_place: mapping.zone_place.map_or(u32::MAX, |place| place as u32),
        least: words(*range.start()),
        greatest: words(*range.end()),
        values: Output::EMPTY,
        validity: Output::EMPTY,
        failures: Output::EMPTY,
        bytes: NO_SIZES,
        items: NO_SIZES,
        scratch: if keeps_states { work.array(mapping.arguments[0].contents_len())?.1 } else { Output::EMPTY },
    })
}

fn launch(work: &mut Work<'_>, mapping: &Mapping<'_>, args: MapArgs) -> Result<()> {
    let (kernel, op) = match mapping.op {
        Op::Text(op @ (TextOp::Substring | TextOp::SubBytes | TextOp::Choose | TextOp::Concat)) => {
            (&MAP_SPLICES, op as u32)
        }
        Op::Digits(op @ DigitsOp::Print)
            if matches!(mapping.arguments[0].data_type(), Int8 | Int16 | Int32 | Int64) =>
        {
            (&MAP_INTEGERS, op as u32)
        }
        Op::Text(op) => (&MAP_TEXT, op as u32),
        Op::Regex(op) => (&MAP_REGEX, op as u32),
        Op::Digits(op) => (&MAP_DIGITS, op as u32),
        Op::Digest(op) => (&MAP_DIGESTS, op as u32),
        Op::Float(op) => (&MAP_FLOATS, op as u32),
        Op::Math(op) => (&MAP_MATH, op as u32),
        Op::Time(op) => (&MAP_TIME, op as u32),
        Op::Nested(op) => (&MAP_NESTED, op as u32),
        Op::Buffer(op) => (&MAP_BUFFERS, op as u32),
    };
    work.launch(kernel, mapping.rows.div_ceil(MAP_THREADS.into()), MapArgs { op, ..args })
}
