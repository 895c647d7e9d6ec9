//! Choosing columns, and fields inside them, by their paths.
//!
//! A path is names joined by dots, and a name that holds a dot comes before any other reading. A list's element and a
//! map's value may be named or left out: `items.price` is `items.element.price`.

use std::collections::HashMap;

use crate::error::error;
use crate::{DataType, Field, Result};

/// The chosen fields, each with only the chosen parts. A column is where it is first named, and so is a struct's field.
pub(super) fn select(fields: &[Field], paths: &[String]) -> Result<Vec<Field>> {
    let (names, mut chosen) = (Names::of(fields), Choices::default());
    for path in paths {
        match &names.find(path)[..] {
            [] => return Err(error!(InvalidArgument, "there is no column {path:?}")),
            [places] => chosen.add_column(places),
            all => return Err(error!(InvalidArgument, "column {path:?} is ambiguous: {} have that name", all.len())),
        }
    }
    Ok(chosen.list.iter().map(|choice| choice.of(fields)).collect())
}

/// One of some fields.
struct Choice {
    index: usize,
    /// Its chosen children, unless it is whole.
    parts: Option<Choices>,
}

#[derive(Default)]
struct Choices {
    list: Vec<Choice>,
    /// Where each chosen field first is in the list.
    positions: HashMap<usize, usize>,
}

impl Choice {
    fn of(&self, fields: &[Field]) -> Field {
        let (field, Some(parts)) = (&fields[self.index], &self.parts) else { return fields[self.index].clone() };
        let DataType::Map(entry) = field.data_type() else {
            return field.with_children(parts.list.iter().map(|part| part.of(field.data_type().children())).collect());
        };
        // A map cannot do without its key or its value.
        let mut pair = entry.data_type().children().to_vec();
        for part in parts.list.iter().flat_map(|entry| &entry.parts).flat_map(|parts| &parts.list) {
            pair[part.index] = part.of(entry.data_type().children());
        }
        field.with_children(vec![entry.with_children(pair)])
    }
}

impl Choices {
    /// A whole column is given as often as it is named.
    fn add_column(&mut self, places: &[usize]) {
        match (places, self.positions.get(&places[0])) {
            (&[index], Some(&first)) if self.list[first].parts.is_none() => {
                self.list.push(Choice { index, parts: None });
            }
            _ => self.add(places),
        }
    }

    fn add(&mut self, places: &[usize]) {
        let [index, rest @ ..] = places else { return };
        let position = *self.positions.entry(*index).or_insert_with(|| {
            self.list.push(Choice { index: *index, parts: Some(Self::default()) });
            self.list.len() - 1
        });
        match &mut self.list[position].parts {
            Some(parts) if !rest.is_empty() => parts.add(rest),
            parts => *parts = None,
        }
    }
}

/// The place of each field on a path, among its siblings.
type Places = Vec<usize>;

/// Some sibling fields by their names, and the same for the children of each.
struct Names<'a> {
    fields: &'a [Field],
    places: HashMap<&'a str, Vec<usize>>,
    children: Vec<Self>,
}

impl<'a> Names<'a> {
    fn of(fields: &'a [Field]) -> Self {
        let mut places = HashMap::<_, Vec<_>>::new();
        fields.iter().enumerate().for_each(|(index, field)| places.entry(field.name()).or_default().push(index));
        Self { fields, places, children: fields.iter().map(|field| Self::of(field.data_type().children())).collect() }
    }

    /// Each field that the path could mean.
    fn find(&self, path: &str) -> Vec<Places> {
        if let Some(whole) = self.places.get(path) {
            return whole.iter().map(|&index| vec![index]).collect();
        }
        let mut found = Vec::new();
        for (dot, _) in path.match_indices('.') {
            for &index in self.places.get(&path[..dot]).into_iter().flatten() {
                found.extend(self.find_inside(index, &path[dot + 1..]));
            }
        }
        found
    }

    fn find_inside(&self, index: usize, path: &str) -> Vec<Places> {
        let inside = &self.children[index];
        let found = match self.fields[index].data_type() {
            DataType::List(_) => inside.find_through(path),
            DataType::Map(_) => under(0, inside.children[0].find_through(path)),
            _ => inside.find(path),
        };
        under(index, found)
    }

    /// The last of these fields need not be named.
    fn find_through(&self, path: &str) -> Vec<Places> {
        let named = self.find(path);
        if named.is_empty() { self.find_inside(self.fields.len() - 1, path) } else { named }
    }
}

fn under(index: usize, found: Vec<Places>) -> Vec<Places> {
    found.into_iter().map(|places| [vec![index], places].concat()).collect()
}
