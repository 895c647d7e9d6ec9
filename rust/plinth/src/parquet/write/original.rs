//! What a file that is written again keeps of the original, beside its schema and its rows.

use std::ops::Range;

use arrow_schema::DataType as ArrowType;
use parquet::arrow::{ARROW_SCHEMA_META_KEY, parquet_to_arrow_schema};
use parquet::basic::{Encoding as Stored, Type as Physical};
use parquet::file::metadata::KeyValue as TextKeyValue;

use super::header::stored_as;
use super::{Encoding, PageVersion};
use crate::parquet::format::bodies::Packing;
use crate::parquet::format::footer::{Details, Footer, KeyValue, SortingColumn};
use crate::parquet::format::leaf_count;
use crate::parquet::format::numbers::{DATA_PAGE_V2, PLAIN_DICTIONARY, RLE_DICTIONARY};
use crate::parquet::format::thrift::Thrift;
use crate::{Batch, Codec, DataType, Field, ParquetFile, Result, Scan, Schema, Split, Stream};

#[derive(Debug)]
pub(super) struct Original {
    file: ParquetFile,
    /// Whether its own rows are written, in their order. Otherwise only the way that its columns are stored is kept.
    pub keeps_rows: bool,
    /// How many of the file's rows come up to the end of each row group, if they are kept.
    group_ends: Vec<u64>,
    /// Whether some row group has sorting columns.
    pub is_sorted: bool,
    pub page_version: Option<PageVersion>,
    leaves: Vec<OriginalLeaf>,
}

/// How one of its leaves is stored.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct OriginalLeaf {
    /// That of its first chunk, if the file has any rows.
    pub codec: Option<Option<Packing>>,
    pub encoding: Option<Encoding>,
    pub has_bloom_filter: bool,
    /// Its place, if Arrow reads it as a dictionary, whose entries and their order pandas and R take as the categories.
    pub categorical: Option<usize>,
}

impl Original {
    pub fn new(file: &ParquetFile, keeps_rows: bool) -> Result<Self> {
        let (footer, mut end) = (file.footer(), 0);
        let groups: Vec<_> =
            (0..footer.row_groups().len()).filter(|&group| footer.row_groups()[group].rows > 0).collect();
        let leaves = categorical_leaves(footer).into_iter().enumerate().map(|(leaf, is_categorical)| {
            OriginalLeaf::new(footer, &groups, leaf)
                .map(|stored| OriginalLeaf { categorical: is_categorical.then_some(leaf), ..stored })
        });
        let leaves = leaves.collect::<Result<Vec<_>>>()?;
        // Cascaded pages are always v2, so they do not show what the others should be.
        let first_chunk = groups.first().zip(leaves.iter().position(|leaf| !leaf.is_cascaded()));
        let group_ends = footer.row_groups().iter().filter(|_| keeps_rows).map(|group| {
            end += group.rows;
            end
        });
        Ok(Self {
            file: file.clone(),
            keeps_rows,
            group_ends: group_ends.collect(),
            is_sorted: groups.iter().any(|&group| !footer.sorting_columns(group).is_empty()),
            page_version: first_chunk.map(|(&group, leaf)| page_version(file, group, leaf)).transpose()?,
            leaves,
        })
    }

    pub fn key_values(&self) -> &[KeyValue] {
        if self.keeps_rows { self.file.binary_key_values() } else { &[] }
    }

    /// What each leaf of the new file keeps. A column that this one lacks has the codec of its first.
    pub fn leaves_for(&self, schema: &Schema) -> Vec<OriginalLeaf> {
        if self.keeps_rows {
            return self.leaves.clone();
        }
        let (stored, mut rest) = (self.file.schema(), &self.leaves[..]);
        let of_columns = stored.fields().iter().map(|field| rest.split_off(..leaf_count(field)));
        let of_columns = Vec::from_iter(of_columns);
        let codec = self.leaves.iter().find(|leaf| !leaf.is_cascaded()).and_then(|leaf| leaf.codec);
        let of_field = |field: &Field| {
            let is_same = |place: &usize| stored.fields()[*place].data_type().is_like(field.data_type());
            let kept = stored.index_of(field.name()).filter(is_same).and_then(|place| of_columns[place]);
            kept.map_or_else(|| vec![OriginalLeaf { codec, ..OriginalLeaf::default() }; leaf_count(field)], Vec::from)
        };
        schema.fields().iter().flat_map(of_field).collect()
    }

    /// How many rows there are from this one to the end of its row group.
    pub fn rows_left_in_group(&self, row: u64) -> Option<u64> {
        self.group_ends.get(self.group_of(row)).map(|end| end - row)
    }

    /// The sorting columns of the row group that holds this row.
    pub fn sorting_columns(&self, row: u64) -> Vec<SortingColumn> {
        let group = Some(self.group_of(row)).filter(|&group| group < self.group_ends.len());
        group.map(|group| self.file.footer().sorting_columns(group)).unwrap_or_default()
    }

