//! The leaves of one file that give the wanted columns.

use std::collections::{BTreeMap, HashMap};

use parquet::basic::Type as Physical;
use parquet::schema::types::SchemaDescriptor;

use super::matching::{Origin, Origins};
use crate::compute::Conversion;
use crate::error::error;
use crate::parquet::format::{footer, leaf_count};
use crate::{Column, DataType, Field, ParquetFile, Result, Schema};

/// What to decode from one file, and how that becomes the wanted columns.
#[derive(Debug)]
pub(in crate::parquet::read) struct Projection {
    pub file: ParquetFile,
    pub wanted: Schema,
    /// Where the wanted fields are among the file's.
    in_file: Origins,
    /// Where they are among the decoded ones.
    pub(super) in_decoded: Origins,
    decoded: Schema,
    /// For each decoded column, its top-level field in the file and its leaves.
    sources: Vec<(usize, Vec<usize>)>,
    /// Replaces the file's stored schema if some INT96 leaves are decoded as their bytes.
    raw: Option<SchemaDescriptor>,
    added_row_bytes: f64,
}

/// What a file has for a wanted column.
pub(in crate::parquet::read) enum InFile {
    /// Nothing, or only nulls.
    Missing,
    Leaf(usize),
    Nested,
}

impl Projection {
    pub(super) fn new(file: &ParquetFile, wanted: &Schema, in_file: Origins) -> Result<Self> {
        let mut in_decoded = in_file.clone();
        let mut trimmer = Trimmer { file, leaves: Vec::new(), raw_leaves: Vec::new() };
        let (mut fields, mut sources) = (Vec::new(), Vec::new());
        for (index, users) in by_first_use(in_decoded.iter_mut().flatten()) {
            let first_leaf = file.footer().leaves_of(index).start;
            fields.push(trimmer.trim(&file.schema().fields()[index], first_leaf, users, fields.len(), false)?);
            sources.push((index, std::mem::take(&mut trimmer.leaves)));
        }
        let raw = (!trimmer.raw_leaves.is_empty()).then(|| file.footer().with_raw_int96(&trimmer.raw_leaves));
        let (file, wanted, decoded) = (file.clone(), wanted.clone(), Schema::new(fields));
        let added_row_bytes = added_row_bytes(wanted.fields(), decoded.fields(), &in_decoded);
        Ok(Self { file, wanted, in_file, in_decoded, decoded, sources, raw: raw.transpose()?, added_row_bytes })
    }

    /// The projection of some of its wanted columns, in this order.
    pub fn pick(&self, columns: &[usize]) -> Result<Self> {
        let wanted = Schema::new(columns.iter().map(|&column| self.wanted.fields()[column].clone()));
        Self::new(&self.file, &wanted, columns.iter().map(|&column| self.in_file[column].clone()).collect())
    }

    /// The file's own fields, less what nobody wants. A struct keeps at least one field, and a map its key and value.
    pub fn decoded(&self) -> &Schema {
        &self.decoded
    }

    /// The stored schema of a file that had only a decoded column's whole field, and the column's leaves in that.
    pub fn stored_alone(&self, column: usize) -> Result<(SchemaDescriptor, Vec<usize>)> {
        let (field, leaves) = &self.sources[column];
        let first_leaf = self.file.footer().leaves_of(*field).start;
        let stored = footer::message(vec![self.stored().root_schema().get_fields()[*field].clone()])?;
        Ok((stored, leaves.iter().map(|leaf| leaf - first_leaf).collect()))
    }

    /// The leaves of a decoded column, ascending.
    pub fn leaves(&self, column: usize) -> &[usize] {
        &self.sources[column].1
    }

    /// How decoders must take the file's leaves to be stored.
    pub fn stored(&self) -> &SchemaDescriptor {
        self.raw.as_ref().unwrap_or_else(|| self.file.footer().stored())
    }

    /// What the file has for a wanted column, or for a field within it, given the places that lead there.
    pub fn locate(&self, path: &[usize]) -> InFile {
        let (mut origins, mut fields, mut leaf) = (&self.in_file, self.file.schema().fields(), None);
        for &place in path {
            let Some(Origin { index, children, .. }) = &origins[place] else { return InFile::Missing };
            let within = |first: usize| first + fields[..*index].iter().map(leaf_count).sum::<usize>();
            leaf = Some(leaf.map_or_else(|| self.file.footer().leaves_of(*index).start, within));
            (origins, fields) = (children, fields[*index].data_type().children());
        }
        leaf.filter(|_| fields.is_empty()).map_or(InFile::Nested, InFile::Leaf)
    }

    /// Whether two files of one view can be decoded together. A flat column may be nullable in only one of them.
    pub fn is_like(&self, other: &Self) -> bool {
        let alike = |(a, b): (&Field, &Field)| {
            a.data_type() == b.data_type()
                && (a.is_nullable() == b.is_nullable() || a.data_type().children().is_empty())
        };
        let mut pairs = self.decoded.fields().iter().zip(other.decoded.fields());
        std::ptr::eq(self, other) || (self.in_decoded == other.in_decoded && pairs.all(alike))
    }

