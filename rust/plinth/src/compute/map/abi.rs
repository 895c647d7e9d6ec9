//! What the host and the functions of rows share. cbindgen writes `kernels/compute/map/abi.h` from this file.
//!
//! Each family of functions is an enum here, one kernel, and one twin in the file of the kernel's name.

use bytemuck::{Pod, Zeroable};

use crate::column::{ColumnView, NewPositions};
use crate::device::{Input, Output};

/// The threads of a block, each of which has one row.
pub const MAP_THREADS: u32 = 128;
/// A warp's strings pass through shared memory if they have at most this many bytes.
#[expect(dead_code, reason = "only kernels use it")]
pub const MAP_STAGED_BYTES: u32 = 3072;

#[derive(Clone, Copy)]
#[repr(u32)]
pub enum MapPass {
    Numbers,
    Measure,
    Write,
}

/// How many bytes, or items of lists, the results have.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MapSizes {
    pub of_rows: Output<u64>,
    /// First each warp's size, and once they are placed, its start.
    pub of_warps: Output<u64>,
    /// Of each string or list. Lists of numbers have none for their bytes.
    pub offsets: NewPositions,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct MapArgs {
    /// One of the family's enum.
    pub op: u32,
    pub pass: MapPass,
    /// Each has all the rows, or else one that they share.
    pub arguments: Input<ColumnView>,
    /// Those of the first argument's lists, or the keys of its maps.
    pub elements: ColumnView,
    pub selection: ColumnView,
    pub rows: u64,
    /// Whether a null argument makes the result null.
    pub skips_nulls: bool,
    /// Whether it is to do as Spark does with ANSI mode off.
    pub wraps: bool,
    /// Whether the result is a plain integer, or a timestamp of a local clock.
    pub is_integer: bool,
    pub is_local: bool,
    /// The bytes of a result that is a number, or 0 for a boolean.
    pub width: u32,
    /// The digits after the point of the first argument, and of the result.
    pub scale: i32,
    pub result_scale: i32,
    /// The argument that is a time zone, if there is one at that place.
    pub zone_place: u32,
    /// What an exact result may be, low word first.
    pub least: [u64; 2],
    pub greatest: [u64; 2],
    pub values: Output<u8>,
    /// These two may be empty.
    pub validity: Output<u32>,
    pub failures: Output<u32>,
    pub bytes: MapSizes,
    pub items: MapSizes,
    /// For regular expressions: a state for each byte of the first argument.
    pub scratch: Output<u16>,
}

#[derive(Clone, Copy, Eq, PartialEq)]
#[repr(u32)]
pub enum TextOp {
    Length,
    OctetLength,
    Locate,
    Ascii,
    Chr,
    Substring,
    SubBytes,
    SubstringIndex,
    Trim,
    TrimLeft,
    TrimRight,
    /// Of the arguments after the first, the one at the place that it gives.
    Choose,
    Concat,
    ConcatWith,
    JoinList,
    PadLeft,
    PadRight,
    Replace,
    Translate,
    Repeat,
    Reverse,
    /// These two replace what is not UTF-8.
    MakeValid,
    DecodeAsJava,
    /// A pattern of `like` with any escape, as one with a backslash.
    LikePattern,
    Characters,
    Upper,
    Lower,
    InitCap,
}

/// What a character is to a sigma near it.
#[derive(Clone, Copy, Eq, PartialEq)]
#[repr(u32)]
pub enum LetterKind {
    Other,
    Cased,
    Ignorable,
}

/// The most characters that one becomes in another case, and the words of its entry in the table.
pub const LONGEST_MAPPING: u32 = 3;
pub const LETTER_WORDS: u32 = 1 + 2 * LONGEST_MAPPING;

#[derive(Clone, Copy, Eq, PartialEq)]
#[repr(u32)]
pub enum RegexOp {
    Matches,
    Extract,
    ExtractAll,
    Substitute,
    Split,
}

/// The groups whose bounds can be had, the whole match included.
pub const REGEX_GROUPS: u32 = 10;
/// The bits of a place's *context*, and how many contexts there are.
pub const AT_START: u32 = 1;
pub const AT_END: u32 = 2;
pub const AT_LAST_BREAK: u32 = 4;
pub const REGEX_CONTEXTS: u32 = 8;

/// The first of a node's three words. The second is the next node.
#[derive(Clone, Copy, Eq, PartialEq)]
#[repr(u32)]
pub enum RegexNode {
    /// Only node 0 is one.
    Match,
    /// Takes one character of some set.
    Character,
    /// Goes to the node in the third word if the next one leads to no match.
    Fork,
    /// Notes the place, as the bound in the third word.
    Save,
    /// Holds only where the context has the third word's bit.
    Anchor,
}

