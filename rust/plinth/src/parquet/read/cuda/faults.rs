//! The errors that kernels' faults stand for.

use crate::Result;
use crate::error::error;
use crate::parquet::format::bodies::Packing;
use crate::parquet::read::abi::Fault;

pub(super) fn check(fault: Fault, packing: Option<Packing>) -> Result<()> {
    let cause = match fault {
        Fault::None => return Ok(()),
        Fault::MissingPage => "the column chunk ends before its rows do",
        Fault::BadHeader => "the page header is damaged",
        Fault::BodyPastChunk => "the page runs past the end of its column chunk",
        Fault::UnsupportedCompression => return Err(Packing::unsupported(packing)),
        Fault::BadCompression => "the compressed data is damaged",
        Fault::ShortLevels => "the levels end early",
        Fault::LevelTooHigh => "a level is too high",
        Fault::BadNesting => "the levels add to a list that is null or empty",
        Fault::LeavesDisagree => "the levels disagree with another column's about the parents that they share",
        Fault::ShortValues => "the values end early",
        Fault::BadDeltas => "the delta-encoded values are damaged",
        Fault::BadAlp => "the ALP-encoded values are damaged",
        Fault::PageTooLarge => return Err(error!(Unsupported, "the wanted values expand to 2 GiB: read fewer rows")),
        Fault::BadBitWidth => "dictionary indices have more than 32 bits",
        Fault::IndexPastDictionary => "an index is past the end of the dictionary",
        Fault::DecimalTooWide => "a decimal is too large for its precision",
    };
    Err(error!(CorruptInput, "{cause}"))
}
