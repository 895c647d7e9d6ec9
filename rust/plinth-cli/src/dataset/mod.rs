//! Some files as one table.

pub mod hive;
mod listing;

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use plinth::{Batch, DataType, Field, Match, ParquetFile, Result, Scan, ScanBuilder, Schema, Split, Stream};

use self::listing::Member;
use crate::failure::invalid;

/// A process may have only so many files open, so those after these are opened again when they are read.
const MOST_OPEN_FILES: usize = 200;

/// Files, whose columns are matched by name, and the columns that their folders add.
pub struct Dataset {
    pub members: Arc<[Member]>,
    /// The columns of the files. One that a file lacks is null there.
    pub stored: Schema,
    pub partitions: Schema,
    /// The rows of each member.
    rows: Vec<u64>,
    pub stored_bytes: u64,
    /// Whether every file has just the `stored` columns, which may then share names.
    pub is_uniform: bool,
    is_verbatim: bool,
    first_files: Vec<ParquetFile>,
}

impl Dataset {
    pub fn open(arguments: &[PathBuf]) -> Result<Self> {
        Self::of(listing::list(arguments)?.into(), false)
    }

    /// The same files, with INT96 as its 12 bytes.
    pub fn verbatim(&self) -> Result<Self> {
        Self::of(self.members.clone(), true)
    }

    fn of(members: Arc<[Member]>, is_verbatim: bool) -> Result<Self> {
        let (stored, partitions) = (Schema::new([]), Schema::new([]));
        let (rows, first_files) = (Vec::new(), Vec::new());
        let mut all =
            Self { members, stored, partitions, rows, stored_bytes: 0, is_uniform: true, is_verbatim, first_files };
        for place in 0..all.members.len() {
            let file = all.file(place)?;
            if place == 0 {
                all.stored = file.schema().clone();
            } else if *file.schema() != all.stored {
                let fields = merged(all.stored.fields(), file.schema().fields());
                all.stored = Schema::new(fields.map_err(|cause| invalid(format_args!("{}: {cause}", file.name())))?);
                all.is_uniform = false;
            }
            all.rows.push(file.rows());
            let sizes = file.row_groups().iter().map(|group| group.compressed_bytes);
            all.stored_bytes = sizes.fold(all.stored_bytes, u64::saturating_add);
            all.first_files.extend((place < MOST_OPEN_FILES).then_some(file));
        }
        Ok(Self { partitions: all.partition_fields(), ..all })
    }

    pub fn file(&self, place: usize) -> Result<ParquetFile> {
        match self.first_files.get(place) {
            Some(file) => Ok(file.clone()),
            None if self.is_verbatim => self.members[place].open()?.verbatim(),
            None => self.members[place].open(),
        }
    }

    /// The rows of some members. Footers are not trusted, so the sum saturates.
    pub fn rows_in(&self, members: Range<usize>) -> u64 {
        self.rows[members].iter().copied().fold(0, u64::saturating_add)
    }

    pub fn total_rows(&self) -> u64 {
        self.rows_in(0..self.members.len())
    }

    /// The stored columns, and then the partitions'.
    pub fn schema(&self) -> Schema {
        Schema::new([self.stored.fields(), self.partitions.fields()].concat())
    }

