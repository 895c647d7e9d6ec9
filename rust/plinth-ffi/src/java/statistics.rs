//! The sizes and statistics of column chunks.

use jni::objects::JObject;
use jni::sys::jbyteArray;
use jni::{EnvUnowned, jni_mangle};
use plinth::ParquetFile;

use super::call::{boundary, unsigned};

#[jni_mangle("dev.plinth.Native")]
pub fn file_column_chunk(env: EnvUnowned, this: JObject, file: JObject, row_group: i32, leaf: i32) -> jbyteArray {
    boundary(env, this, |call| {
        let (row_group, leaf) = (unsigned(row_group, "row group")?, unsigned(leaf, "leaf")?);
        let file = call.get::<ParquetFile>(&file)?;
        let chunk = file.column_chunk(row_group, leaf)?;
        call.reply(|out| {
            out.put((chunk.codec, chunk.values))?;
            out.put((chunk.compressed_bytes, chunk.uncompressed_bytes))?;
            out.put((chunk.null_count, chunk.nan_count))?;
            out.put(&file.leaves()[leaf].data_type)?;
            out.put((&chunk.min, &chunk.max))?;
            out.put((chunk.is_min_exact, chunk.is_max_exact))
        })
    })
}
