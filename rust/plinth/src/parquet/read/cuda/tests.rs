//! Waves whose chunks arrive in many instalments, which outside unit tests takes a large file.

use parquet::basic::Compression;
use parquet::file::reader::{FileReader, SerializedFileReader};

use crate::parquet::read::cpu::tests::{batches, cpu_stream, read_on, scan, small_pages, table, write};
use crate::{Device, DeviceChoice, Result, Sink, Split, Stream, WriteOptions};

fn gpu_stream() -> Option<Stream> {
    let open = |_| Device::builder().choice(DeviceChoice::Cuda(0)).open().unwrap().new_stream().unwrap();
    std::env::var_os("PLINTH_TEST_CUDA").map(open).or_else(|| {
        eprintln!("skipped: it needs a GPU");
        None
    })
}

#[test]
fn the_table_is_whole() -> Result<()> {
    let Some(stream) = gpu_stream() else { return Ok(()) };
    let leveled = [Compression::BROTLI(<_>::default()), Compression::ZSTD(<_>::default())];
    for codec in [Compression::LZ4_RAW, Compression::SNAPPY].into_iter().chain(leveled) {
        let file = write(&table(), small_pages().set_compression(codec));
        assert!(file.len() > 5 * super::fetch::INSTALMENT_BYTES as usize);
        assert_eq!(read_on(&stream, scan(&file, Split::All)?)?, table(), "{codec}");
    }
    Ok(())
}

#[test]
fn a_wrong_crc_in_any_chunk_is_named_as_the_cpu_names_it() -> Result<()> {
    let Some(stream) = gpu_stream() else { return Ok(()) };
    let batch = batches(&cpu_stream(), scan(&write(&table(), small_pages()), Split::All)?)?.remove(0);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    let mut writer = cpu_stream().write(Sink::path(&path), batch.schema(), &WriteOptions::default())?;
    writer.write(&batch).and_then(|()| writer.commit())?;
    let file = std::fs::read(path).unwrap();
    let footer = SerializedFileReader::new(bytes::Bytes::from(file.clone())).unwrap();
    // Nothing is read of the last column, which is all nulls.
    let (_, chunks) = footer.metadata().row_group(0).columns().split_last().unwrap();
    for (start, len) in chunks.iter().map(|chunk| chunk.byte_range()) {
        let mut damaged = file.clone();
        damaged[(start + len - 1) as usize] ^= 1;
        let failure = |on| read_on(on, scan(&damaged, Split::All).unwrap()).unwrap_err().to_string();
        assert_eq!(failure(&stream), failure(&cpu_stream()));
    }
    Ok(())
}
