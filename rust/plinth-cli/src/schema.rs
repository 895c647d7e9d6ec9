//! `plinth schema`.

use std::io::Write;
use std::path::PathBuf;
use std::slice::Iter;

use clap::Args;
use plinth::{DataType, Field, Leaf, ParquetFile};
use serde_json::{Value, json};

use crate::dataset::Dataset;
use crate::failure::Result;
use crate::print::figure::{Format, figure, text_of};
use crate::print::{json, printable, table};
use crate::query::arguments::FILES;

/// Writers keep whole schemas in their metadata, and a table shows only this many characters of a value.
const LONGEST_CELL: usize = 80;

#[derive(Args)]
pub struct SchemaCommand {
    #[arg(value_name = "FILE", required = true, help = FILES)]
    files: Vec<PathBuf>,
    /// Also give each column chunk's codec, sizes and statistics, as the footer states them
    #[arg(long)]
    statistics: bool,
    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
}

impl SchemaCommand {
    pub fn run(&self, out: &mut impl Write) -> Result<()> {
        let dataset = Dataset::open(&self.files)?;
        let is_one_file = matches!(&self.files[..], [only] if *only == dataset.members[0].path);
        let described = if is_one_file { self.describe(&dataset.file(0)?)? } else { self.describe_all(&dataset)? };
        match self.format {
            Format::Json => Ok(json::print_pretty(out, &described)?),
            Format::Table if is_one_file => print_tables(&described, out),
            Format::Table => self.print_all(&described, out),
        }
    }

    fn describe_all(&self, dataset: &Dataset) -> Result<Value> {
        let describe_file = |place| {
            let file = dataset.file(place)?;
            let mut described = self.describe(&file)?;
            described["file"] = file.name().into();
            Ok(described)
        };
        Ok(json!({
            "rows": dataset.total_rows(),
            "fields": describe_fields(dataset.schema().fields(), &mut [].iter()),
            "files": (0..dataset.members.len()).map(describe_file).collect::<Result<Value>>()?,
        }))
    }

    fn print_all(&self, described: &Value, out: &mut impl Write) -> Result<()> {
        writeln!(out, "{} rows", described["rows"])?;
        print_table(out, "name type nullable id", indented(&described["fields"], 0))?;
        let headings = ["file", "rows", "writer"];
        let rows = items(&described["files"]).map(|file| headings.map(|it| text_of(file[it].clone())));
        table::print(out, headings, rows)?;
        items(&described["files"]).filter(|_| self.statistics).try_for_each(|file| {
            write!(out, "{}: ", printable(&text_of(file["file"].clone())))?;
            print_tables(file, out)
        })
    }

    fn describe(&self, file: &ParquetFile) -> Result<Value> {
        let row_groups = (0..file.row_groups().len()).map(|index| self.describe_group(file, index));
        let key_values = file.key_values().iter().map(|(key, value)| json!({"key": key, "value": value}));
        Ok(json!({
            "rows": file.rows(),
            "writer": file.writer(),
            "fields": describe_fields(file.schema().fields(), &mut file.leaves().iter()),
            "row_groups": row_groups.collect::<Result<Value>>()?,
            "key_values": key_values.collect::<Value>(),
        }))
    }

    fn describe_group(&self, file: &ParquetFile, index: usize) -> Result<Value> {
        let group = &file.row_groups()[index];
        let mut described =
            json!({"rows": group.rows, "start": group.start, "compressed_bytes": group.compressed_bytes});
        if self.statistics {
            described["columns"] =
                (0..file.leaves().len()).map(|leaf| describe_chunk(file, index, leaf)).collect::<Result<_>>()?;
        }
        Ok(described)
    }
}

fn describe_fields(fields: &[Field], leaves: &mut Iter<'_, Leaf>) -> Value {
    let describe = |field: &Field| {
        let kind = match field.data_type() {
            DataType::List(_) => "list".to_owned(),
            DataType::Map(_) => "map".to_owned(),
            DataType::Struct(_) => "struct".to_owned(),
            leaf => leaf.to_string(),
        };
        let mut described =
            json!({"name": field.name(), "type": kind, "nullable": field.is_nullable(), "id": field.id()});
        match field.data_type().children() {
            [] => described["stored_as"] = leaves.next().map(|leaf| leaf.physical_type.to_string()).into(),
            children => described["fields"] = describe_fields(children, leaves),
        }
        described
    };
    fields.iter().map(describe).collect()
}

fn describe_chunk(file: &ParquetFile, row_group: usize, leaf: usize) -> Result<Value> {
    let (chunk, leaf) = (file.column_chunk(row_group, leaf)?, &file.leaves()[leaf]);
    Ok(json!({
        "column": leaf.path.join("."),
        "codec": chunk.codec,
        "values": chunk.values,
        "compressed_bytes": chunk.compressed_bytes,
        "uncompressed_bytes": chunk.uncompressed_bytes,
        "null_count": chunk.null_count,
        "min": figure(&chunk.min, &leaf.data_type)?,
        "max": figure(&chunk.max, &leaf.data_type)?,
    }))
}

fn print_tables(footer: &Value, out: &mut impl Write) -> Result<()> {
    let writer = footer["writer"].as_str().map(|writer| format!(", written by {}", printable(writer)));
    writeln!(out, "{} rows{}", footer["rows"], writer.unwrap_or_default())?;
    let groups = || items(&footer["row_groups"]).enumerate();
    let chunks =
        groups().flat_map(|(index, group)| items(&group["columns"]).map(move |chunk| in_group((index, chunk))));
    print_table(out, "name type nullable id stored_as", indented(&footer["fields"], 0))?;
    print_table(out, "row_group rows start compressed_bytes", groups().map(in_group).collect())?;
    let figures = "row_group column codec values compressed_bytes uncompressed_bytes null_count min max";
    print_table(out, figures, chunks.collect())?;
    print_table(out, "key value", items(&footer["key_values"]).cloned().collect())
}

/// Prints the `members` of some objects, if there are any.
fn print_table(out: &mut impl Write, members: &str, objects: Vec<Value>) -> Result<()> {
    if objects.is_empty() {
        return Ok(());
    }
    let rows = objects.iter().map(|object| members.split(' ').map(|member| cell(&object[member])));
    Ok(table::print(out, members.split(' '), rows)?)
}

fn cell(value: &Value) -> String {
    let text = if value.is_null() { String::new() } else { text_of(value.clone()) };
    match text.char_indices().nth(LONGEST_CELL) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn in_group((row_group, object): (usize, &Value)) -> Value {
    let mut numbered = object.clone();
    numbered["row_group"] = row_group.into();
    numbered
}

/// The fields depth first, with their names indented to show the tree.
fn indented(fields: &Value, depth: usize) -> Vec<Value> {
    let with_children = |field: &Value| {
        let mut own = field.clone();
        own["name"] = format!("{}{}", "  ".repeat(depth), text_of(own["name"].take())).into();
        [own].into_iter().chain(indented(&field["fields"], depth + 1))
    };
    items(fields).flat_map(with_children).collect()
}
