//! What each page holds before it is compressed.
//!
//! ```text
//! v1 := [length repetitions] [length definitions] values        all of it is compressed
//! v2 := [repetitions] [definitions] values                      only the values are
//! ```

use std::ops::Range;

use parquet::basic::Type as Physical;

use super::abi::{RunNumbers, ShreddedLeaf};
use super::assembly::{Assembly, Part, len_of};
use super::coding::{self, Coding};
use super::dictionary::Dictionary;
use super::pages::{Cut, check_page_size};
use super::scratch::carve;
use crate::device::{Input, Output, Work};
use crate::parquet::format::encodings::{index_bits, level_bits};
use crate::parquet::write::header::PageHeader;
use crate::parquet::write::layout::{Layout, Leaf};
use crate::parquet::write::{Encoding, PageVersion};
use crate::{Buffer, Result, Stream};

/// Every page of a row group, in the order of the file.
pub(super) struct Bodies {
    /// It holds their bytes.
    pub buffer: Buffer,
    pub pages: Vec<Body>,
}

pub(super) struct Body {
    pub leaf: usize,
    pub header: PageHeader,
    pub bytes: Output<u8>,
    /// Where they lie in the buffer.
    pub range: Range<u64>,
}

/// A page whose parts all have a size.
struct SizedPage {
    leaf: usize,
    header: PageHeader,
    parts: Vec<Part>,
}

/// A part, or the number of the stream that will become one.
enum Planned {
    Ready(Part),
    Coded(usize),
}

struct DataPlan {
    /// Repetition and definition levels, where the leaf has them.
    levels: [Option<Planned>; 2],
    encoding: Encoding,
    values: Vec<Planned>,
}

/// Encodes levels and values, waits for their sizes, and queues the making of the pages.
pub(super) fn make(
    stream: &Stream,
    work: &mut Work<'_>,
    layout: &Layout,
    shredded: &[ShreddedLeaf],
    dictionaries: &[Option<Dictionary>],
    cuts: &[Cut],
) -> Result<Bodies> {
    let mut planner = Planner { codings: Vec::new() };
    let plan =
        |cut: &Cut| planner.page(&layout.leaves[cut.leaf], &shredded[cut.leaf], dictionaries[cut.leaf].as_ref(), cut);
    let plans: Vec<_> = cuts.iter().map(plan).collect();
    let coded = coding::encode(stream, work, &planner.codings)?;

    let mut sized = Vec::new();
    for (cut, plan) in cuts.iter().zip(plans) {
        if let (0, Some(dictionary)) = (cut.start.rows, &dictionaries[cut.leaf]) {
            let header = PageHeader::Dictionary { values: dictionary.count };
            sized.push(SizedPage { leaf: cut.leaf, header, parts: vec![dictionary.plain.clone()] });
        }
        sized.push(plan.into_sized(&layout.leaves[cut.leaf], cut, &coded));
    }
    sized.iter().try_for_each(|page| check_page_size(&layout.leaves[page.leaf], len_of(&page.parts)))?;
    assemble(work, &sized)
}

fn assemble(work: &mut Work<'_>, sized: &[SizedPage]) -> Result<Bodies> {
    let (ranges, total) = carve(sized.iter().map(|page| len_of(&page.parts)));
    let ((buffer, all), mut assembly) = (work.array(total)?, Assembly::default());
    let place = |(page, range): (&SizedPage, Range<u64>)| {
        let bytes = all.slice(range.clone());
        assembly.place(&page.parts, bytes);
        Body { leaf: page.leaf, header: page.header, bytes, range }
    };
    let pages = sized.iter().zip(ranges).map(place).collect();
    assembly.launch(work).map(|()| Bodies { buffer, pages })
}

/// Collects the streams that pages need.
struct Planner {
    codings: Vec<Coding>,
}

