//! A writer that several threads hold, and its options as plain numbers.

use std::io::{self, Write};

use bytemuck::CheckedBitPattern;
use plinth::{Canceller, Codec, Encoding, PageVersion, ParquetWriter, Result, Schema, Sink, Stream, WriteOptions};

use crate::codes::decode;
use crate::exclusive::Exclusive;
use crate::status::invalid;

/// How a page's values are laid out before compression.
#[derive(CheckedBitPattern, Clone, Copy)]
#[repr(u32)]
#[expect(dead_code, reason = "`decode` makes them")]
pub enum PlinthEncoding {
    /// For a column, the file's encoding. For a file, a dictionary.
    Default = 0,
    /// The values end to end. Any type.
    Plain = 1,
    /// Indices into a dictionary, or plain where a dictionary does not pay. Any type but booleans.
    Dictionary = 2,
    /// Bit-packed differences, for the types that are stored as integers.
    DeltaBinaryPacked = 3,
    /// All the lengths and then all the bytes, for strings and binary.
    DeltaLengthByteArray = 4,
    /// Every value's first byte, then every second byte, and so on. Any type of a fixed width in bytes.
    ByteStreamSplit = 5,
}

/// Sets the codec of a column, or else of the file.
pub fn with_codec(options: WriteOptions, column: Option<&str>, codec: Option<Codec>) -> WriteOptions {
    match column {
        Some(column) => options.column_codec(column, codec),
        None => options.codec(codec),
    }
}

/// Sets the encoding of a column, or else of the file.
pub fn with_encoding(options: WriteOptions, column: Option<&str>, code: u32) -> Result<WriteOptions> {
    let encoding = match decode(code, "encoding")? {
        PlinthEncoding::Default => return Ok(options),
        PlinthEncoding::Plain => Encoding::Plain,
        PlinthEncoding::Dictionary => Encoding::Dictionary,
        PlinthEncoding::DeltaBinaryPacked => Encoding::DeltaBinaryPacked,
        PlinthEncoding::DeltaLengthByteArray => Encoding::DeltaLengthByteArray,
        PlinthEncoding::ByteStreamSplit => Encoding::ByteStreamSplit,
    };
    Ok(match column {
        Some(column) => options.column_encoding(column, encoding),
        None => options.encoding(encoding),
    })
}

pub fn page_version(number: u32) -> Result<PageVersion> {
    match number {
        0 | 1 => Ok(PageVersion::V1),
        2 => Ok(PageVersion::V2),
        _ => Err(invalid(format_args!("there are no pages of version {number}"))),
    }
}

/// Sets those that are given of a row group's rows and bytes, a page's rows and bytes, and a dictionary's bytes.
pub fn with_sizes(options: WriteOptions, sizes: [Option<u64>; 5]) -> WriteOptions {
    let setters = [
        WriteOptions::row_group_rows,
        WriteOptions::row_group_bytes,
        WriteOptions::page_rows,
        WriteOptions::page_bytes,
        WriteOptions::dictionary_bytes,
    ];
    sizes.into_iter().zip(setters).fold(options, |options, (size, set)| size.into_iter().fold(options, set))
}

/// A sink that calls `send` with each piece of the file, and with `None` once it is complete.
pub fn callback_sink(name: &str, send: impl FnMut(Option<&[u8]>) -> Result<()> + Send + 'static) -> Sink {
    struct Forward<Send>(Send);

    impl<Send: FnMut(Option<&[u8]>) -> Result<()>> Write for Forward<Send> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0(Some(bytes)).map(|()| bytes.len()).map_err(io::Error::other)
        }

        fn flush(&mut self) -> io::Result<()> {
            self.0(None).map_err(io::Error::other)
        }
    }

    Sink::custom(name, Forward(send))
}

/// Cancelling does not wait for a call on another thread.
pub struct FileWriter {
    pub canceller: Canceller,
    writer: Exclusive<ParquetWriter>,
}

impl FileWriter {
    pub fn new(stream: &Stream, sink: Sink, schema: &Schema, options: &WriteOptions) -> Result<Self> {
        let writer = stream.write(sink, schema, options)?;
        Ok(Self { canceller: writer.canceller(), writer: Exclusive::new(writer, "a sink called its own writer") })
    }

    pub fn with<T>(&self, call: impl FnOnce(&mut ParquetWriter) -> Result<T>) -> Result<T> {
        self.writer.with(call)?
    }
}