    /// The details of a leaf's chunk that holds all of these rows, if one does.
    pub fn details(&self, leaf: usize, rows: Range<u64>) -> Option<Details<'_>> {
        let group = Some(self.group_of(rows.start)).filter(|&group| self.group_ends.get(group) >= Some(&rows.end))?;
        self.file.footer().details(group, leaf).ok()
    }

    /// Reads the entries of a leaf's dictionaries, in the row groups that hold these rows, or else in the first.
    pub fn categories(&self, stream: &Stream, leaf: usize, rows: Range<u64>) -> Result<Vec<Batch>> {
        let (footer, mut entries) = (self.file.footer(), Vec::new());
        for group in self.group_of(rows.start)..footer.row_groups().len().min(self.group_of(rows.end - 1) + 1) {
            let chunk = footer.chunk(group, leaf)?.bytes;
            let Some(data) = footer.data_offset(group, leaf).filter(|data| (chunk.start + 1..chunk.end).contains(data))
            else {
                continue;
            };
            let page = self.file.source().read_one(chunk.start..data)?;
            let file = self.file.dictionary_file(group, leaf, &page, "categories");
            let file = file.map_err(|error| error.at(self.file.name()))?;
            let mut reader = stream.read(&Scan::builder().add(&file, Split::All).build()?);
            while let Some(batch) = reader.next_batch()? {
                entries.push(batch);
            }
        }
        Ok(entries)
    }

    fn group_of(&self, row: u64) -> usize {
        self.group_ends.partition_point(|&end| end <= row)
    }
}

impl OriginalLeaf {
    /// `groups` are those with rows.
    fn new(footer: &Footer, groups: &[usize], leaf: usize) -> Result<Self> {
        let (mut kept, mut encodings) = (Self::default(), Vec::new());
        for &group in groups {
            let details = footer.details(group, leaf)?;
            kept.has_bloom_filter |= details.bloom_filter().is_some();
            encodings.extend(details.encodings());
        }
        kept.codec = groups.first().map(|&group| footer.chunk(group, leaf)).transpose()?.map(|chunk| {
            // The format has deprecated the older LZ4, whose framing readers disagree about.
            Packing::of(chunk.codec).map(|old| if old == Packing::LegacyLz4 { Packing::Chunk(Codec::Lz4) } else { old })
        });
        // Beside any other encoding, PLAIN is that of a dictionary or of the pages that fell back from one.
        let others = [PLAIN_DICTIONARY, RLE_DICTIONARY, Stored::DELTA_BYTE_ARRAY as i64];
        if !kept.is_cascaded() && !others.iter().any(|other| encodings.contains(other)) {
            let written = [
                Encoding::DeltaBinaryPacked,
                Encoding::DeltaLengthByteArray,
                Encoding::ByteStreamSplit,
                Encoding::Plain,
            ];
            kept.encoding = written.into_iter().find(|&encoding| encodings.contains(&(stored_as(encoding) as i64)));
        }
        Ok(kept)
    }

    fn is_cascaded(&self) -> bool {
        self.codec.flatten().is_some_and(Packing::is_cascaded)
    }
}

/// The version of a chunk's first data page. Only its header says, in its first field.
fn page_version(file: &ParquetFile, group: usize, leaf: usize) -> Result<PageVersion> {
    const FIRST_FIELD_BYTES: u64 = 2;
    let chunk = file.footer().chunk(group, leaf)?.bytes;
    let start = file.footer().data_offset(group, leaf).filter(|start| chunk.contains(start)).unwrap_or(chunk.start);
    let first_field = [file.source().read_one(start..chunk.end.min(start + FIRST_FIELD_BYTES))?, vec![0]].concat();
    let is_v2 = matches!(Thrift::new(&first_field).ints(), Ok([Some(DATA_PAGE_V2)]));
    Ok(if is_v2 { PageVersion::V2 } else { PageVersion::V1 })
}

/// For each leaf, whether it holds strings that the Arrow schema among the key-values makes a dictionary of. If that
/// schema cannot be understood, any of them may be one.
fn categorical_leaves(footer: &Footer) -> Vec<bool> {
    let hint = footer.key_values().iter().filter(|(key, _)| key == ARROW_SCHEMA_META_KEY);
    let hint: Vec<_> = hint.map(|(key, value)| TextKeyValue::new(key.clone(), value.clone())).collect();
    let mut dictionaries = Vec::new();
    if !hint.is_empty() {
        match parquet_to_arrow_schema(footer.stored(), Some(&hint)) {
            Ok(schema) => {
                schema.fields().iter().for_each(|field| find_dictionaries(field.data_type(), &mut dictionaries))
            }
            Err(_) => dictionaries.resize(footer.leaves().len(), true),
        }
    }
    let is_categorical = |(leaf, described): (usize, &crate::Leaf)| {
        dictionaries.get(leaf) == Some(&true)
            && footer.leaf(leaf).physical_type() == Physical::BYTE_ARRAY
            && matches!(described.data_type, DataType::String | DataType::Binary)
    };
    footer.leaves().iter().enumerate().map(is_categorical).collect()
}

/// Adds a flag for each leaf of a type.
fn find_dictionaries(of: &ArrowType, found: &mut Vec<bool>) {
    use ArrowType::*;
    match of {
        List(child)
        | LargeList(child)
        | ListView(child)
        | LargeListView(child)
        | FixedSizeList(child, _)
        | Map(child, _) => {
            find_dictionaries(child.data_type(), found);
        }
        Struct(fields) => fields.iter().for_each(|field| find_dictionaries(field.data_type(), found)),
        leaf => found.push(matches!(leaf, Dictionary(..))),
    }
}
