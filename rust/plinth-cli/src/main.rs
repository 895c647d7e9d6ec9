//! The `plinth` command. `docs/command.md` describes it.

mod bench;
mod cat;
mod chunk;
mod dataset;
mod devices;
mod failure;
mod files;
mod histogram;
mod host;
mod print;
mod query;
mod rewrite;
mod schema;
mod stats;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use plinth::{Device, DeviceBuilder, DeviceChoice};

use crate::failure::{Result, parse_name};

/// Reads, writes and summarises Parquet files on the GPU.
#[derive(Parser)]
#[command(name = "plinth", version, arg_required_else_help = false)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    device: DeviceArguments,
}

#[derive(Subcommand)]
enum Command {
    /// Print a file's fields, row groups and metadata, from its footer alone
    Schema(schema::SchemaCommand),
    /// Print rows as a table, CSV, JSON lines or Arrow
    Cat(cat::Cat),
    /// Print each column's count, nulls, minimum, maximum and sum, computed from its values
    Stats(stats::Stats),
    /// Count a column's values in bins, and draw them as bars
    Histogram(histogram::HistogramCommand),
    /// Write a table again: merged, filtered, sorted, partitioned, or with another codec or encoding
    Rewrite(rewrite::Rewrite),
    /// Compress a file into one raw chunk
    Compress(chunk::Compress),
    /// Decompress a file that is one raw chunk
    Decompress(chunk::Decompress),
    /// List the devices, and why an unusable one is unusable
    Devices,
    /// Time reads, writes, codecs or computations
    Bench(bench::Bench),
}

#[derive(Args)]
struct DeviceArguments {
    /// Where to work: auto, cpu, cuda or cuda:N
    #[arg(long = "device", value_name = "DEVICE", global = true, default_value = "auto")]
    #[arg(value_parser = parse_name::<DeviceChoice>)]
    choice: DeviceChoice,
    /// The most bytes of the device's memory to use. What a sort holds beyond that spills to the temporary folder
    #[arg(long, value_name = "N", global = true)]
    memory_limit: Option<u64>,
    /// For sanitizers: give every GPU buffer its own allocation, and have threads take turns (slow)
    #[arg(long, global = true)]
    checking: bool,
}

impl DeviceArguments {
    fn open(&self) -> plinth::Result<Device> {
        let device = Device::builder().choice(self.choice).checking(self.checking);
        self.memory_limit.into_iter().fold(device, DeviceBuilder::memory_limit).open()
    }
}

fn main() -> ExitCode {
    run().map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}

fn run() -> Result<()> {
    let Arguments { command, device } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(mistake) if mistake.use_stderr() => return Err(mistake.into()),
        Err(help) => return Ok(help.print()?),
    };
    let mut out = BufWriter::new(io::stdout().lock());
    match command {
        Command::Schema(schema) => schema.run(&mut out)?,
        Command::Cat(cat) => cat.run(&device.open()?, &mut out)?,
        Command::Stats(stats) => stats.run(&device.open()?, &mut out)?,
        Command::Histogram(histogram) => histogram.run(&device.open()?, &mut out)?,
        Command::Rewrite(rewrite) => rewrite.run(&device.open()?)?,
        Command::Compress(compress) => compress.run(&device.open()?)?,
        Command::Decompress(decompress) => decompress.run(&device.open()?)?,
        Command::Devices => devices::run(device.choice, &mut out)?,
        Command::Bench(bench) => bench.run(&device.open()?, &mut out)?,
    }
    Ok(out.flush()?)
}
