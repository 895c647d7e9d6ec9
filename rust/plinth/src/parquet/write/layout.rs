//! How a schema is stored: its leaves, and the settings of each. Both back ends work from this, and it needs no device.

use parquet::basic::Type as Physical;
use parquet::schema::types::SchemaDescPtr;

use super::{Encoding, PageVersion, WriteOptions, stored};
use crate::error::error;
use crate::limits::STORED_LEVELS;
use crate::{Batch, CascadedOptions, CascadedType, Codec, Column, DataType, Field, Result, Schema};

/// Sizes and counts in a page's header have 31 bits, and a page may overshoot its limits.
const MOST_PAGE_SETTING: u64 = 1 << 30;

/// Everything that a back end needs to know, but the rows.
#[derive(Debug)]
pub(super) struct Layout {
    /// In the order of the file.
    pub leaves: Vec<Leaf>,
    /// The same, as the footer states it.
    pub stored: SchemaDescPtr,
    /// The rows at which a page ends.
    pub page_rows: u64,
    /// What a page's levels and values should take before compression. Pages hold whole rows, so one may take more.
    pub page_bytes: u64,
    /// What a dictionary's PLAIN values should take at most.
    pub dictionary_bytes: u64,
}

/// One stored column.
#[derive(Clone, Debug)]
pub(super) struct Leaf {
    /// The fields on the way to it, joined with dots.
    pub name: String,
    /// The batch's column that it lies in.
    pub column: usize,
    /// The way from that column down to the values; empty for a flat column.
    pub steps: Vec<Step>,
    /// Whether the values themselves may be null. Those of [`DataType::Null`] all are.
    pub nullable: bool,
    pub data_type: DataType,
    /// Integers of 8 and 16 bits are extended to INT32. Decimals of over 18 digits are big-endian FIXED_LEN_BYTE_ARRAY.
    pub physical: Physical,
    /// The bytes of one PLAIN value. Booleans and byte arrays have 0.
    pub width: u32,
    /// It suits the type. Booleans and Cascaded columns have `Plain`.
    pub encoding: Encoding,
    /// Never Deflate. Cascaded has the type of the stored integers.
    pub codec: Option<Codec>,
    pub page_version: PageVersion,
}

/// A way into a nested column. A map is a list of structs that are not nullable.
///
/// Whatever lies under a null is ignored. Elsewhere, a null where the layout allows none is an invalid argument.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Step {
    /// Adds a definition level if it is nullable.
    Struct { nullable: bool, child: usize },
    /// Adds a definition level if it is nullable, another for having elements, and a repetition level.
    List { nullable: bool },
}

/// How a leaf's values compare, in statistics.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Order {
    /// Two's complement integers, which includes all decimals.
    Signed,
    /// Unsigned integers, and booleans.
    Unsigned,
    /// Floats of 16, 32 or 64 bits.
    Float,
    /// Byte by byte, unsigned; a prefix comes first.
    Bytes,
}

impl Layout {
    pub fn new(schema: &Schema, options: &WriteOptions) -> Result<Self> {
        check_sizes(options)?;
        let mut walk = Walk { options, leaves: Vec::new(), names: Vec::new() };
        for (column, field) in schema.fields().iter().enumerate() {
            walk.field(field, field.is_nullable(), Place { column, ..Place::default() })?;
        }
        let codecs = options.column_codecs.iter().map(|(name, _)| name);
        let mut named = codecs.chain(options.column_encodings.iter().map(|(name, _)| name));
        if let Some(unknown) = named.find(|name| !walk.names.contains(name)) {
            return Err(error!(InvalidArgument, "there is no column {unknown:?}"));
        }
        let &WriteOptions { page_rows, page_bytes, dictionary_bytes, .. } = options;
        let stored = stored::schema(schema, &walk.leaves).map_err(|cause| error!(Unsupported, "{cause}"))?;
        Ok(Self { leaves: walk.leaves, stored, page_rows, page_bytes, dictionary_bytes })
    }
}

fn check_sizes(options: &WriteOptions) -> Result<()> {
    let sizes = [
        ("a row group's rows", options.row_group_rows, u64::MAX),
        ("a row group's bytes", options.row_group_bytes, u64::MAX),
        ("a page's rows", options.page_rows, MOST_PAGE_SETTING),
        ("a page's bytes", options.page_bytes, MOST_PAGE_SETTING),
        ("a dictionary's bytes", options.dictionary_bytes, MOST_PAGE_SETTING),
    ];
    sizes.into_iter().try_for_each(|(what, size, most)| match size {
        0 => Err(error!(InvalidArgument, "{what} cannot be limited to 0")),
        _ if size > most => Err(error!(InvalidArgument, "{what} can be at most {most}, not {size}")),
        _ => Ok(()),
    })
}

