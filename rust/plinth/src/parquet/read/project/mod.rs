//! From the columns that a caller wants to the leaves of each file, and back.
//!
//! ```text
//! schema, paths --paths--> wanted fields --matching--> origins in a file --projection--> leaves to decode
//!                                batch <--conform-- columns in the file's own types <--decode--'
//! ```

mod conform;
mod matching;
mod paths;
mod projection;

use std::collections::HashSet;
use std::sync::Arc;

pub use self::matching::Match;
use self::matching::{Origins, Rule};
pub(super) use self::projection::{InFile, Projection};
use crate::ParquetFile;
use crate::error::error;
use crate::{Field, Result, Schema};

/// The files of a scan, and the columns that it may name.
pub(super) struct Table<'a> {
    /// There is at least one.
    files: Vec<&'a ParquetFile>,
    schema: Schema,
    rule: Rule,
}

/// Some columns of a table.
pub(super) struct View {
    /// Those that were asked for.
    pub schema: Schema,
    /// One for each of the table's files. They give the extra columns too.
    pub projections: Vec<Arc<Projection>>,
}

impl<'a> Table<'a> {
    /// With no wanted schema, the first file's serves.
    pub fn new(files: Vec<&'a ParquetFile>, wanted: Option<&(Schema, Match)>) -> Result<Self> {
        let first = files.first().ok_or_else(|| error!(InvalidArgument, "a scan needs a file"))?;
        let Some((schema, matching)) = wanted else {
            return Ok(Self { schema: first.schema().clone(), rule: Rule::SameSchema, files });
        };
        for field in schema.fields() {
            field.data_type().validate().map_err(|error| error.in_column(field.name()))?;
        }
        Ok(Self { schema: schema.clone(), rule: Rule::Wanted(*matching), files })
    }

    /// The columns, or the parts of them, that `paths` name, or with `None` all columns. The `extras` are the names in
    /// an expression: each column that one lies in is added at the end, unless it is there already.
    pub fn select(&self, paths: Option<&[String]>, extras: &[&str]) -> Result<View> {
        let mut fields = self.asked_for(paths)?;
        let asked = fields.len();
        let named: HashSet<_> = fields.iter().map(Field::name).collect();
        let mut extras =
            self.schema.roots_of(extras).into_iter().map(|name| self.extra(name)).collect::<Result<Vec<_>>>()?;
        extras.retain(|extra| !named.contains(extra.name()));
        fields.extend(extras);
        let origins = self.files.iter().map(|file| self.find(&mut fields, file)).collect::<Result<Vec<_>>>()?;
        let (schema, whole) = (Schema::new(fields[..asked].to_vec()), Schema::new(fields));
        let project = |(file, origins): (&&ParquetFile, _)| Projection::new(file, &whole, origins).map(Arc::new);
        Ok(View { schema, projections: self.files.iter().zip(origins).map(project).collect::<Result<_>>()? })
    }

    fn asked_for(&self, paths: Option<&[String]>) -> Result<Vec<Field>> {
        let Some(paths) = paths else { return Ok(self.schema.fields().to_vec()) };
        paths::select(self.schema.fields(), paths).map_err(|error| match self.rule {
            Rule::SameSchema => error.at(self.files[0].name()),
            Rule::Wanted(_) => error.at("the wanted schema"),
        })
    }

    /// A column that an expression names. If the schema lacks it, the first file that has it gives its type.
    fn extra(&self, name: &str) -> Result<Field> {
        let only = |schema: &Schema| schema.find(name).map(|index| schema.fields()[index].clone());
        if self.schema.index_of(name).is_some() {
            return only(&self.schema);
        }
        let file = self.files.iter().find(|file| file.schema().index_of(name).is_some()).unwrap_or(&self.files[0]);
        Ok(only(file.schema()).map_err(|error| error.at(file.name()))?.with_id(None).with_nullable(true))
    }

    /// Where a file has the fields, which become nullable where the file's are.
    fn find(&self, fields: &mut [Field], file: &ParquetFile) -> Result<Origins> {
        let origins = self.rule.find(fields, file.schema().fields()).map_err(|error| error.at(file.name()))?;
        matching::loosen(self.rule, fields, file.schema().fields(), &origins);
        Ok(origins)
    }
}
