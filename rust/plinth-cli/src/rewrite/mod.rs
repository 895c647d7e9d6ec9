//! `plinth rewrite`.

mod folder;
mod int96;
mod kept;
mod partitions;
mod settings;

use std::fs;
use std::path::PathBuf;

use clap::Args;
use plinth::{Device, ParquetFile, Source};

use self::folder::DraftFolder;
use self::partitions::Partitions;
use self::settings::Settings;
use crate::dataset::Dataset;
use crate::failure::{Result, invalid};
use crate::files;
use crate::query::Query;
use crate::query::arguments::{FILES, Order, Selection};
use crate::query::reading::Reading;

/// Enough for several row groups to be encoded at once, and little beside a card's memory.
const BATCH_BYTES: u64 = 1 << 30;

#[derive(Args)]
pub struct Rewrite {
    #[arg(value_name = "IN", required = true, help = FILES)]
    inputs: Vec<PathBuf>,
    /// The file or folder to write, which may be IN, or - for standard output. A failure leaves it as it was
    #[arg(value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    order: Order,
    /// Make OUT a folder, with a folder named key=value and a file for each value of these columns
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    partition_by: Vec<String>,
    /// Replace a folder of Parquet files, or a Parquet file that follows several INs and so may be one of them
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    settings: Settings,
}

impl Rewrite {
    pub fn run(&self, device: &Device) -> Result<()> {
        let (stream, dataset) = (device.new_stream()?, Dataset::open(&self.inputs)?);
        let query = self.order.apply(self.selection.query(&dataset)?, &dataset)?;
        let is_clustered = self.partition_by.is_empty() || self.has_folders_already(&dataset, &query);
        let query = Query { clusters: if is_clustered { Vec::new() } else { self.partition_by.clone() }, ..query };
        let dataset = int96::read_losslessly(&stream, dataset, &query)?;
        let prepared = query.prepare(&dataset)?;
        if self.partition_by.is_empty() {
            self.check_is_no_input(&dataset)?;
            let options = self.settings.change(kept::options(&dataset, &query, &prepared.schema)?);
            let mut writer = stream.write(files::sink(&self.output), &prepared.schema, &options)?;
            let mut reading = Reading::with(&stream, &prepared, Some(BATCH_BYTES), true)?;
            while let Some(batch) = reading.next_batch()? {
                writer.write(&batch)?;
            }
            return Ok(writer.commit().map(drop)?);
        }
        let layout = partitions::Layout::new(&prepared.schema, &self.partition_by)?;
        let options = self.settings.change(kept::options_for_other_rows(&dataset, &query, &layout.stored)?);
        let draft = DraftFolder::of(&self.output, self.overwrite)?;
        let mut partitions = Partitions::new(&stream, draft.path(), layout, options);
        let mut reading = Reading::with(&stream, &prepared, Some(BATCH_BYTES), true)?;
        while let Some(batch) = reading.next_batch()? {
            partitions.write(&batch)?;
        }
        partitions.commit()?;
        Ok(draft.publish()?)
    }

    /// Whether the rows come partition by partition, so that compacting a folder needs no sort.
    fn has_folders_already(&self, dataset: &Dataset, query: &Query) -> bool {
        let keys = dataset.partitions.fields().iter().map(|field| field.name()).take(self.partition_by.len());
        let changes_a_key = query.computed().any(|(name, _)| self.partition_by.iter().any(|key| key == name));
        self.inputs.len() == 1 && query.sort.is_empty() && !changes_a_key && keys.eq(&self.partition_by)
    }

    /// With OUT forgotten, a shell's `*.parquet` would make it the last of the inputs.
    fn check_is_no_input(&self, dataset: &Dataset) -> plinth::Result<()> {
        let is_read =
            |own: PathBuf| dataset.members.iter().any(|it| fs::canonicalize(&it.path).is_ok_and(|it| it == own));
        let is_meant = self.overwrite || self.inputs.len() == 1 || fs::canonicalize(&self.output).is_ok_and(is_read);
        if is_meant || files::is_dash(&self.output) || Source::path(&self.output).and_then(ParquetFile::open).is_err() {
            return Ok(());
        }
        Err(invalid(format_args!(
            "{} is a Parquet file: name an OUT after it, or add --overwrite",
            self.output.display()
        )))
    }
}
