//! Writes rows that come partition by partition, as a file for each.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, LargeBinaryArray};
use arrow_ord::partition::partition;
use plinth::{Batch, DataType, ParquetWriter, Schema, Sink, Stream, WriteOptions};

use crate::dataset::hive;
use crate::failure::{Result, invalid};
use crate::print::cell::Cells;
use crate::{files, host};

/// Which of the rows' columns name folders, and which are in the files.
pub struct Layout {
    keys: Vec<usize>,
    others: Vec<usize>,
    pub stored: Schema,
}

impl Layout {
    pub fn new(schema: &Schema, keys: &[String]) -> plinth::Result<Self> {
        let keys = keys.iter().map(|key| schema.find(key)).collect::<plinth::Result<Vec<_>>>()?;
        for (index, &place) in keys.iter().enumerate() {
            let field = &schema.fields()[place];
            use DataType::*;
            if matches!(
                field.data_type(),
                Null | Float16 | Float32 | Float64 | Binary | FixedBinary(_) | List(_) | Map(_) | Struct(_)
            ) {
                return Err(invalid(format_args!(
                    "column {:?} is {}, which cannot name a folder",
                    field.name(),
                    field.data_type()
                )));
            } else if keys[..index].contains(&place) {
                return Err(invalid(format_args!("--partition-by names {:?} twice", field.name())));
            }
        }
        let others = Vec::from_iter((0..schema.fields().len()).filter(|place| !keys.contains(place)));
        if others.is_empty() {
            return Err(invalid("--partition-by leaves no column for the files"));
        }
        Ok(Self { stored: Schema::new(others.iter().map(|&place| schema.fields()[place].clone())), keys, others })
    }
}

pub struct Partitions<'a> {
    stream: &'a Stream,
    root: &'a Path,
    layout: Layout,
    options: WriteOptions,
    /// The folder that is being written, and its file.
    current: Option<(PathBuf, ParquetWriter)>,
    /// How many files each folder has. It has several only if its rows came apart.
    counts: HashMap<PathBuf, u32>,
}

impl<'a> Partitions<'a> {
    pub fn new(stream: &'a Stream, root: &'a Path, layout: Layout, options: WriteOptions) -> Self {
        Self { stream, root, layout, options, current: None, counts: HashMap::new() }
    }

    pub fn write(&mut self, batch: &Batch) -> Result<()> {
        let keys = host::copy(self.stream, &pick(batch, &self.layout.keys)?)?;
        let stored = pick(batch, &self.layout.others)?;
        let columns = Vec::from_iter(keys.columns().iter().map(as_bytes));
        let cells = columns.iter().map(|column| Cells::of(column)).collect::<Result<Vec<_>, _>>()?;
        for rows in partition(&columns)?.ranges() {
            let names =
                keys.schema_ref().fields().iter().zip(columns.iter().zip(&cells)).map(|(field, (column, cells))| {
                    let value = match column.as_binary_opt::<i64>() {
                        Some(strings) => strings.is_valid(rows.start).then(|| strings.value(rows.start).to_vec()),
                        None => cells.text(rows.start).map(String::into_bytes),
                    };
                    hive::folder_name(&(field.name().clone(), value))
                });
            self.writer_in(names.collect())?.write(&stored.slice(rows.start as u64..rows.end as u64)?)?;
        }
        Ok(())
    }

    /// With no rows, one file holds the schema.
    pub fn commit(mut self) -> plinth::Result<()> {
        let folder = self.current.as_ref().map(|(folder, _)| folder.clone()).unwrap_or_default();
        self.writer_in(folder)?.commit().map(drop)
    }

    fn writer_in(&mut self, folder: PathBuf) -> plinth::Result<&mut ParquetWriter> {
        if let Some((_, mut writer)) = self.current.take_if(|(current, _)| *current != folder) {
            writer.commit()?;
        }
        let current = match self.current.take() {
            Some(current) => current,
            None => {
                let (whole, count) = (self.root.join(&folder), self.counts.entry(folder.clone()).or_default());
                fs::create_dir_all(&whole).map_err(|cause| files::error(&folder, &cause))?;
                let sink = Sink::path(whole.join(format!("part-{count:05}.parquet")));
                *count += 1;
                (folder, self.stream.write(sink, &self.layout.stored, &self.options)?)
            }
        };
        Ok(&mut self.current.insert(current).1)
    }
}

fn pick(batch: &Batch, places: &[usize]) -> plinth::Result<Batch> {
    Batch::from_columns(
        places.iter().map(|&place| (batch.schema().fields()[place].name(), batch.columns()[place].clone())),
    )
}

/// Strings may not be UTF-8.
fn as_bytes(column: &ArrayRef) -> ArrayRef {
    column
        .as_string_opt::<i64>()
        .map_or_else(|| column.clone(), |strings| Arc::new(LargeBinaryArray::from(strings.clone())))
}