impl Planner {
    fn page(&mut self, leaf: &Leaf, shredded: &ShreddedLeaf, dictionary: Option<&Dictionary>, cut: &Cut) -> DataPlan {
        let size = cut.size();
        let repetitions = (leaf.max_repetition() > 0).then(|| match size.entries == size.rows {
            true => Planned::Ready(coding::constant_run(0, size.entries)),
            false => self.levels(shredded.repetitions, leaf.max_repetition(), cut),
        });
        let definitions = (leaf.max_definition() > 0).then(|| match size.entries == size.values {
            true => Planned::Ready(coding::constant_run(leaf.max_definition(), size.entries)),
            false => self.levels(shredded.definitions, leaf.max_definition(), cut),
        });
        let (encoding, values) = match dictionary {
            Some(dictionary) => (Encoding::Dictionary, self.indices(dictionary, cut)),
            None => self.values(leaf, shredded, cut),
        };
        DataPlan { levels: [repetitions, definitions], encoding, values }
    }

    fn levels(&mut self, levels: Output<u8>, greatest: u8, cut: &Cut) -> Planned {
        let bytes = levels.slice(cut.start.entries..cut.end.entries).read_only();
        let (count, width) = (bytes.len() as u32, u32::from(level_bits(greatest)));
        self.encode(Coding::Runs(RunNumbers { bytes, slots: Input::EMPTY, table: Input::EMPTY, count, width }))
    }

    fn indices(&mut self, dictionary: &Dictionary, cut: &Cut) -> Vec<Planned> {
        let (slots, width) = (dictionary.slots.slice(cut.start.values..cut.end.values), index_bits(dictionary.count));
        let numbers =
            RunNumbers { bytes: Input::EMPTY, slots, table: dictionary.table, count: slots.len() as u32, width };
        vec![Planned::Ready(Part::Literal(vec![width as u8])), self.encode(Coding::Runs(numbers))]
    }

    fn values(&mut self, leaf: &Leaf, shredded: &ShreddedLeaf, cut: &Cut) -> (Encoding, Vec<Planned>) {
        let values = shredded.values.between(cut.start, cut.end);
        let plain = shredded.values.plain_between(cut.start, cut.end);
        let parts = match leaf.encoding {
            Encoding::DeltaBinaryPacked => vec![self.encode(Coding::Deltas(values))],
            Encoding::DeltaLengthByteArray => {
                let (input, starts) = (values.bytes, values.starts.read_only());
                let strings = Part::Unprefixed { input, starts, plain: plain.len() };
                vec![self.encode(Coding::Deltas(values)), Planned::Ready(strings)]
            }
            Encoding::ByteStreamSplit => vec![Planned::Ready(Part::Split { values: plain, width: values.width })],
            Encoding::Plain | Encoding::Dictionary => {
                let part = if leaf.physical == Physical::BOOLEAN { Part::Booleans(plain) } else { Part::Copied(plain) };
                return (Encoding::Plain, vec![Planned::Ready(part)]);
            }
        };
        (leaf.encoding, parts)
    }

    fn encode(&mut self, coding: Coding) -> Planned {
        self.codings.push(coding);
        Planned::Coded(self.codings.len() - 1)
    }
}

impl DataPlan {
    fn into_sized(self, leaf: &Leaf, cut: &Cut, coded: &[Part]) -> SizedPage {
        let resolve = |planned| match planned {
            Planned::Ready(part) => part,
            Planned::Coded(number) => coded[number].clone(),
        };
        let (levels, encoding, size) = (self.levels.map(|levels| levels.map(resolve)), self.encoding, cut.size());
        let [repetition_bytes, definition_bytes] = levels.each_ref().map(|part| part.as_ref().map_or(0, Part::len));
        let header = match leaf.page_version {
            PageVersion::V1 => PageHeader::V1 { encoding, entries: size.entries },
            PageVersion::V2 => PageHeader::V2 {
                encoding,
                entries: size.entries,
                nulls: size.entries - size.values,
                rows: size.rows,
                repetition_bytes,
                definition_bytes,
                is_compressed: leaf.codec.is_some(),
            },
        };
        let mut parts = Vec::new();
        for levels in levels.into_iter().flatten() {
            if leaf.page_version == PageVersion::V1 {
                parts.push(Part::Literal((levels.len() as u32).to_le_bytes().to_vec()));
            }
            parts.push(levels);
        }
        parts.extend(self.values.into_iter().map(resolve));
        SizedPage { leaf: cut.leaf, header, parts }
    }
}
