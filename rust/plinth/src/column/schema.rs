//! Schemas, and finding a column or a nested field by its name.

use std::collections::{BTreeSet, HashMap};
use std::fmt::{self, Debug};
use std::sync::{Arc, OnceLock};

use super::{DataType, Field};
use crate::Result;
use crate::error::error;

/// The fields of a table, in order. Clones are cheap.
#[derive(Clone)]
pub struct Schema {
    fields: Arc<[Field]>,
    /// The places of the fields that have each name. Most schemas are never searched, so it is made on first use.
    places: Arc<OnceLock<HashMap<String, Vec<usize>>>>,
}

impl Schema {
    /// A schema of the given fields.
    pub fn new(fields: impl IntoIterator<Item = Field>) -> Self {
        Self { fields: fields.into_iter().collect(), places: Arc::default() }
    }

    /// The top-level fields.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The position of the first field with exactly this name.
    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.places_of(name).first().copied()
    }

    /// The position of the one field with exactly this name. Having none, or several, is an invalid argument.
    pub fn find(&self, name: &str) -> Result<usize> {
        match *self.places_of(name) {
            [index] => Ok(index),
            [] => Err(error!(InvalidArgument, "there is no column {name:?}")),
            ref all => Err(error!(InvalidArgument, "column {name:?} is ambiguous: {} have that name", all.len())),
        }
    }

    /// Looks up the names in an expression. Each is a column, or else a field of a struct, such as `address.city`.
    /// Gives a schema with a field for each name, and the path of positions from the top level down to each.
    pub(crate) fn resolve<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Result<(Self, Vec<Vec<usize>>)> {
        let resolve = |name: &str| {
            let path = self.path_to(name)?;
            let (mut fields, mut is_nullable) = (self.fields(), false);
            for &place in &path[..path.len() - 1] {
                is_nullable |= fields[place].is_nullable();
                fields = fields[place].data_type().children();
            }
            let field = &fields[path[path.len() - 1]];
            let renamed = Field::new(name, field.data_type().clone(), is_nullable || field.is_nullable());
            Ok((renamed.with_id(field.id()).with_annotation(field.annotation().cloned()), path))
        };
        let (fields, paths): (Vec<_>, _) = names.into_iter().map(resolve).collect::<Result<_>>()?;
        Ok((Self::new(fields), paths))
    }

    /// The top-level columns that such names lie in, each once: `address` for `address.city`.
    pub(crate) fn roots_of<'a>(&self, names: &[&'a str]) -> Vec<&'a str> {
        BTreeSet::from_iter(names.iter().map(|name| self.root_of(name))).into_iter().collect()
    }

    /// A name may itself have dots, so the whole of it is tried first, and then its longest prefix that is a struct.
    fn root_of<'a>(&self, name: &'a str) -> &'a str {
        let mut starts = name.rmatch_indices('.').map(|(dot, _)| &name[..dot]);
        let is_struct = |start: &&str| {
            self.index_of(start).is_some_and(|place| matches!(self.fields[place].data_type(), DataType::Struct(_)))
        };
        if self.index_of(name).is_some() { name } else { starts.find(is_struct).unwrap_or(name) }
    }

    fn path_to(&self, name: &str) -> Result<Vec<usize>> {
        let root = self.root_of(name);
        let place = self.find(root)?;
        let Some(rest) = name.get(root.len() + 1..) else { return Ok(vec![place]) };
        let inside = Self::new(self.fields[place].data_type().children().iter().cloned());
        Ok([vec![place], inside.path_to(rest).map_err(|error| error.in_column(root))?].concat())
    }

    /// The positions of all the fields with exactly this name.
    pub(crate) fn places_of(&self, name: &str) -> &[usize] {
        let places = self.places.get_or_init(|| {
            let mut places = HashMap::<_, Vec<_>>::new();
            for (index, field) in self.fields.iter().enumerate() {
                places.entry(field.name().to_owned()).or_default().push(index);
            }
            places
        });
        places.get(name).map_or(&[], Vec::as_slice)
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.fields, &other.fields) || self.fields == other.fields
    }
}

impl Eq for Schema {}

impl Debug for Schema {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Schema").field(&self.fields).finish()
    }
}
