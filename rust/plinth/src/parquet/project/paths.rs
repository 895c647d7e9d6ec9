//! Choosing columns, and fields inside them, by their paths.
//!
//! A path is names joined by dots, and a name that holds a dot comes before any other reading. A list's element and a
//! map's value may be named or left out: `items.price` is `items.element.price`.

use crate::error::error;
use crate::{DataType, Field, Result};

/// The chosen fields, each with only the chosen parts. A column is where it is first named, and so is a struct's field.
pub(super) fn select(fields: &[Field], paths: &[String]) -> Result<Vec<Field>> {
    let mut chosen = Vec::<Choice>::new();
    for path in paths {
        let places = find(fields, path).ok_or_else(|| error!(InvalidArgument, "there is no column {path:?}"))?;
        match places[..] {
            // A whole column is given as often as it is named.
            [index] if !chosen.iter().any(|choice| choice.index == index && choice.parts.is_some()) => {
                chosen.push(Choice { index, parts: None });
            }
            _ => add(&mut chosen, &places),
        }
    }
    Ok(chosen.iter().map(|choice| choice.of(fields)).collect())
}

/// One of some fields.
struct Choice {
    index: usize,
    /// Its chosen children, unless it is whole.
    parts: Option<Vec<Choice>>,
}

impl Choice {
    fn of(&self, fields: &[Field]) -> Field {
        let (field, Some(parts)) = (&fields[self.index], &self.parts) else { return fields[self.index].clone() };
        let DataType::Map(entry) = field.data_type() else {
            return field.with_children(parts.iter().map(|part| part.of(field.data_type().children())).collect());
        };
        // A map cannot do without its key or its value.
        let mut pair = entry.data_type().children().to_vec();
        for part in parts.iter().flat_map(|entry| entry.parts.iter().flatten()) {
            pair[part.index] = part.of(entry.data_type().children());
        }
        field.with_children(vec![entry.with_children(pair)])
    }
}

fn add(chosen: &mut Vec<Choice>, places: &[usize]) {
    let [index, rest @ ..] = places else { return };
    let position = chosen.iter().position(|choice| choice.index == *index).unwrap_or_else(|| {
        chosen.push(Choice { index: *index, parts: Some(Vec::new()) });
        chosen.len() - 1
    });
    match &mut chosen[position].parts {
        Some(parts) if !rest.is_empty() => add(parts, rest),
        parts => *parts = None,
    }
}

/// The place of each field on the path, among its siblings.
fn find(fields: &[Field], path: &str) -> Option<Vec<usize>> {
    let whole = fields.iter().position(|field| field.name() == path).map(|index| vec![index]);
    whole.or_else(|| {
        fields.iter().enumerate().find_map(|(index, field)| {
            let rest = path.strip_prefix(field.name())?.strip_prefix('.')?;
            Some([vec![index], find_inside(field.data_type(), rest)?].concat())
        })
    })
}

fn find_inside(data_type: &DataType, path: &str) -> Option<Vec<usize>> {
    // The last of these fields need not be named.
    let find_through = |fields: &[Field]| {
        let unnamed = || Some([vec![fields.len() - 1], find_inside(fields.last()?.data_type(), path)?].concat());
        find(fields, path).or_else(unnamed)
    };
    match data_type {
        DataType::List(_) => find_through(data_type.children()),
        DataType::Map(entry) => Some([vec![0], find_through(entry.data_type().children())?].concat()),
        _ => find(data_type.children(), path),
    }
}
