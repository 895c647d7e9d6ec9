//! Checks a schema and its options, and settles how each leaf is stored.
//!
//! A leaf's codec or encoding is the first of these that is set: that of the nearest field on the way to it, the whole
//! file's, the original's, and the default.

use std::collections::HashSet;

use parquet::basic::Type as Physical;

use super::{Layout, Leaf, Step};
use crate::error::error;
use crate::limits::STORED_LEVELS;
use crate::parquet::format::bodies::Packing;
use crate::parquet::format::footer::{SortingColumn, is_other_logical_type};
use crate::parquet::write::original::OriginalLeaf;
use crate::parquet::write::{Encoding, PageVersion, SortOrder, WriteOptions};
use crate::{Annotation, CascadedOptions, CascadedType, Codec, DataType, Field, Result, Schema};

/// A file does not say what rate its Bloom filters were made for. This is other writers' default.
const KEPT_FALSE_POSITIVE_RATE: f64 = 0.01;
/// Sizes and counts in a page's header have 31 bits, and a page may overshoot its limits.
const MOST_PAGE_SETTING: u64 = 1 << 30;

impl Layout {
    pub fn new(schema: &Schema, options: &WriteOptions) -> Result<Self> {
        check_sizes(options)?;
        let kept = options.original.as_ref().map(|original| original.leaves_for(schema)).unwrap_or_default();
        let mut walk = Walk { options, kept: &kept, leaves: Vec::new(), names: HashSet::new() };
        for (column, field) in schema.fields().iter().enumerate() {
            walk.field(field, field.is_nullable(), Place { column, ..Place::default() })?;
        }
        walk.check_settings()?;
        let sorting = options.sorting.iter().map(|(name, order)| walk.sorting_column(name, *order));
        let &WriteOptions { page_rows, page_bytes, dictionary_bytes, has_crcs, .. } = options;
        let (sorting, schema, original) = (sorting.collect::<Result<_>>()?, schema.clone(), options.original.clone());
        Ok(Self {
            leaves: walk.leaves,
            schema,
            page_rows,
            page_bytes,
            dictionary_bytes,
            has_crcs,
            sorting,
            original,
            kept,
        })
    }
}

fn check_sizes(options: &WriteOptions) -> Result<()> {
    let sizes = [
        ("a row group's rows", options.most_rows_from(0), u64::MAX),
        ("a row group's bytes", options.most_row_group_bytes(), u64::MAX),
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

/// Collects the leaves of a schema, and the name of every field in it.
struct Walk<'a> {
    options: &'a WriteOptions,
    kept: &'a [OriginalLeaf],
    leaves: Vec<Leaf>,
    names: HashSet<String>,
}

/// Where a field is, and what was set for the fields around it.
#[derive(Clone, Default)]
struct Place {
    column: usize,
    prefix: String,
    steps: Vec<Step>,
    codec: Option<Option<Codec>>,
    encoding: Option<Encoding>,
    bloom_filter: Option<f64>,
}

impl Walk<'_> {
    fn field(&mut self, field: &Field, nullable: bool, mut place: Place) -> Result<()> {
        let name = format!("{}{}", place.prefix, field.name());
        place.codec = self.options.column_codecs.get(&name).copied().or(place.codec);
        place.encoding = self.options.column_encodings.get(&name).copied().or(place.encoding);
        place.bloom_filter = self.options.bloom_filters.get(&name).copied().or(place.bloom_filter);
        place.prefix = format!("{name}.");
        self.names.insert(name.clone());
        let here = |error: crate::Error| error.in_column(&name);
        check_annotation(field).map_err(here)?;
        // A list is stored as two groups.
        let lists = place.steps.iter().filter(|step| matches!(step, Step::List { .. })).count();
        if place.steps.len() + lists >= STORED_LEVELS {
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
            _ => {
                let kept = self.kept.get(self.leaves.len()).copied().unwrap_or_default();
                self.leaves.push(place.leaf(&name, field, nullable, self.options, kept).map_err(here)?);
                Ok(())
            }
        }
    }

    fn check_settings(&self) -> Result<()> {
        let WriteOptions { column_codecs, column_encodings, bloom_filters, original, .. } = self.options;
        let mut named = column_codecs.keys().chain(column_encodings.keys()).chain(bloom_filters.keys());
        if let Some(unknown) = named.find(|&name| !self.names.contains(name)) {
            return Err(error!(InvalidArgument, "there is no column {unknown:?}"));
        }
        if let Some(rate) = bloom_filters.values().find(|&&rate| !(rate > 0.0 && rate < 1.0)) {
            return Err(error!(InvalidArgument, "a rate of false positives is between 0 and 1, not {rate}"));
        }
        match original.as_ref().map(|_| self.kept.len()) {
            Some(leaves) if leaves != self.leaves.len() => Err(error!(
                InvalidArgument,
                "the schema has {} leaves, and the original has {leaves}",
                self.leaves.len()
            )),
            _ => Ok(()),
        }
    }

    fn sorting_column(&self, name: &str, order: SortOrder) -> Result<SortingColumn> {
        let mut named = (0..self.leaves.len()).filter(|&leaf| self.leaves[leaf].name == name);
        match (named.next(), named.next()) {
            (Some(leaf), None) if self.leaves[leaf].max_repetition() == 0 => {
                Ok(SortingColumn { leaf, is_descending: order.descending, has_nulls_first: order.nulls_first })
            }
            _ => Err(error!(
                InvalidArgument,
                "rows cannot be sorted by {name:?}, which is not one field with a value for each"
            )),
        }
    }
}

