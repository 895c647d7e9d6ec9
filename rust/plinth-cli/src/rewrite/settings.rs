//! How the user asks for a file to be stored.

use clap::{Args, ValueEnum};
use plinth::{Codec, Encoding, PageVersion, Result, WriteOptions};

use crate::failure::parse_name;

#[derive(Args)]
pub struct Settings {
    /// snappy, zstd, gzip, lz4, cascaded or none; or COLUMN=CODEC for one column. Only Plinth reads a cascaded column
    /// [default: as in IN]
    #[arg(long, value_parser = codec)]
    codec: Vec<Setting<Option<Codec>>>,
    /// plain, dictionary, delta_binary_packed, delta_length_byte_array or byte_stream_split, for the columns that can
    /// have it; or COLUMN=ENCODING for one column [default: as in IN]
    #[arg(long, value_parser = encoding)]
    encoding: Vec<Setting<Encoding>>,
    /// The kind of data page [default: as in IN]
    #[arg(long, value_name = "VERSION", value_enum)]
    page_version: Option<Pages>,
    /// End a row group at this many rows [default: as in IN]
    #[arg(long, value_name = "N")]
    row_group_rows: Option<u64>,
    /// End a row group at this many bytes of columns in memory [default: as in IN]
    #[arg(long, value_name = "N")]
    row_group_bytes: Option<u64>,
    /// End a page at this many rows [default: 20000]
    #[arg(long, value_name = "N")]
    page_rows: Option<u64>,
    /// End a page at about this many bytes before compression [default: 1048576]
    #[arg(long, value_name = "N")]
    page_bytes: Option<u64>,
    /// Give up a column chunk's dictionary at about this many bytes [default: 1048576]
    #[arg(long, value_name = "N")]
    dictionary_bytes: Option<u64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Pages {
    V1,
    V2,
}

/// A value for one column, or for the whole file.
#[derive(Clone)]
struct Setting<T> {
    column: Option<String>,
    value: T,
}

impl<T> Setting<T> {
    fn parse(text: &str, value: impl Fn(&str) -> Result<T, String>) -> Result<Self, String> {
        let (column, name) = text.rsplit_once('=').map_or((None, text), |(column, name)| (Some(column), name));
        Ok(Self { column: column.map(str::to_owned), value: value(name)? })
    }
}

fn codec(text: &str) -> Result<Setting<Option<Codec>>, String> {
    Setting::parse(text, |name| match name.eq_ignore_ascii_case("none") {
        true => Ok(None),
        false => name.parse().map(Some).map_err(|_| "use snappy, zstd, gzip, lz4, cascaded or none".to_owned()),
    })
}

fn encoding(text: &str) -> Result<Setting<Encoding>, String> {
    Setting::parse(text, parse_name)
}

impl Settings {
    pub fn change(&self, options: WriteOptions) -> WriteOptions {
        let mut options = match self.page_version {
            None => options,
            Some(Pages::V1) => options.page_version(PageVersion::V1),
            Some(Pages::V2) => options.page_version(PageVersion::V2),
        };
        for Setting { column, value } in &self.codec {
            options = match column {
                Some(column) => options.column_codec(column, *value),
                None => options.codec(*value),
            };
        }
        for Setting { column, value } in &self.encoding {
            options = match column {
                Some(column) => options.column_encoding(column, *value),
                None => options.encoding(*value),
            };
        }
        let options = with(options, WriteOptions::row_group_rows, self.row_group_rows);
        let options = with(options, WriteOptions::row_group_bytes, self.row_group_bytes);
        let options = with(options, WriteOptions::page_rows, self.page_rows);
        let options = with(options, WriteOptions::page_bytes, self.page_bytes);
        with(options, WriteOptions::dictionary_bytes, self.dictionary_bytes)
    }
}

/// Sets a size, if one was given.
fn with(options: WriteOptions, set: fn(WriteOptions, u64) -> WriteOptions, size: Option<u64>) -> WriteOptions {
    match size {
        Some(size) => set(options, size),
        None => options,
    }
}
