//! Types and their trees.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use plinth::{DataType, Field};

use super::pointers::{PlinthBytes, array, open, print, store};
use super::{PlinthHandle, boundary, sized};
use crate::arguments::nth;
use crate::handles::{cloned, get};
use crate::status::{PlinthStatus, invalid};
use crate::types::{TypeNode, annotation, annotation_code};

/// What a column's values mean, as a tree. A table's schema is a struct type, whose children are its columns.
pub type PlinthType = PlinthHandle;

/// The root of a type. What does not apply to its kind is zero.
#[derive(Default)]
#[repr(C)]
pub struct PlinthTypeInfo {
    pub size: usize,
    /// A PlinthTypeKind.
    pub kind: u32,
    /// A decimal's digits in all, from 1 to 76.
    pub precision: i32,
    /// A decimal's digits after the point.
    pub scale: i32,
    /// A time's or a timestamp's PlinthTimeUnit.
    pub unit: u32,
    /// Whether a timestamp's values are instants in UTC rather than readings of a local clock.
    pub is_utc: bool,
    /// The bytes of one value, where that is a fixed whole number. plinth_type_new() reads it for fixed binary alone.
    pub byte_width: u64,
    /// How many fields are directly inside it. plinth_type_new() does not read it.
    pub child_count: usize,
}

/// A named child of a type.
#[derive(Default)]
#[repr(C)]
pub struct PlinthFieldInfo {
    pub size: usize,
    pub is_nullable: bool,
    pub has_id: bool,
    /// The number by which a table format knows the field, whatever it is called. Parquet files store it.
    pub id: i32,
    /// From plinth_type_field(), it is valid while the parent type is open.
    pub name: PlinthBytes,
    /// A PlinthAnnotation.
    pub annotation: u32,
    /// For PLINTH_ANNOTATION_OTHER, the LogicalType union in Thrift's compact protocol. It is valid as the name is.
    pub logical_type: PlinthBytes,
}

/// Makes a type that has no children.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_type_new(
    info: *const PlinthTypeInfo,
    r#type: Option<&mut MaybeUninit<PlinthType>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let PlinthTypeInfo { kind, precision, scale, unit, is_utc, byte_width, .. } =
            unsafe { sized::read(info, "info")? };
        open(r#type, "type", || TypeNode { kind, precision, scale, unit, utc: is_utc, byte_width }.with_children(&[]))
    })
}

/// Makes a type of a PlinthTypeKind that has children, from `count` fields and as many types. A list has one, its
/// element. A map has one too, its entry, which is a struct of a key and a value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_type_new_nested(
    kind: u32,
    fields: *const PlinthFieldInfo,
    types: *const PlinthType,
    count: usize,
    r#type: Option<&mut MaybeUninit<PlinthType>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let (fields, types) = unsafe { (sized::read_array(fields, count, "fields")?, array(types, count, "types")?) };
        let child = |(field, data_type): (&PlinthFieldInfo, &PlinthType)| {
            // SAFETY: the header's rules.
            let (name, logical_type) = unsafe { (field.name.text("fields")?, field.logical_type.bytes("fields")?) };
            let plain =
                Field::new(name, cloned(*data_type)?, field.is_nullable).with_id(field.has_id.then_some(field.id));
            Ok(plain.with_annotation(annotation(field.annotation, logical_type)?))
        };
        let children = fields.iter().zip(types).map(child).collect::<plinth::Result<Vec<_>>>()?;
        open(r#type, "type", || TypeNode { kind, ..TypeNode::default() }.with_children(&children))
    })
}

/// Describes the root of a type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_type_describe(r#type: PlinthType, info: *mut PlinthTypeInfo) -> PlinthStatus {
    boundary(|| {
        let data_type = get::<DataType>(r#type)?;
        let TypeNode { kind, precision, scale, unit, utc, byte_width } = TypeNode::of(&data_type)?;
        let child_count = data_type.children().len();
        let root = PlinthTypeInfo { size: 0, kind, precision, scale, unit, is_utc: utc, byte_width, child_count };
        // SAFETY: the header's rules.
        unsafe { sized::write(info, "info", root) }
    })
}

/// Gives the name, the id and the annotation of a child, and whether it may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_type_field(
    r#type: PlinthType,
    index: usize,
    info: *mut PlinthFieldInfo,
) -> PlinthStatus {
    boundary(|| {
        let parent = get::<DataType>(r#type)?;
        let field = nth(parent.children(), index, "field")?;
        let (annotation, logical_type) = annotation_code(field)?;
        let named = PlinthFieldInfo {
            size: 0,
            is_nullable: field.is_nullable(),
            has_id: field.id().is_some(),
            id: field.id().unwrap_or(0),
            name: PlinthBytes::of(field.name()),
            annotation,
            logical_type: PlinthBytes::of(logical_type),
        };
        // SAFETY: the header's rules.
        unsafe { sized::write(info, "info", named) }
    })
}

/// Gives the position of a struct type's field with exactly this name. Having none, or several, is an invalid argument.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_type_index_of(
    r#type: PlinthType,
    name: PlinthBytes,
    index: Option<&mut MaybeUninit<usize>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let (schema, name) = (get::<DataType>(r#type)?, unsafe { name.text("name")? });
        let DataType::Struct(fields) = &*schema else { return Err(invalid(format_args!("{schema} is not a schema"))) };
        let places: Vec<_> = (0..fields.len()).filter(|&place| fields[place].name() == name).collect();
        store(index, "index", || match places[..] {
            [place] => Ok(place),
            [] => Err(invalid(format_args!("there is no field {name:?}"))),
            _ => Err(invalid(format_args!("field {name:?} is ambiguous: {} have that name", places.len()))),
        })
    })
}

/// Gives the type of a child.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_type_child(
    r#type: PlinthType,
    index: usize,
    child: Option<&mut MaybeUninit<PlinthType>>,
) -> PlinthStatus {
    boundary(|| {
        open(child, "child", || Ok(nth(get::<DataType>(r#type)?.children(), index, "field")?.data_type().clone()))
    })
}

/// Writes a type for people, such as "list<int32>". As snprintf() does, it cuts the text to fit with its NUL, and gives
/// the length of all of it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_type_print(
    r#type: PlinthType,
    text: *mut c_char,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> PlinthStatus {
    // SAFETY: the header's rules.
    boundary(|| store(length, "length", || unsafe { print(&get::<DataType>(r#type)?, text, capacity) }))
}
