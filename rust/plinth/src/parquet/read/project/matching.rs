//! Finding the wanted fields among a file's, at every depth.

use std::collections::HashMap;

use crate::compute::Conversion;
use crate::error::error;
use crate::{DataType, Error, Field, Result, TimeUnit};

/// How a wanted field finds its own among a file's columns or a struct's fields. One that finds several is an error.
/// A list's element and a map's key and value go by their places.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum Match {
    /// By its exact name.
    Name,
    /// By its name in lower case.
    NameIgnoringCase,
    /// By its id alone, or by its exact name if it has no id. A file with no ids at all cannot give a field that has.
    FieldId,
    /// The same, but a field with no id goes by its name in lower case.
    FieldIdIgnoringCase,
}

/// What a file must have.
#[derive(Clone, Copy)]
pub(super) enum Rule {
    /// Every field, with the same name and type. Fields of one name go by their order.
    SameSchema,
    /// Any of the fields, in types that convert.
    Wanted(Match),
}

/// For each of some wanted fields, where it comes from. With no origin it is all null.
pub(super) type Origins = Vec<Option<Origin>>;

#[derive(Clone, Debug, Eq, PartialEq)]
pub(super) struct Origin {
    /// A place among the stored fields.
    pub index: usize,
    pub wants_nanoseconds: bool,
    /// Whether an integer of 8 or 16 bits is converted from all the 32 that store it.
    pub wants_int32: bool,
    /// For the wanted field's children, among this one's.
    pub children: Origins,
}

#[derive(Eq, Hash, PartialEq)]
enum Key {
    Id(i32),
    Name(String),
}

impl Rule {
    /// The origins of a table's fields in a file.
    pub fn find(self, wanted: &[Field], stored: &[Field]) -> Result<Origins> {
        if self.uses_ids() && has_ids(wanted) && !has_ids(stored) {
            return Err(error!(InvalidArgument, "the wanted schema has field ids, and the file has none"));
        }
        self.find_fields(wanted, stored, "")
    }

    /// `parent` is the path to the wanted fields, ending with a dot.
    fn find_fields(self, wanted: &[Field], stored: &[Field], parent: &str) -> Result<Origins> {
        let mut places = self.places(stored);
        let find = |field: &Field| {
            let path = format!("{parent}{}", field.name());
            let key = field.id().filter(|_| self.uses_ids()).map_or_else(|| self.name_key(field), Key::Id);
            match (places.get_mut(&key), self) {
                (Some(found), _) if found.len() == 1 => self.origin(field, stored, found[0], &path),
                (Some(found), Self::SameSchema) => self.origin(field, stored, found.remove(0), &path),
                (Some(found), Self::Wanted(_)) => Err(ambiguous(&path, found, stored)),
                (None, Self::Wanted(_)) if field.is_nullable() => Ok(None),
                (None, Self::Wanted(_)) => {
                    Err(error!(InvalidArgument, "there is no column {path:?}, which cannot be null"))
                }
                (None, Self::SameSchema) => Err(error!(InvalidArgument, "there is no column {path:?}")),
            }
        };
        wanted.iter().map(find).collect()
    }

    fn places(self, stored: &[Field]) -> HashMap<Key, Vec<usize>> {
        let mut places = HashMap::<_, Vec<_>>::new();
        for (index, field) in stored.iter().enumerate() {
            for key in field.id().map(Key::Id).into_iter().chain([self.name_key(field)]) {
                places.entry(key).or_default().push(index);
            }
        }
        places
    }

    /// Checks that `stored[index]` can be read as `wanted`.
    fn origin(self, wanted: &Field, stored: &[Field], index: usize, path: &str) -> Result<Option<Origin>> {
        let (from, to, may_differ) = (stored[index].data_type(), wanted.data_type(), matches!(self, Self::Wanted(_)));
        let children = match (from, to) {
            (DataType::Null, _) if may_differ || from == to => return Ok(None),
            (DataType::Struct(from), DataType::Struct(to)) => self.find_fields(to, from, &format!("{path}."))?,
            (DataType::List(_), DataType::List(_)) => self.in_place(to, from, path)?,
            (DataType::Map(from), DataType::Map(to)) => {
                let children = self.in_place(to.data_type(), from.data_type(), path)?;
                vec![Some(Origin { index: 0, wants_nanoseconds: false, wants_int32: false, children })]
            }
            _ if from == to || (may_differ && Conversion::between(from, to).is_some()) => Vec::new(),
            _ if may_differ => {
                return Err(error!(InvalidArgument, "column {path:?} is {from}, and cannot be read as {to}"));
            }
            _ => return Err(error!(InvalidArgument, "column {path:?} is {from}, but {to} in the scan's first file")),
        };
        let wants_nanoseconds = matches!(to, DataType::Timestamp { unit: TimeUnit::Nanosecond, .. });
        Ok(Some(Origin { index, wants_nanoseconds, wants_int32: wants_int32(from, to), children }))
    }

    fn in_place(self, wanted: &DataType, stored: &DataType, path: &str) -> Result<Origins> {
        let origin = |(index, field): (usize, &Field)| {
            self.origin(field, stored.children(), index, &format!("{path}.{}", field.name()))
        };
        wanted.children().iter().enumerate().map(origin).collect()
    }

    fn uses_ids(self) -> bool {
        matches!(self, Self::Wanted(Match::FieldId | Match::FieldIdIgnoringCase))
    }

    fn name_key(self, field: &Field) -> Key {
        let ignores_case = matches!(self, Self::Wanted(Match::NameIgnoringCase | Match::FieldIdIgnoringCase));
        Key::Name(if ignores_case { field.name().to_lowercase() } else { field.name().to_owned() })
    }
}

/// A writer may store a value outside the narrow type that it declares. A type that may hold it gets it whole, as in
/// Spark.
fn wants_int32(from: &DataType, to: &DataType) -> bool {
    let is_narrow = from.is_integer() && from.byte_width() < DataType::Int32.byte_width();
    is_narrow && from != to && !to.is_unsigned() && Conversion::between(&DataType::Int32, to).is_some()
}

fn has_ids(fields: &[Field]) -> bool {
    fields.iter().any(|field| field.id().is_some() || has_ids(field.data_type().children()))
}

fn ambiguous(path: &str, found: &[usize], stored: &[Field]) -> Error {
    let names: Vec<_> = found.iter().map(|&index| stored[index].name()).collect();
    error!(InvalidArgument, "column {path:?} is ambiguous: it matches each of {names:?}")
}

/// Makes each wanted field nullable if it may be null in this file. A field that has an earlier file's annotation loses
/// it if this one disagrees, so that no writer claims it of all their values.
pub(super) fn loosen(rule: Rule, wanted: &mut [Field], stored: &[Field], origins: &Origins) {
    for (field, origin) in wanted.iter_mut().zip(origins) {
        let stored = origin.as_ref().map(|origin| (&stored[origin.index], &origin.children));
        if !field.is_nullable() && stored.is_none_or(|(stored, _)| stored.is_nullable()) {
            *field = field.clone().with_nullable(true);
        }
        if matches!(rule, Rule::SameSchema) && stored.is_some_and(|(it, _)| it.annotation() != field.annotation()) {
            *field = field.clone().with_annotation(None);
        }
        if let Some((stored, origins)) = stored.filter(|(_, origins)| !origins.is_empty()) {
            let mut children = field.data_type().children().to_vec();
            loosen(rule, &mut children, stored.data_type().children(), origins);
            *field = field.with_children(children);
        }
    }
}
