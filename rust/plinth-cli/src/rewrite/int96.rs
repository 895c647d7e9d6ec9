//! Keeps a rewrite from rounding INT96 timestamps.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, make_array};
use plinth::{Annotation, Error, ErrorKind, Expr, Field, Stream};

use crate::dataset::Dataset;
use crate::failure::Result;
use crate::host;
use crate::query::Query;
use crate::query::lists::Item;
use crate::query::reading::Reading;

/// The dataset with INT96 as its 12 bytes, which keeps all that it holds. If the query computes on such a column, they
/// are all read as microseconds instead, after a pass to check that no written value has nanoseconds to lose.
pub fn read_losslessly(stream: &Stream, dataset: Dataset, query: &Query) -> Result<Arc<Dataset>> {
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

pub fn is_int96(field: &Field) -> bool {
    field.annotation() == Some(&Annotation::Int96)
}

/// Whether a field, or one at any depth inside it, passes a test.
pub fn any_field(field: &Field, test: &impl Fn(&Field) -> bool) -> bool {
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
