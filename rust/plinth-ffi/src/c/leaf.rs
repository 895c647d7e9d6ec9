//! The leaves of a file's schema.

use std::mem::MaybeUninit;

use plinth::{Leaf, ParquetFile, Result};

use super::parquet::PlinthFile;
use super::pointers::{PlinthBytes, open, store};
use super::types::PlinthType;
use super::{boundary, sized};
use crate::arguments::nth;
use crate::codes::{self, PlinthPhysicalType};
use crate::handles::get;
use crate::status::PlinthStatus;

/// A field of a file with no fields inside it. Each has a column chunk in every row group.
#[repr(C)]
pub struct PlinthLeafInfo {
    pub size: usize,
    pub physical_type: PlinthPhysicalType,
    /// How many stored names lead to it from its top-level field, with those of groups that only spell a list or a map.
    pub path_length: usize,
}

/// Describes a leaf. Leaves are numbered depth first through the file's schema.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_file_leaf(file: PlinthFile, leaf: usize, info: *mut PlinthLeafInfo) -> PlinthStatus {
    let describe = |leaf: &Leaf| {
        let physical_type = codes::physical_type(leaf.physical_type)?;
        Ok(PlinthLeafInfo { size: 0, physical_type, path_length: leaf.path.len() })
    };
    // SAFETY: the header's rules.
    boundary(|| unsafe { sized::write(info, "info", with_leaf(file, leaf, describe)?) })
}

/// Gives one of the names on a leaf's path, which is valid while the file is open.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_file_leaf_name(
    file: PlinthFile,
    leaf: usize,
    index: usize,
    name: Option<&mut MaybeUninit<PlinthBytes>>,
) -> PlinthStatus {
    boundary(|| {
        store(name, "name", || with_leaf(file, leaf, |leaf| nth(&leaf.path, index, "name").map(PlinthBytes::of)))
    })
}

/// Gives the type of a leaf's values.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_file_leaf_type(
    file: PlinthFile,
    leaf: usize,
    r#type: Option<&mut MaybeUninit<PlinthType>>,
) -> PlinthStatus {
    boundary(|| open(r#type, "type", || with_leaf(file, leaf, |leaf| Ok(leaf.data_type.clone()))))
}

fn with_leaf<T>(file: PlinthFile, index: usize, convert: impl FnOnce(&Leaf) -> Result<T>) -> Result<T> {
    convert(nth(get::<ParquetFile>(file)?.leaves(), index, "leaf")?)
}
