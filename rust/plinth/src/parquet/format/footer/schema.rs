//! From a footer's flat list of elements to a tree of stored columns, and the fields that they hold.

use std::iter::Enumerate;
use std::ops::Range;
use std::slice::Iter;
use std::sync::Arc;

use arrow_schema::DataType as ArrowType;
use parquet::arrow::{PARQUET_FIELD_ID_META_KEY, parquet_to_arrow_schema};
use parquet::basic::{ConvertedType, Repetition, Type as Physical};
use parquet::errors::ParquetError;
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use super::element::{Element, Logical};
use crate::error::error;
use crate::limits::{self, STORED_LEVELS};
use crate::{DataType, Error, Field, Result, Schema};

/// What a name takes in a path, beside its text.
const NAME_BYTES: u64 = 48;

/// A file's columns, as stored and as meant.
pub(super) struct Columns {
    /// Leaves have physical types only: what they mean is in `schema`. A node's id is its place among the elements.
    pub stored: SchemaDescriptor,
    pub schema: Schema,
    /// The leaves under each top-level field.
    pub leaves: Vec<Range<usize>>,
    pub leaf_types: Vec<DataType>,
}

impl Columns {
    pub fn new(elements: &[Element]) -> Result<Self> {
        let (root, rest) = elements.split_first().ok_or_else(|| error!(CorruptInput, "there is no schema"))?;
        check_limits(rest)?;
        let mut tree = Tree { elements: rest.iter().enumerate(), leaves: Vec::new() };
        let (mut nodes, mut fields, mut leaves) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..root.children {
            let first = tree.leaves.len();
            let Some(node) = tree.node()? else { continue };
            fields.push(Fields { elements: rest, leaves: tree.leaves[first..].iter() }.top_level(&node)?);
            leaves.push(first..tree.leaves.len());
            nodes.push(node);
        }
        if tree.elements.len() > 0 {
            return Err(error!(CorruptInput, "{} fields of the schema have no parent", tree.elements.len()));
        }
        let leaf_types = tree.leaves.into_iter().map(|(_, data_type)| data_type).collect();
        Ok(Self { stored: message(nodes)?, schema: Schema::new(fields), leaves, leaf_types })
    }
}

/// Measures the tree that the elements under a root make, before anything recurses into it or copies its names.
fn check_limits(elements: &[Element]) -> Result<()> {
    // For each group above an element: its children that are still to come, and the bytes of its path.
    let (mut groups, mut all_paths) = (Vec::<(i64, u64)>::new(), 0_u64);
    for element in elements {
        while groups.pop_if(|(children, _)| *children <= 0).is_some() {}
        if groups.len() == STORED_LEVELS {
            return Err(error!(Unsupported, "the schema nests more than {STORED_LEVELS} deep"));
        }
        let mut path = NAME_BYTES + element.name.len() as u64;
        if let Some((children, above)) = groups.last_mut() {
            *children -= 1;
            path += *above;
        }
        all_paths += if element.is_leaf() { path } else { 0 };
        groups.push((element.children, path));
    }
    limits::COLUMN_PATHS.check(all_paths)
}

/// The stored schema that has these top-level nodes.
pub(crate) fn message(nodes: Vec<TypePtr>) -> Result<SchemaDescriptor> {
    let root = Type::group_type_builder("schema").with_fields(nodes).build().map_err(corrupt)?;
    Ok(SchemaDescriptor::new(Arc::new(root)))
}

/// A node in which the INT96 leaves that `is_raw` picks, asked of each leaf in turn, are 12 fixed bytes.
pub(super) fn with_raw_int96(node: &TypePtr, is_raw: &mut impl Iterator<Item = bool>) -> Result<TypePtr> {
    let basic_info = node.get_basic_info().clone();
    Ok(Arc::new(if node.is_group() {
        let fields = node.get_fields().iter().map(|child| with_raw_int96(child, is_raw)).collect::<Result<_>>()?;
        Type::GroupType { basic_info, fields }
    } else if is_raw.next() == Some(true) {
        let physical_type = Physical::FIXED_LEN_BYTE_ARRAY;
        Type::PrimitiveType { basic_info, physical_type, type_length: 12, scale: -1, precision: -1 }
    } else {
        return Ok(node.clone());
    }))
}

