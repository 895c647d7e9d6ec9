//! Hive's partitions: folders named `key=value`, whose values are columns of all the rows under them.

use std::ffi::OsStr;
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;

use percent_encoding::percent_decode;
use plinth::{DataType, Expr, Literal, Result, Scalar, lit};

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";
/// What Hive escapes, beside control characters.
const RESERVED: &str = "\"#%'*/:=?\\[]^{";

/// A key, and its value unless that is null.
pub type Pair = (String, Option<Vec<u8>>);

pub fn parse(folder: &OsStr) -> Option<Pair> {
    let name = folder.as_bytes();
    let equals = name.iter().position(|&byte| byte == b'=').filter(|&at| at > 0)?;
    let value = Some(&name[equals + 1..]).filter(|value| *value != NULL.as_bytes());
    Some((percent_decode(&name[..equals]).decode_utf8_lossy().into(), value.map(|it| percent_decode(it).collect())))
}

pub fn folder_name((key, value): &Pair) -> String {
    format!("{}={}", escaped(key.as_bytes()), value.as_deref().map_or(NULL.into(), escaped))
}

/// Other letters stay as they are, since Spark takes each escape for a character. A first one is escaped if the text
/// would pass for a null, or hide its folder.
fn escaped(text: &[u8]) -> String {
    let (mut name, misleads) = (String::new(), text == NULL.as_bytes() || text.starts_with(b"."));
    let escape = |name: &mut String, byte: u8| write!(name, "%{byte:02X}").expect("a string grows");
    for chunk in text.utf8_chunks() {
        for letter in chunk.valid().chars() {
            match letter.is_ascii_control() || RESERVED.contains(letter) || misleads && name.is_empty() {
                true => escape(&mut name, letter as u8),
                false => name.push(letter),
            }
        }
        chunk.invalid().iter().for_each(|&byte| escape(&mut name, byte));
    }
    name
}

/// Integers or dates if every value is written just as one prints, so that `007` stays text.
pub fn type_of<'a>(values: impl Iterator<Item = &'a [u8]> + Clone) -> DataType {
    let suits_all = |of: &DataType| values.clone().all(|value| typed(value, of).is_some());
    [DataType::Int64, DataType::Date].into_iter().find(suits_all).unwrap_or(DataType::String)
}

/// A value as a constant of its key's [`type_of`].
pub fn constant(value: Option<&[u8]>, of: &DataType) -> Result<Expr> {
    match value.and_then(|value| typed(value, of)) {
        Some(constant) => Ok(constant),
        None => Literal::new(of.clone(), value.map_or(Scalar::Null, Scalar::from)).map(lit),
    }
}

fn typed(value: &[u8], of: &DataType) -> Option<Expr> {
    let text = str::from_utf8(value).ok()?;
    match of {
        DataType::Int64 => text.parse::<i64>().ok().filter(|number| number.to_string() == text).map(lit),
        DataType::Date => {
            let spelled = format!("date '{}'", text.replace('\'', "''"));
            spelled.parse().ok().filter(|date: &Expr| date.to_string() == spelled)
        }
        _ => None,
    }
}
