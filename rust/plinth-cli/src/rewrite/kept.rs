//! What a rewrite keeps of how its input is stored: codecs, encodings, key-values and the order of rows.

use std::collections::HashSet;

use plinth::{DataType, Expr, Field, ParquetFile, Schema, WriteOptions};

use super::int96::{any_field, is_int96};
use crate::dataset::Dataset;
use crate::failure::{Result, invalid};
use crate::query::Query;
use crate::query::lists::name_in;

/// The keys whose values describe a file's columns, by which readers would be misled once those change.
const SCHEMA_KEYS: [&str; 8] = [
    "ARROW:schema",
    "pandas",
    "geo",
    "org.apache.spark.sql.parquet.row.metadata",
    "parquet.avro.schema",
    "avro.schema",
    "parquet.proto.descriptor",
    "iceberg.schema",
];
const SPARK_VERSION: &str = "org.apache.spark.version";

/// One file that is only stored otherwise keeps everything.
pub fn options(dataset: &Dataset, query: &Query, schema: &Schema) -> Result<WriteOptions> {
    match dataset.members.len() == 1 && query.keeps_rows() && query.columns.is_none() && *schema == dataset.stored {
        true => Ok(WriteOptions::like(&dataset.file(0)?)?),
        false => options_for_other_rows(dataset, query, schema),
    }
}

/// Columns are stored as in the first file, with the key-values that still hold, and the order that was asked for.
pub fn options_for_other_rows(dataset: &Dataset, query: &Query, schema: &Schema) -> Result<WriteOptions> {
    let first = dataset.file(0)?;
    let has_same_columns = dataset.is_uniform && *schema == dataset.stored;
    let describes_columns = |key: &[u8]| SCHEMA_KEYS.iter().any(|known| known.as_bytes() == key);
    let mut pairs =
        Vec::from_iter(first.binary_key_values().iter().filter(|(key, _)| has_same_columns || !describes_columns(key)));
    let is_time =
        |field: &Field| is_int96(field) || matches!(field.data_type(), DataType::Date | DataType::Timestamp { .. });
    let has_times = dataset.stored.fields().iter().any(|field| any_field(field, &is_time));
    for place in 1..dataset.members.len() {
        let file = dataset.file(place)?;
        if has_times && julian_zones(&file) != julian_zones(&first) {
            return Err(invalid(format_args!(
                "{} and {} have dates in different calendars, by Spark's keys",
                first.name(),
                file.name()
            ))
            .into());
        }
        let own: HashSet<_> = file.binary_key_values().iter().collect();
        pairs.retain(|pair| own.contains(pair) || pair.0 == SPARK_VERSION.as_bytes());
    }
    let options = pairs.iter().fold(WriteOptions::stored_like(&first)?, |options, (key, value)| {
        options.binary_key_value(key, value.as_deref())
    });
    let orders = query.sort.iter().map_while(|(key, order)| Some((written_as(key, query, schema)?, *order)));
    Ok(orders.fold(options, |options, (name, order)| options.sorted_by(name, order)))
}

/// For dates and for INT96, the zone in which Spark takes them as Julian, if it does.
fn julian_zones(file: &ParquetFile) -> [Option<&str>; 2] {
    let value = |wanted: &str| {
        file.key_values().iter().find(|(key, _)| key == wanted).map(|(_, value)| value.as_deref().unwrap_or(""))
    };
    [("3.0.0", "org.apache.spark.legacyDateTime"), ("3.1.0", "org.apache.spark.legacyINT96")].map(
        |(first_gregorian, mark)| {
            let is_julian =
                value(SPARK_VERSION).is_some_and(|version| version < first_gregorian || value(mark).is_some());
            is_julian.then(|| value("org.apache.spark.timeZone").unwrap_or(""))
        },
    )
}

/// The column that holds a key of the sort, if Parquet orders it as Spark does, which it does not for NaN.
fn written_as(key: &Expr, query: &Query, schema: &Schema) -> Option<String> {
    let name = match query.computed().find(|(_, value)| *value == key) {
        Some((alias, _)) => alias.into(),
        None => name_in(key).filter(|name| query.computed().all(|(alias, _)| alias != name))?,
    };
    let field = &schema.fields()[schema.find(&name).ok()?];
    let is_float = matches!(field.data_type(), DataType::Float16 | DataType::Float32 | DataType::Float64);
    (field.data_type().children().is_empty() && field.annotation().is_none() && !is_float).then_some(name)
}
