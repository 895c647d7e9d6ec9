//! What a leaf's definition levels say of each column above it.

use parquet::basic::{ConvertedType, Repetition};
use parquet::schema::types::Type;

use crate::DataType;
use crate::parquet::read::plan::ChunkPlace;

/// The levels of one of the columns from a table's own down to a leaf.
#[derive(Clone, Copy, Default)]
pub(super) struct Step {
    /// It is null below this level.
    pub valid_level: u16,
    /// A list or a map has an element from this level on. For other columns it is 0.
    pub element_level: u16,
}

/// For each leaf of a type, depth first, the types from the outermost down to its own.
pub(super) fn type_paths(data_type: &DataType) -> Vec<Vec<&DataType>> {
    if data_type.children().is_empty() {
        return vec![vec![data_type]];
    }
    let mut paths: Vec<_> = data_type.children().iter().flat_map(|child| type_paths(child.data_type())).collect();
    paths.iter_mut().for_each(|path| path.insert(0, data_type));
    paths
}

/// The steps down to each of some leaves of one top-level field, which are in the file's order and have those `types`.
pub(super) fn steps(leaves: &[ChunkPlace<'_>], types: &[Vec<&DataType>]) -> Vec<Vec<Step>> {
    let (root, mut leaf) = leaves[0].segment.file.footer().stored_root(leaves[0].leaf);
    let mut found = Vec::with_capacity(leaves.len());
    for_each_leaf(root, &mut Vec::new(), &mut |nodes| {
        if leaves.get(found.len()).is_some_and(|next| next.leaf == leaf) {
            found.push(match_levels(nodes, &types[found.len()]));
        }
        leaf += 1;
    });
    found
}

fn for_each_leaf<'a>(node: &'a Type, above: &mut Vec<&'a Type>, visit: &mut impl FnMut(&[&Type])) {
    above.push(node);
    match node.is_primitive() {
        true => visit(above),
        false => node.get_fields().iter().for_each(|child| for_each_leaf(child, above, visit)),
    }
    above.pop();
}

/// Pairs stored nodes with columns, from the leaf up, which settles every legacy form of list.
///
/// A list is a repeated node, with the annotated group around it if there is one. The repeated node may be the list's
/// element as well.
fn match_levels(mut nodes: &[&Type], types: &[&DataType]) -> Vec<Step> {
    let repetition = |node: &Type| node.get_basic_info().repetition();
    let is_wrapper = |node: &Type| {
        repetition(node) != Repetition::REPEATED && node.get_basic_info().converted_type() != ConvertedType::NONE
    };
    let mut steps = vec![Step::default(); types.len()];
    for (step, data_type) in steps.iter_mut().zip(types).rev() {
        let level = nodes.iter().filter(|node| repetition(node) != Repetition::REQUIRED).count() as u16;
        if matches!(data_type, DataType::List(_) | DataType::Map(_)) {
            *step = Step { valid_level: level - 1, element_level: level };
            nodes.split_off_last();
            if nodes.last().is_some_and(|node| is_wrapper(node)) {
                nodes.split_off_last();
            }
        } else {
            step.valid_level = level;
            if nodes.last().is_some_and(|node| repetition(node) != Repetition::REPEATED) {
                nodes.split_off_last();
            }
        }
    }
    steps
}