impl Leaf {
    pub fn max_definition(&self) -> u8 {
        let levels = self.steps.iter().map(|step| match *step {
            Step::Struct { nullable, .. } => u8::from(nullable),
            Step::List { nullable } => u8::from(nullable) + 1,
        });
        levels.sum::<u8>() + u8::from(self.nullable)
    }

    pub fn max_repetition(&self) -> u8 {
        self.steps.iter().filter(|step| matches!(step, Step::List { .. })).count() as u8
    }

    /// Whether the column that is `depth` steps down may be null.
    pub fn is_nullable_at(&self, depth: usize) -> bool {
        match self.steps.get(depth) {
            Some(&(Step::Struct { nullable, .. } | Step::List { nullable })) => nullable,
            None => self.nullable,
        }
    }

    pub fn order(&self) -> Order {
        use DataType::*;
        match self.data_type {
            Boolean | UInt8 | UInt16 | UInt32 | UInt64 => Order::Unsigned,
            Float16 | Float32 | Float64 => Order::Float,
            FixedBinary(_) | Binary | String => Order::Bytes,
            _ => Order::Signed,
        }
    }

    /// The column of a batch that each step starts from, and last the one that holds the values.
    pub fn columns<'a>(&self, batch: &'a Batch) -> Vec<&'a Column> {
        let mut columns = vec![&batch.columns()[self.column]];
        for (depth, step) in self.steps.iter().enumerate() {
            let child = if let Step::Struct { child, .. } = step { *child } else { 0 };
            columns.push(&columns[depth].children()[child]);
        }
        columns
    }
}

/// Collects the leaves of a schema, and the name of every field in it.
struct Walk<'a> {
    options: &'a WriteOptions,
    leaves: Vec<Leaf>,
    names: Vec<String>,
}

/// Where a field is, and what was set for the fields around it.
#[derive(Clone, Default)]
struct Place {
    column: usize,
    prefix: String,
    steps: Vec<Step>,
    codec: Option<Option<Codec>>,
    encoding: Option<Encoding>,
}

impl Walk<'_> {
    fn field(&mut self, field: &Field, nullable: bool, mut place: Place) -> Result<()> {
        let name = format!("{}{}", place.prefix, field.name());
        place.codec = setting(&self.options.column_codecs, &name).or(place.codec);
        place.encoding = setting(&self.options.column_encodings, &name).or(place.encoding);
        place.prefix = format!("{name}.");
        self.names.push(name.clone());
        let here = |error: crate::Error| error.in_column(&name);
        if place.steps.len() + place.steps.iter().filter(|step| matches!(step, Step::List { .. })).count()
            >= STORED_LEVELS
        {
            return Err(here(error!(Unsupported, "it nests more than {STORED_LEVELS} deep")));
        }
        match field.data_type() {
            DataType::List(element) => {
                self.field(element, element.is_nullable(), place.inside(Step::List { nullable }))
            }
            DataType::Map(entry) => {
                let [key, value] = entry.data_type().children() else {
                    return Err(here(error!(InvalidArgument, "a map's entry must be a key and a value")));
                };
                let entries = place.inside(Step::List { nullable });
                self.field(key, false, entries.inside(Step::Struct { nullable: false, child: 0 }))?;
                self.field(value, value.is_nullable(), entries.inside(Step::Struct { nullable: false, child: 1 }))
            }
            DataType::Struct(fields) if fields.is_empty() => Err(here(error!(Unsupported, "a struct of no fields"))),
            DataType::Struct(fields) => fields.iter().enumerate().try_for_each(|(child, field)| {
                self.field(field, field.is_nullable(), place.inside(Step::Struct { nullable, child }))
            }),
            data_type => {
                self.leaves.push(place.leaf(&name, data_type, nullable, self.options).map_err(here)?);
                Ok(())
            }
        }
    }
}

fn setting<T: Copy>(settings: &[(String, T)], name: &str) -> Option<T> {
    settings.iter().rfind(|(column, _)| column == name).map(|&(_, value)| value)
}

impl Place {
    fn inside(&self, step: Step) -> Self {
        Self { steps: [&self.steps[..], &[step]].concat(), ..self.clone() }
    }

