//! What callers may rely on that no signature shows.

use plinth::*;

use crate::support::{gpu, kind_of};

/// A private field decides these, so an innocent change could take one away.
#[test]
fn public_types_cross_threads() {
    fn is_sent<T: Send>() {}
    fn is_shared<T: Send + Sync>() {}
    is_shared::<(Device, Stream, Buffer, HostBuffer, Column, Batch, Chunks, Canceller, Error)>();
    is_shared::<(Expr, GroupBy, Groups, Histogram, Totals, Source, ParquetFile, Scan, ScanBuilder, WriteOptions)>();
    is_sent::<(BatchReader, ParquetWriter, Sink, Pending<ChunkResults>)>();
    is_sent::<(ArrowSchema, ArrowArray, ArrowDeviceArray, ArrowArrayStream, ArrowDeviceArrayStream)>();
}

#[test]
fn names_parse_in_any_case() -> Result<()> {
    assert_eq!("ZSTD".parse::<Codec>()?, Codec::Zstd);
    assert_eq!("Delta-Binary-Packed".parse::<Encoding>()?, Encoding::DeltaBinaryPacked);
    assert_eq!("UInt16".parse::<CascadedType>()?, CascadedType::UInt16);
    let refusal = "lzo".parse::<Codec>().unwrap_err();
    assert_eq!(refusal.message(), "there is no codec \"lzo\", only snappy, lz4, deflate, gzip, zstd, cascaded");
    Ok(())
}

#[test]
fn a_gpu_is_found_by_its_uuid() {
    let Some(_) = gpu() else { return };
    for device in plinth::devices() {
        let Some(uuid) = device.uuid else { continue };
        for text in [format!("cuda:GPU-{}-{}", &uuid[..8], &uuid[8..]), format!("cuda:MIG-{}", &uuid[..12])] {
            assert_eq!(text.parse::<DeviceChoice>().unwrap(), device.choice);
        }
    }
    assert_eq!(kind_of("cuda:GPU-00000000-0000".parse::<DeviceChoice>()), ErrorKind::NoDevice);
}