    /// An estimate of the bytes that conforming allocates for each row. It takes a list to have one element.
    pub fn added_row_bytes(&self) -> f64 {
        self.added_row_bytes
    }
}

/// Groups origins by their field. Files that order their columns differently then decode them in one order.
fn by_first_use<'a>(origins: impl Iterator<Item = &'a mut Origin>) -> Vec<(usize, Vec<&'a mut Origin>)> {
    let (mut groups, mut places) = (Vec::<(usize, Vec<_>)>::new(), HashMap::new());
    for origin in origins {
        let place = *places.entry(origin.index).or_insert_with(|| {
            groups.push((origin.index, Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(origin);
    }
    groups
}

/// Cuts a file's fields down to the leaves that are wanted.
struct Trimmer<'a> {
    file: &'a ParquetFile,
    /// The leaves kept of the present column.
    leaves: Vec<usize>,
    /// The INT96 leaves that are decoded as their bytes.
    raw_leaves: Vec<usize>,
}

impl Trimmer<'_> {
    /// The part of a stored field that its `users`, the wanted fields that come from it, need. They are pointed at
    /// `place`, where it will be among its decoded siblings. A map's entry keeps both its children.
    fn trim(
        &mut self,
        field: &Field,
        first_leaf: usize,
        mut users: Vec<&mut Origin>,
        place: usize,
        is_entry: bool,
    ) -> Result<Field> {
        users.iter_mut().for_each(|user| user.index = place);
        let children = field.data_type().children();
        if children.is_empty() {
            return self.keep_leaf(field, first_leaf, &users);
        }
        let used = users.into_iter().flat_map(|user| user.children.iter_mut().flatten());
        let mut used: BTreeMap<_, _> = by_first_use(used).into_iter().collect();
        // Only a leaf's levels tell where its parents are null.
        let cheapest =
            used.is_empty().then(|| (0..children.len()).min_by_key(|&index| cost(&children[index]))).flatten();
        let (mut kept, mut leaf) = (Vec::new(), first_leaf);
        for (index, child) in children.iter().enumerate() {
            if let Some(users) = used.remove(&index).or_else(|| (is_entry || cheapest == Some(index)).then(Vec::new)) {
                kept.push(self.trim(child, leaf, users, kept.len(), matches!(field.data_type(), DataType::Map(_)))?);
            }
            leaf += leaf_count(child);
        }
        Ok(field.with_children(kept))
    }

    /// The type to decode a leaf as. Decoders give INT96 as microseconds, so nanoseconds are made from its bytes.
    fn keep_leaf(&mut self, field: &Field, leaf: usize, users: &[&mut Origin]) -> Result<Field> {
        self.leaves.push(leaf);
        if !users.is_empty() && users.iter().all(|user| user.wants_int32) {
            return Ok(field.clone().with_type(DataType::Int32));
        }
        let is_int96 = self.file.footer().leaf(leaf).physical_type() == Physical::INT96;
        match users.iter().filter(|user| is_int96 && user.wants_nanoseconds).count() {
            0 => Ok(field.clone()),
            all if all == users.len() => {
                self.raw_leaves.push(leaf);
                Ok(field.clone().with_type(DataType::FixedBinary(12)))
            }
            _ => {
                let (file, name) = (self.file.name(), field.name());
                Err(error!(Unsupported, "{file}: the INT96 column {name:?} is wanted in two units at once"))
            }
        }
    }
}

/// Ranks fields by the least that decoding some of them takes.
fn cost(field: &Field) -> u64 {
    const STRING: u64 = 64;
    const REPEATED: u64 = 1024;
    let inside = field.data_type().children().iter().map(cost).min();
    match field.data_type() {
        DataType::Struct(_) => inside.unwrap_or(0),
        DataType::List(_) | DataType::Map(_) => REPEATED + inside.unwrap_or(0),
        DataType::Boolean => 0,
        leaf => leaf.byte_width().unwrap_or(STRING),
    }
}

fn added_row_bytes(wanted: &[Field], decoded: &[Field], origins: &Origins) -> f64 {
    const SAMPLE_ROWS: u64 = 1024;
    const OFFSET_BYTES: u64 = 4;
    let added = |(field, origin): (&Field, &Option<Origin>)| {
        let to = field.data_type();
        let Some(origin) = origin else { return Column::bytes_of_nulls(to, SAMPLE_ROWS) as f64 / SAMPLE_ROWS as f64 };
        match decoded[origin.index].data_type() {
            from if !from.children().is_empty() => added_row_bytes(to.children(), from.children(), &origin.children),
            from if matches!(Conversion::between(from, to), Some(Conversion::Relabel)) => 0.0,
            _ => to.byte_width().unwrap_or(OFFSET_BYTES) as f64,
        }
    };
    wanted.iter().zip(origins).map(added).sum()
}
