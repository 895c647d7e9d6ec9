//! The streaming writer.

use std::collections::HashSet;
use std::fmt::{self, Debug};
use std::mem;

use super::cutter::{Cutter, Rows};
use super::layout::Layout;
use super::pipeline::Pipeline;
use super::{Sink, WriteOptions};
use crate::error::error;
use crate::{Batch, Canceller, Column, DataType, Error, ErrorKind, Field, Result, Schema, Stream};

/// Writes batches as one Parquet file. Dropping it before [`Self::commit`] aborts the file.
///
/// After *out of memory*, or a batch that does not match the schema, the writer has the rows that it had, and the call
/// may be tried again. Any other error aborts the file and frees everything, and later calls repeat it.
pub struct ParquetWriter {
    name: String,
    schema: Schema,
    canceller: Canceller,
    /// Once the file is committed or aborted, this is the error that every later call gives.
    file: Result<OpenFile>,
}

struct OpenFile {
    stream: Stream,
    options: WriteOptions,
    gathered: Rows,
    pipeline: Pipeline,
}

impl Stream {
    /// Starts a file with this schema.
    ///
    /// ```no_run
    /// use plinth::{Codec, Device, ParquetFile, Scan, Sink, Source, Split, WriteOptions};
    ///
    /// let stream = Device::builder().open()?.new_stream()?;
    /// let file = ParquetFile::open(Source::path("in.parquet")?)?;
    /// let mut reader = stream.read(&Scan::builder().add(&file, Split::All).build()?);
    /// let options = WriteOptions::default().codec(Codec::Zstd);
    /// let mut writer = stream.write(Sink::path("out.parquet"), reader.schema(), &options)?;
    /// while let Some(batch) = reader.next_batch()? {
    ///     writer.write(&batch)?;
    /// }
    /// writer.commit()?;
    /// # Ok::<(), plinth::Error>(())
    /// ```
    pub fn write(&self, sink: Sink, schema: &Schema, options: &WriteOptions) -> Result<ParquetWriter> {
        let (name, canceller) = (sink.name().to_owned(), Canceller::new());
        let pipeline =
            Layout::new(schema, options).and_then(|layout| Pipeline::new(self, layout, sink, canceller.clone()));
        let pipeline = pipeline.map_err(|error| error.at(&name))?;
        let file = Ok(OpenFile { stream: self.clone(), options: options.clone(), gathered: Rows::default(), pipeline });
        Ok(ParquetWriter { name, schema: schema.clone(), canceller, file })
    }
}

impl ParquetWriter {
    /// Adds a batch's rows. Its columns are taken by position, and must have the schema's types; names, ids and
    /// nullability are the schema's. A column or a struct's field that has the name of another in the schema is
    /// refused. The batch may be changed or freed as soon as this returns.
    ///
    /// A null in a field that is not nullable, or a decimal with more digits than its precision, aborts the file, in
    /// this call or in the one that ends its row group.
    pub fn write(&mut self, batch: &Batch) -> Result<()> {
        if let Ok(file) = &self.file {
            check_batch(&file.stream, &self.schema, batch).map_err(|error| error.at(&self.name))?;
        }
        self.attempt(|file| file.write(batch))
    }

    /// Writes the remaining rows and the footer, and completes the sink. Gives the file's size in bytes.
    pub fn commit(&mut self) -> Result<u64> {
        let size = self.attempt(OpenFile::commit)?;
        self.file = Err(error!(InvalidArgument, "{}: the file is already committed", self.name));
        Ok(size)
    }

    /// What stops this writer from another thread.
    pub fn canceller(&self) -> Canceller {
        self.canceller.clone()
    }

    /// Runs a step, whose failure aborts the file unless it is for want of memory.
    fn attempt<T>(&mut self, step: impl FnOnce(&mut OpenFile) -> Result<T>) -> Result<T> {
        // Taken out, the file is aborted by a panic too, such as a sink's.
        let ended = self.file.as_ref().err().cloned();
        let ended = ended.unwrap_or_else(|| error!(Internal, "{}: an earlier call panicked", self.name));
        let mut file = mem::replace(&mut self.file, Err(ended))?;
        let outcome =
            file.stream.device().check_alive().and_then(|()| step(&mut file)).map_err(|error| error.at(&self.name));
        self.file = match &outcome {
            Err(error) if error.kind() != ErrorKind::OutOfMemory => Err(error.clone()),
            _ => Ok(file),
        };
        outcome
    }
}

impl OpenFile {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        let mut cutter = Cutter::new(&self.stream, &self.options, self.gathered.clone(), batch.clone());
        self.pipeline.add(|| cutter.next_group())?;
        self.gathered = cutter.into_gathered();
        Ok(())
    }

    fn commit(&mut self) -> Result<u64> {
        let mut last = Some(self.gathered.clone()).filter(|rows| rows.count > 0);
        self.pipeline.add(|| Ok(last.take()))?;
        self.gathered = self.gathered.following();
        self.pipeline.finish(self.options.key_values())
    }
}

fn check_batch(stream: &Stream, schema: &Schema, batch: &Batch) -> Result<()> {
    let (fields, columns) = (schema.fields(), batch.columns());
    if fields.len() != columns.len() {
        return Err(error!(
            InvalidArgument,
            "the batch has {} columns, and the file has {}",
            columns.len(),
            fields.len()
        ));
    }
    check_names(fields, batch.schema().fields())?;
    fields.iter().zip(columns).try_for_each(|(field, column)| {
        check_column(stream, field.data_type(), column).map_err(|error: Error| error.in_column(field.name()))
    })
}

/// A field may get a new name, but not that of a sibling in any case: its values were meant for that sibling.
fn check_names(wanted: &[Field], given: &[Field]) -> Result<()> {
    let renamed: Vec<_> = wanted.iter().zip(given).filter(|(wanted, given)| wanted.name() != given.name()).collect();
    if !renamed.is_empty() {
        let exact: HashSet<_> = wanted.iter().map(Field::name).collect();
        let folded: HashSet<_> = exact.iter().map(|name| name.to_lowercase()).collect();
        for (wanted, given) in renamed.into_iter().map(|(wanted, given)| (wanted.name(), given.name())) {
            let lower = given.to_lowercase();
            if exact.contains(given) || (lower != wanted.to_lowercase() && folded.contains(&lower)) {
                return Err(error!(InvalidArgument, "the batch has {given:?} where the file has {wanted:?}"));
            }
        }
    }
    wanted.iter().zip(given).try_for_each(|(wanted, given)| {
        let inside = check_names(wanted.data_type().children(), given.data_type().children());
        inside.map_err(|error| error.in_column(wanted.name()))
    })
}

fn check_column(stream: &Stream, wanted: &DataType, column: &Column) -> Result<()> {
    if !wanted.is_like(column.data_type()) {
        return Err(error!(InvalidArgument, "the batch has {}, and the file has {wanted}", column.data_type()));
    }
    column.any_buffer().map_or(Ok(()), |buffer| buffer.check_on(Some(stream.device())))
}

impl Debug for ParquetWriter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "ParquetWriter({})", self.name)
    }
}
