//! Types, in both directions.

use jni::objects::{JByteArray, JObject};
use jni::sys::jbyteArray;
use jni::{EnvUnowned, jni_mangle};
use plinth::{DataType, Field, Result, Schema};

use super::call::boundary;
use super::wire::{Bytes, Put, Reader, Writer};
use crate::types::{TypeNode, annotation, annotation_code};

/// Checks a type that Java made, and sends it back with its width and its text.
#[jni_mangle("dev.plinth.Native")]
pub fn type_complete(env: EnvUnowned, this: JObject, data_type: JByteArray) -> jbyteArray {
    boundary(env, this, |call| {
        let data_type = call.request(&data_type, read_type)?;
        call.reply(|out| out.put(data_type))
    })
}

pub fn read_type(from: &mut Reader) -> Result<DataType> {
    let node = TypeNode {
        kind: from.number("kind")?,
        precision: from.number("precision")?,
        scale: from.number("scale")?,
        unit: from.number("unit")?,
        utc: from.boolean()?,
        byte_width: from.number("width")?,
    };
    node.with_children(read_schema(from)?.fields())
}

pub fn read_schema(from: &mut Reader) -> Result<Schema> {
    from.list(read_field).map(Schema::new)
}

fn read_field(from: &mut Reader) -> Result<Field> {
    let field = Field::new(from.text()?, read_type(from)?, from.boolean()?);
    let field = field.with_id(from.option(|id| id.number("field id"))?);
    Ok(field.with_annotation(annotation(from.number("annotation")?, from.bytes()?)?))
}

impl Put for DataType {
    fn put(&self, out: &mut Writer) -> Result<()> {
        let TypeNode { kind, precision, scale, unit, utc, byte_width } = TypeNode::of(self)?;
        out.put(i64::from(kind))?;
        out.put((i64::from(precision), i64::from(scale)))?;
        out.put((i64::from(unit), utc))?;
        out.put(byte_width)?;
        out.put(self.children())?;
        out.put(self.to_string())
    }
}

impl Put for Field {
    fn put(&self, out: &mut Writer) -> Result<()> {
        out.put(self.name())?;
        out.put(self.data_type())?;
        out.put((self.is_nullable(), self.id().map(i64::from)))?;
        annotation_code(self).and_then(|(code, logical_type)| out.put((i64::from(code), Bytes(logical_type))))
    }
}