/// Builds nodes from elements, which list a tree depth first.
struct Tree<'a> {
    elements: Enumerate<Iter<'a, Element>>,
    leaves: Vec<(&'a Element, DataType)>,
}

impl<'a> Tree<'a> {
    /// The next node. A group with no leaf under it stores nothing, and is left out.
    fn node(&mut self) -> Result<Option<TypePtr>> {
        let (place, element) =
            self.elements.next().ok_or_else(|| error!(CorruptInput, "the schema ends inside a group"))?;
        let node = if element.is_leaf() {
            self.leaf(place, element)
        } else {
            let children = (0..element.children).filter_map(|_| self.node().transpose());
            let children = children.collect::<Result<Vec<_>>>()?;
            if children.is_empty() {
                return Ok(None);
            }
            group(place, element, children)
        };
        node.map(|node| Some(Arc::new(node))).map_err(|error| error.at(format_args!("field {:?}", element.name)))
    }

    fn leaf(&mut self, place: usize, element: &'a Element) -> Result<Type> {
        let (physical, length) = element.storage()?;
        self.leaves.push((element, element.data_type()?));
        Type::primitive_type_builder(&element.name, physical)
            .with_length(length)
            .with_repetition(element.repetition()?)
            .with_id(place.try_into().ok())
            .build()
            .map_err(corrupt)
    }
}

/// A group that claims to be a list or a map, but has not the shape of one, is a struct.
fn group(place: usize, element: &Element, children: Vec<TypePtr>) -> Result<Type> {
    let annotation = match (&element.logical, children.as_slice()) {
        (Some(Logical::List), [items]) if is_repeated(items) => ConvertedType::LIST,
        (Some(Logical::Map), [entries]) if is_repeated(entries) && entries.is_group() => ConvertedType::MAP,
        _ => ConvertedType::NONE,
    };
    Type::group_type_builder(&element.name)
        .with_converted_type(annotation)
        .with_repetition(element.repetition()?)
        .with_id(place.try_into().ok())
        .with_fields(children)
        .build()
        .map_err(corrupt)
}

fn is_repeated(node: &Type) -> bool {
    node.get_basic_info().repetition() == Repetition::REPEATED
}

/// Makes the field that a top-level node holds.
struct Fields<'a> {
    elements: &'a [Element],
    /// The leaves under the node that have no field yet.
    leaves: Iter<'a, (&'a Element, DataType)>,
}

impl Fields<'_> {
    fn top_level(&mut self, node: &TypePtr) -> Result<Field> {
        if node.is_primitive() && !is_repeated(node) {
            let id = self.elements[node.get_basic_info().id() as usize].field_id;
            return Ok(self.leaf(node.name(), node.is_optional()).with_id(id));
        }
        // The parquet crate knows the many legacy spellings of lists and maps.
        let shape = parquet_to_arrow_schema(&message(vec![node.clone()])?, None)
            .map_err(|cause| corrupt(cause).at(format_args!("field {:?}", node.name())))?;
        Ok(self.nested(shape.field(0)))
    }

    fn nested(&mut self, shape: &arrow_schema::Field) -> Field {
        let place = shape.metadata().get(PARQUET_FIELD_ID_META_KEY).and_then(|place| place.parse::<usize>().ok());
        let element = place.map(|place| &self.elements[place]);
        let id = element.and_then(|element| element.field_id);
        let data_type = match shape.data_type() {
            ArrowType::List(element) => DataType::List(Arc::new(self.nested(element))),
            ArrowType::Map(entry, _) => DataType::Map(Arc::new(self.nested(entry))),
            ArrowType::Struct(fields) => DataType::Struct(fields.iter().map(|field| self.nested(field)).collect()),
            _ => return self.leaf(shape.name(), shape.is_nullable()).with_id(id),
        };
        let annotation = element.and_then(|element| element.annotation_of(&data_type));
        Field::new(shape.name(), data_type, shape.is_nullable()).with_id(id).with_annotation(annotation)
    }

    fn leaf(&mut self, name: &str, nullable: bool) -> Field {
        let (element, data_type) = self.leaves.next().expect("an element for each leaf");
        Field::new(name, data_type.clone(), nullable || *data_type == DataType::Null)
            .with_annotation(element.annotation_of(data_type))
    }
}

fn corrupt(cause: ParquetError) -> Error {
    error!(CorruptInput, "{cause}")
}