fn check_annotation(field: &Field) -> Result<()> {
    match field.annotation() {
        Some(annotation) if !annotation.suits(field.data_type()) => {
            Err(error!(InvalidArgument, "{} cannot be annotated as {annotation}", field.data_type()))
        }
        Some(Annotation::Other(bytes)) if !is_other_logical_type(bytes) => {
            Err(error!(InvalidArgument, "its annotation is not another member of the LogicalType union"))
        }
        _ => Ok(()),
    }
}

impl Place {
    fn inside(&self, step: Step) -> Self {
        Self { steps: [&self.steps[..], &[step]].concat(), ..self.clone() }
    }

    fn leaf(
        self,
        name: &str,
        field: &Field,
        nullable: bool,
        options: &WriteOptions,
        kept: OriginalLeaf,
    ) -> Result<Leaf> {
        let (data_type, annotation) = (field.data_type(), field.annotation());
        let (physical, width) =
            if annotation == Some(&Annotation::Int96) { (Physical::INT96, 12) } else { storage(data_type)? };
        let asked = self.codec.or(options.codec).map(|codec| codec.map(Packing::Chunk));
        let codec = self.codec(asked.or(kept.codec), data_type, physical)?;
        let is_cascaded = codec.is_some_and(Packing::is_cascaded);
        let encoding = self.encoding([options.encoding, kept.encoding], data_type, physical, is_cascaded)?;
        let page_version = options.page_version.or_else(|| options.original.as_ref()?.page_version);
        // Equal intervals may differ in their bytes, and readers disagree about which of those a filter holds.
        let can_be_hashed = physical != Physical::BOOLEAN && annotation != Some(&Annotation::Interval);
        let bloom_filter = self.bloom_filter.or(kept.has_bloom_filter.then_some(KEPT_FALSE_POSITIVE_RATE));
        Ok(Leaf {
            name: name.to_owned(),
            column: self.column,
            steps: self.steps,
            nullable: nullable || *data_type == DataType::Null,
            data_type: data_type.clone(),
            annotation: annotation.cloned(),
            physical,
            width,
            encoding: if *data_type == DataType::Null { Encoding::Plain } else { encoding },
            codec,
            page_version: if is_cascaded { PageVersion::V2 } else { page_version.unwrap_or_default() },
            bloom_filter: bloom_filter.filter(|_| can_be_hashed),
        })
    }

    fn codec(
        &self,
        chosen: Option<Option<Packing>>,
        data_type: &DataType,
        physical: Physical,
    ) -> Result<Option<Packing>> {
        let chosen = chosen.unwrap_or(Some(Packing::Chunk(Codec::Snappy)));
        let Some(Packing::Chunk(codec)) = chosen else { return Ok(chosen) };
        Ok(Some(Packing::Chunk(match (codec, cascaded_type(data_type, physical)) {
            (Codec::Deflate, _) => Codec::Gzip,
            (Codec::Cascaded(asked), Some(value_type)) => Codec::Cascaded(CascadedOptions { value_type, ..asked }),
            (Codec::Cascaded(_), None) if self.codec.is_some() => {
                return Err(error!(InvalidArgument, "Cascaded takes integers, and {data_type} is not stored as such"));
            }
            (Codec::Cascaded(_), None) => Codec::Snappy,
            (codec, _) => codec,
        })))
    }

    /// The column's own encoding, or else the first of the `others` that suits it.
    fn encoding(
        &self,
        others: [Option<Encoding>; 2],
        data_type: &DataType,
        physical: Physical,
        is_cascaded: bool,
    ) -> Result<Encoding> {
        let suits =
            |encoding: &Encoding| *encoding == Encoding::Plain || (!is_cascaded && encodes(*encoding, physical));
        match self.encoding {
            Some(asked) if suits(&asked) => Ok(asked),
            Some(asked) if is_cascaded => Err(error!(InvalidArgument, "Cascaded pages are plain, not {asked}")),
            Some(asked) => Err(error!(InvalidArgument, "{data_type} cannot have the encoding {asked}")),
            None => {
                Ok(others.into_iter().flatten().chain([Encoding::Dictionary]).find(suits).unwrap_or(Encoding::Plain))
            }
        }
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
        Encoding::ByteStreamSplit => !matches!(physical, Physical::BOOLEAN | Physical::BYTE_ARRAY | Physical::INT96),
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
