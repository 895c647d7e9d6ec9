//! The lists that `--columns` and `--sort` take. An item is a column's exact name or path, or else an expression.

use plinth::{Expr, Result, SortOrder, col};

use crate::failure::invalid;

/// A column of the output.
#[derive(Clone)]
pub enum Item {
    /// A column, or a path that gives a column with only that part.
    Path(String),
    Computed(String, Expr),
}

impl Item {
    pub fn path(&self) -> Option<&str> {
        if let Self::Path(path) = self { Some(path) } else { None }
    }

    pub fn computed(&self) -> Option<(&str, &Expr)> {
        if let Self::Computed(name, value) = self { Some((name, value)) } else { None }
    }
}

/// `is_path` says whether some text is a column or a path of the input.
pub fn columns(lists: &[String], is_path: impl Fn(&str) -> bool) -> Result<Vec<Item>> {
    let item = |text: &str| {
        if is_path(text) {
            return Ok(Item::Path(text.into()));
        }
        let aliased = text
            .to_ascii_lowercase()
            .rmatch_indices(" as ")
            .find_map(|(at, word)| Some((&text[..at], name_in(&text[at + word.len()..].parse().ok()?)?)));
        let (value, alias) = aliased.map_or((text, None), |(value, alias)| (value, Some(alias)));
        let value = expression(value, &is_path, "--columns")?;
        Ok(match (alias, name_in(&value)) {
            (None, Some(name)) => Item::Path(name),
            (alias, _) => Item::Computed(alias.unwrap_or_else(|| text.trim().into()), value),
        })
    };
    lists.iter().flat_map(|list| split(list, &is_path)).map(item).collect()
}

/// As in Spark, a null is least unless the item says where it goes.
pub fn sort_keys(lists: &[String], is_path: impl Fn(&str) -> bool) -> Result<Vec<(Expr, SortOrder)>> {
    let key = |mut text: &str| {
        let mut takes = |words: &str| {
            let start = text.len().saturating_sub(words.len());
            let has_them = !is_path(text) && text.get(start..).is_some_and(|end| end.eq_ignore_ascii_case(words));
            text = if has_them { text[..start].trim_end() } else { text };
            has_them
        };
        let (first, last) = (takes(" nulls first"), takes(" nulls last"));
        let descending = !takes(" asc") && takes(" desc");
        Ok((
            expression(text, &is_path, "--sort")?,
            SortOrder { descending, nulls_first: first || !(last || descending) },
        ))
    };
    lists.iter().flat_map(|list| split(list, &is_path)).map(key).collect()
}

/// The name of a bare column.
pub fn name_in(expr: &Expr) -> Option<String> {
    expr.columns().first().filter(|&&name| *expr == col(name)).map(|&name| name.into())
}

fn expression(text: &str, is_path: impl Fn(&str) -> bool, option: &str) -> Result<Expr> {
    if is_path(text) {
        return Ok(col(text));
    }
    text.parse().map_err(|error: plinth::Error| {
        invalid(format_args!("{option}: {text:?} is no column, and {}", error.message()))
    })
}

/// Cuts at each comma that ends a path, or is in no parentheses or quotes.
fn split(list: &str, is_path: impl Fn(&str) -> bool) -> Vec<&str> {
    let (mut items, mut start, mut depth, mut quote, mut has_comma) = (Vec::new(), 0, 0i64, None, false);
    for (at, letter) in list.char_indices() {
        match (letter, quote) {
            (',', _) if depth <= 0 && quote.is_none() || !has_comma && is_path(&list[start..at]) => {
                items.push(&list[start..at]);
                (start, depth, quote, has_comma) = (at + 1, 0, None, false);
            }
            (',', _) => has_comma = true,
            ('(', None) => depth += 1,
            (')', None) => depth -= 1,
            ('\'' | '`', None) => quote = Some(letter),
            _ if quote == Some(letter) => quote = None,
            _ => {}
        }
    }
    items.push(&list[start..]);
    items
}