/// The head of a regular expression's table of words. The last five say where its parts start.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct RegexLayout {
    pub start: u32,
    /// Those of `moves`: the classes of characters, and then the contexts.
    pub columns: u32,
    /// The words of each state in `viable`.
    pub set_words: u32,
    pub nodes: u32,
    /// The class of each ASCII character, and the first character of each class.
    pub ascii: u32,
    pub classes: u32,
    pub moves: u32,
    pub viable: u32,
}

#[derive(Clone, Copy, Eq, PartialEq)]
#[repr(u32)]
pub enum DigitsOp {
    Print,
    ParseInteger,
    ParseDecimal,
    ParseBoolean,
}

#[derive(Clone, Copy, Eq, PartialEq)]
#[repr(u32)]
pub enum DigestOp {
    Hex,
    HexOfNumber,
    Md5,
    Sha1,
    Sha256,
}

/// The most digits that the text of a number may have in its exponent, and that of a float before it.
pub const EXPONENT_DIGITS: u32 = 9;
pub const MOST_FLOAT_DIGITS: u64 = 100;

#[derive(Clone, Copy, Eq, PartialEq)]
#[repr(u32)]
pub enum FloatOp {
    Print,
    Parse,
    Round,
    RoundToEven,
}

/// First come those that round, then those of integers, and then those of doubles.
#[derive(Clone, Copy, Eq, PartialEq, PartialOrd)]
#[repr(u32)]
pub enum MathOp {
    Round,
    RoundToEven,
    Floor,
    Ceil,
    Quotient,
    BitAnd,
    BitOr,
    BitXor,
    BitNot,
    BitCount,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    Sqrt,
    Cbrt,
    Exp,
    Expm1,
    Ln,
    Log10,
    Log1p,
    Pow,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Hypot,
    Rint,
    Signum,
}

/// Those that parse come last.
#[derive(Clone, Copy, Eq, PartialEq, PartialOrd)]
#[repr(u32)]
pub enum TimeOp {
    ToLocal,
    ToInstant,
    DateOf,
    TimeOfDay,
    StartOfDay,
    AddMonths,
    AddDays,
    TruncateDate,
    TruncateTime,
    DayOfYear,
    WeekOfYear,
    LastDay,
    MakeDate,
    /// Its table has pairs, in order: a value, and what to add from there on.
    Rebase,
    MonthsBetween,
    Format,
    Print,
    ParseDate,
    ParseTimestamp,
    ParseByPattern,
}

/// What a time is truncated to.
#[derive(Clone, Copy, Eq, PartialEq, PartialOrd)]
#[repr(u32)]
pub enum TimeSpan {
    Microsecond,
    Millisecond,
    Second,
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

/// The low bits of each word of a time zone's table, which hold an offset.
pub const OFFSET_BITS: u32 = 18;

/// Those that make keys come last.
#[derive(Clone, Copy, Eq, PartialEq, PartialOrd)]
#[repr(u32)]
pub enum NestedOp {
    RowNumber,
    /// Among some columns end to end: its own row of the one that its argument names.
    ChosenRow,
    /// The same, but that it takes a row from each of that many columns in turn.
    Interleaved,
    Size,
    /// The row among the elements of one of a list's, or of a map's key. A list that lacks it fails.
    RowFromZero,
    RowFromOne,
    RowOfKey,
    Contains,
    Position,
    FlatKey,
    /// The other arguments are the keys of its fields.
    StructKey,
    /// Its elements are keys already.
    ListKey,
}

/// The first byte of a value's key. A list's key ends with a byte that is less than both.
pub const KEY_OF_NULL: u8 = 1;
pub const KEY_OF_VALUE: u8 = 2;

#[derive(Clone, Copy, Eq, PartialEq)]
#[repr(u32)]
pub enum BufferOp {
    ToRow,
    ToArray,
    /// A narrow decimal's digits as the int64 that its slot holds.
    ToLong,
    FieldOfRow,
    ElementsOfArray,
    FromFlagged,
    Register,
    Registers,
    SketchWord,
    Estimate,
}

/// The bits of a sketch's register, and how many of those a word has.
pub const REGISTER_BITS: u32 = 6;
pub const WORD_REGISTERS: u32 = 10;
/// How many known biases are averaged to correct an estimate.
pub const BIAS_NEIGHBOURS: u32 = 6;