    fn leaf(self, name: &str, data_type: &DataType, nullable: bool, options: &WriteOptions) -> Result<Leaf> {
        let (physical, width) = storage(data_type)?;
        let codec = match (self.codec.unwrap_or(options.codec), cascaded_type(data_type, physical)) {
            (Some(Codec::Deflate), _) => Some(Codec::Gzip),
            (Some(Codec::Cascaded(asked)), Some(value_type)) => {
                Some(Codec::Cascaded(CascadedOptions { value_type, ..asked }))
            }
            (Some(Codec::Cascaded(_)), None) if self.codec.is_some() => {
                return Err(error!(InvalidArgument, "Cascaded takes integers, and {data_type} is not stored as such"));
            }
            (Some(Codec::Cascaded(_)), None) => Some(Codec::Snappy),
            (codec, _) => codec,
        };
        let is_cascaded = matches!(codec, Some(Codec::Cascaded(_)));
        let suits =
            |encoding: &Encoding| *encoding == Encoding::Plain || (!is_cascaded && encodes(*encoding, physical));
        let encoding = match self.encoding {
            Some(asked) if suits(&asked) => asked,
            Some(asked) if is_cascaded => return Err(error!(InvalidArgument, "Cascaded pages are plain, not {asked}")),
            Some(asked) => return Err(error!(InvalidArgument, "{data_type} cannot have the encoding {asked}")),
            None => [options.encoding, Encoding::Dictionary].into_iter().find(suits).unwrap_or(Encoding::Plain),
        };
        Ok(Leaf {
            name: name.to_owned(),
            column: self.column,
            steps: self.steps,
            nullable: nullable || *data_type == DataType::Null,
            data_type: data_type.clone(),
            physical,
            width,
            encoding: if *data_type == DataType::Null { Encoding::Plain } else { encoding },
            codec,
            page_version: if is_cascaded { PageVersion::V2 } else { options.page_version },
        })
    }
}

/// A leaf's physical type, and the bytes of one PLAIN value.
fn storage(data_type: &DataType) -> Result<(Physical, u32)> {
    Ok(match *data_type {
        DataType::Decimal { precision, scale }
            if !(1..=DataType::MAX_PRECISION).contains(&precision) || scale < 0 || scale as u8 > precision =>
        {
            return Err(error!(Unsupported, "Parquet has no {data_type}"));
        }
        DataType::FixedBinary(width) if width == 0 || u64::from(width) > MOST_PAGE_SETTING => {
            return Err(error!(Unsupported, "Parquet has no {data_type}"));
        }
        DataType::Boolean => (Physical::BOOLEAN, 0),
        DataType::Binary | DataType::String => (Physical::BYTE_ARRAY, 0),
        DataType::Float16 => (Physical::FIXED_LEN_BYTE_ARRAY, 2),
        DataType::Float32 => (Physical::FLOAT, 4),
        DataType::Float64 => (Physical::DOUBLE, 8),
        DataType::FixedBinary(width) => (Physical::FIXED_LEN_BYTE_ARRAY, width),
        DataType::Decimal { precision: 19..=38, .. } => (Physical::FIXED_LEN_BYTE_ARRAY, 16),
        DataType::Decimal { precision: 39.., .. } => (Physical::FIXED_LEN_BYTE_ARRAY, 32),
        _ if data_type.byte_width() == Some(8) => (Physical::INT64, 8),
        _ => (Physical::INT32, 4),
    })
}

fn encodes(encoding: Encoding, physical: Physical) -> bool {
    match encoding {
        Encoding::Plain => true,
        Encoding::Dictionary => physical != Physical::BOOLEAN,
        Encoding::DeltaBinaryPacked => matches!(physical, Physical::INT32 | Physical::INT64),
        Encoding::DeltaLengthByteArray => physical == Physical::BYTE_ARRAY,
        Encoding::ByteStreamSplit => !matches!(physical, Physical::BOOLEAN | Physical::BYTE_ARRAY),
    }
}

fn cascaded_type(data_type: &DataType, physical: Physical) -> Option<CascadedType> {
    match (data_type, physical) {
        (DataType::Null, _) => None,
        (DataType::UInt32, _) => Some(CascadedType::UInt32),
        (DataType::UInt64, _) => Some(CascadedType::UInt64),
        (_, Physical::INT32) => Some(CascadedType::Int32),
        (_, Physical::INT64) => Some(CascadedType::Int64),
        _ => None,
    }
}