    /// The column that a name in an expression, or a path, lies in.
    pub fn root_of<'a>(&self, name: &'a str) -> Option<&'a str> {
        let mut starts = [name].into_iter().chain(name.rmatch_indices('.').map(|(dot, _)| &name[..dot]));
        starts.find(|start| self.stored.index_of(start).or(self.partitions.index_of(start)).is_some())
    }

    /// Whether some text is a column's name, or a path into one.
    pub fn has_path(&self, text: &str) -> bool {
        let is_read = || self.scan(0..1, &Split::Rows(0..0)).and_then(|scan| scan.columns([text]).build()).is_ok();
        self.root_of(text).is_some_and(|root| root == text || is_read())
    }

    /// The members that one scan can read together, since they follow each other in one partition.
    pub fn runs(&self) -> Vec<Range<usize>> {
        let partitions = self.members.chunk_by(|a, b| a.partition == b.partition);
        let lengths = partitions.flat_map(|members| members.chunks(MOST_OPEN_FILES)).map(<[_]>::len);
        let mut end = 0;
        let next = |length| {
            end += length;
            end - length..end
        };
        lengths.map(next).collect()
    }

    pub fn scan(&self, run: Range<usize>, split: &Split) -> Result<ScanBuilder> {
        let scan = if self.is_uniform { Scan::builder() } else { Scan::builder().schema(&self.stored, Match::Name) };
        run.into_iter().try_fold(scan, |scan, place| Ok(scan.add(&self.file(place)?, split.clone())))
    }

    /// One row with a member's values of the partitions' columns.
    pub fn constants(&self, stream: &Stream, place: usize) -> Result<Batch> {
        let one_row = Batch::new(Schema::new([]), 1, Vec::new())?;
        let column = |field: &Field| {
            stream.evaluate(&one_row, &hive::constant(value_of(&self.members[place], field.name()), field.data_type())?)
        };
        Batch::new(self.partitions.clone(), 1, self.partitions.fields().iter().map(column).collect::<Result<_>>()?)
    }

    /// A key that the files have as a column too is taken from them.
    fn partition_fields(&self) -> Schema {
        let mut fields: Vec<Field> = Vec::new();
        for (key, _) in self.members.iter().flat_map(|member| &member.partition) {
            if self.stored.index_of(key).is_none() && fields.iter().all(|field| field.name() != key) {
                let values = self.members.iter().filter_map(|member| value_of(member, key));
                fields.push(Field::new(key, hive::type_of(values), true));
            }
        }
        Schema::new(fields)
    }
}

fn value_of<'a>(member: &'a Member, key: &str) -> Option<&'a [u8]> {
    member.partition.iter().rfind(|(each, _)| each == key)?.1.as_deref()
}

/// The fields of either, or why there can be no such list.
fn merged(earlier: &[Field], later: &[Field]) -> Result<Vec<Field>, String> {
    let mut unmatched: HashMap<_, _> = later.iter().map(|field| (field.name(), field)).collect();
    let keep = |field: &Field| match unmatched.remove(field.name()) {
        Some(other) => merged_field(field, other),
        None => Ok(field.clone().with_nullable(true)),
    };
    let mut fields = earlier.iter().map(keep).collect::<Result<Vec<_>, _>>()?;
    let added = later.iter().filter(|field| unmatched.contains_key(field.name()));
    fields.extend(added.map(|field| field.clone().with_nullable(true)));
    Ok(fields)
}

/// It keeps only the id and the annotation that both have.
fn merged_field(earlier: &Field, later: &Field) -> Result<Field, String> {
    let inside = |place: usize, of: [&DataType; 2]| merged_field(&of[0].children()[place], &of[1].children()[place]);
    let data_type = match [earlier, later].map(Field::data_type) {
        [a, b] if a == b => a.clone(),
        [DataType::Null, other] | [other, DataType::Null] => other.clone(),
        [DataType::Struct(a), DataType::Struct(b)] => DataType::Struct(merged(a, b)?.into()),
        lists @ [DataType::List(_), DataType::List(_)] => DataType::list(inside(0, lists)?),
        [DataType::Map(a), DataType::Map(b)] => {
            let entries = [a.data_type(), b.data_type()];
            DataType::map(inside(0, entries)?, inside(1, entries)?)
        }
        [a, b] => return Err(format!("{:?} is {b}, and {a} in an earlier file", later.name())),
    };
    let annotation = earlier.annotation().filter(|_| earlier.annotation() == later.annotation());
    let field = Field::new(earlier.name(), data_type, earlier.is_nullable() || later.is_nullable());
    Ok(field.with_id(earlier.id().filter(|_| earlier.id() == later.id())).with_annotation(annotation.cloned()))
}
