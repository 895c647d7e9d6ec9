//! What a rewrite keeps of its input, beside the rows.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, make_array};
use plinth::{Annotation, DataType, Error, ErrorKind, Expr, Field, ParquetFile, Schema, Stream, WriteOptions};

use crate::dataset::Dataset;
use crate::failure::{Result, invalid};
use crate::host;
use crate::lists::{Item, name_in};
use crate::query::Query;
use crate::reading::Reading;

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

/// Reads INT96 as its 12 bytes, which keeps all that it holds. Expressions need it as microseconds.
pub fn exact_times(stream: &Stream, dataset: Dataset, query: &Query) -> Result<Arc<Dataset>> {
    let fields = dataset.stored.fields().iter().filter(|field| any_field(field, &is_int96));
    let times: HashSet<_> = fields.map(|field| field.name().to_owned()).collect();
    let names = query.expressions().flat_map(Expr::columns).chain(query.clusters.iter().map(String::as_str));
    let is_computed_on = names.filter_map(|name| dataset.root_of(name)).any(|root| times.contains(root));
    if times.is_empty() {
        return Ok(Arc::new(dataset));
    }
    let verbatim = Arc::new(dataset.verbatim()?);
    if !is_computed_on {
        return Ok(verbatim);
    }
    let is_written = |name: &&String| {
        let mut paths = query.columns.iter().flatten().filter_map(Item::path);
        query.columns.is_none() || paths.any(|path| dataset.root_of(path) == Some(name))
    };
    let columns = Some(times.iter().filter(is_written).cloned().map(Item::Path).collect());
    let written = Query { columns, skips_crcs: query.skips_crcs, ..Query::default() }.prepare(&verbatim)?;
    let mut reading = Reading::new(stream, &written)?;
    while let Some(batch) = reading.next_batch()? {
        let rows = host::copy(stream, &batch)?;
        if let Some((field, _)) =
            written.schema.fields().iter().zip(rows.columns()).find(|(field, column)| has_nanoseconds(field, column))
        {
            let cause = "has INT96 nanoseconds, which would be lost in computing on INT96 as microseconds";
            return Err(Error::new(ErrorKind::Unsupported, format_args!("column {:?} {cause}", field.name())).into());
        }
    }
    Ok(Arc::new(dataset))
}

fn is_int96(field: &Field) -> bool {
    field.annotation() == Some(&Annotation::Int96)
}

fn any_field(field: &Field, test: &impl Fn(&Field) -> bool) -> bool {
    test(field) || field.data_type().children().iter().any(|child| any_field(child, test))
}

/// INT96 starts with the nanoseconds of the day.
fn has_nanoseconds(field: &Field, array: &dyn Array) -> bool {
    if is_int96(field) {
        let mut starts = array.as_fixed_size_binary().iter().flatten().filter_map(<[u8]>::first_chunk);
        return starts.any(|start| i64::from_le_bytes(*start) % 1000 != 0);
    }
    let data = array.to_data();
    let mut children = field.data_type().children().iter().zip(data.child_data());
    children.any(|(field, child)| has_nanoseconds(field, &make_array(child.clone())))
}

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
