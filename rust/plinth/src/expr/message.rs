//! Types and expressions as they are in a [plan's message](crate::Plan::from_message).
//!
//! Expressions are one list of parts, each of which names earlier ones by their places. So a shared part is sent once,
//! and no depth needs recursion.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::tree::Node;
use super::{Expr, Literal, col, lit};
use crate::error::error;
use crate::{DataType, Decimal, Field, Overflow, Result, Scalar, Schema, TimeUnit};

/// Spark's types. Every field is nullable, but for the key of a map.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Type {
    Boolean,
    Int8,
    Int16,
    Int32,
    Int64,
    Float32,
    Float64,
    Decimal(u8, i8),
    Date,
    Timestamp { utc: bool },
    Binary,
    String,
    List(Box<Type>),
    Map(Box<Type>, Box<Type>),
    Struct(Fields),
}

/// Names and their types.
#[derive(Deserialize)]
pub(crate) struct Fields(Vec<(String, Type)>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
pub(crate) enum Part {
    Column(String),
    Literal(Type, Value),
    Cast {
        value: usize,
        to: Type,
        #[serde(with = "OverflowMessage")]
        overflow: Overflow,
    },
    Call(String, Vec<usize>),
    /// A call in another mode.
    InMode(usize, #[serde(with = "OverflowMessage")] Overflow),
    /// A call of `+` or the like. Where `result` is a decimal, it is what the exact value is rounded to.
    Arithmetic {
        call: usize,
        result: Type,
        #[serde(with = "OverflowMessage")]
        overflow: Overflow,
    },
}

/// Numbers are text, since JSON has neither 128 bits nor NaN.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Value {
    Null,
    Boolean(bool),
    /// An integer, or the unscaled value of a decimal.
    Exact(String),
    Float(String),
    Bytes(Vec<u8>),
}

#[derive(Deserialize)]
#[serde(remote = "Overflow", rename_all = "snake_case")]
pub(crate) enum OverflowMessage {
    Raise,
    Wrap,
    Null,
}

pub(crate) fn parse<T: DeserializeOwned>(message: &str) -> Result<T> {
    serde_json::from_str(message).map_err(|cause| error!(InvalidArgument, "the message is malformed: {cause}"))
}

/// The item that a message names by its place among the earlier ones.
pub(crate) fn earlier<T: Clone>(built: &[T], place: usize) -> Result<T> {
    built.get(place).cloned().ok_or_else(|| error!(InvalidArgument, "the message has no earlier item {place}"))
}

/// The expression of each part.
pub(crate) fn build(parts: Vec<Part>) -> Result<Vec<Expr>> {
    let mut built = Vec::with_capacity(parts.len());
    for part in parts {
        built.push(part.build(&built)?);
    }
    Ok(built)
}

impl Expr {
    /// The last of a JSON list of parts, as a [plan's message](crate::Plan::from_message) has them.
    pub fn from_message(message: &str) -> Result<Self> {
        build(parse(message)?)?.pop().ok_or_else(|| error!(InvalidArgument, "the message has no expression"))
    }
}

impl Part {
    fn build(self, built: &[Expr]) -> Result<Expr> {
        Ok(match self {
            Self::Column(name) => col(name),
            Self::Literal(nested @ (Type::List(_) | Type::Map(..) | Type::Struct(_)), Value::Null) => {
                lit(Literal::NULL).cast(nested.into())
            }
            Self::Literal(data_type, value) => lit(value.of_type(data_type.into())?),
            Self::Cast { value, to, overflow } => earlier(built, value)?.cast(to.into()).on_overflow(overflow),
            Self::Call(name, arguments) => {
                Expr::call_in_plan(&name, arguments.iter().map(|&at| earlier(built, at)).collect::<Result<Vec<_>>>()?)?
            }
            Self::InMode(call, mode) => earlier(built, call)?.on_overflow(mode),
            Self::Arithmetic { call, result, overflow } => {
                let usual = earlier(built, call)?.on_overflow(overflow);
                if matches!(result, Type::Decimal(..)) { Expr::new(Node::Rounded(usual, result.into())) } else { usual }
            }
        })
    }
}

impl Value {
    fn of_type(self, data_type: DataType) -> Result<Literal> {
        let not_a_number = |text: &str| error!(InvalidArgument, "{text:?} is not a number");
        let scalar = match (self, &data_type) {
            (Self::Null, _) => Scalar::Null,
            (Self::Boolean(value), _) => Scalar::Boolean(value),
            (Self::Exact(text), DataType::Decimal { scale, .. }) => {
                Scalar::Decimal(Decimal::new(text.parse().map_err(|_| not_a_number(&text))?, *scale))
            }
            (Self::Exact(text), _) => Scalar::Integer(text.parse().map_err(|_| not_a_number(&text))?),
            (Self::Float(text), _) => Scalar::Float(text.parse().map_err(|_| not_a_number(&text))?),
            (Self::Bytes(bytes), _) => Scalar::Bytes(bytes),
        };
        data_type.validate().and_then(|()| Literal::new(data_type, scalar))
    }
}

impl From<Type> for DataType {
    fn from(message: Type) -> Self {
        let field = |name: &str, inner: Box<Type>| Field::new(name, (*inner).into(), true);
        match message {
            Type::Boolean => Self::Boolean,
            Type::Int8 => Self::Int8,
            Type::Int16 => Self::Int16,
            Type::Int32 => Self::Int32,
            Type::Int64 => Self::Int64,
            Type::Float32 => Self::Float32,
            Type::Float64 => Self::Float64,
            Type::Decimal(precision, scale) => Self::Decimal { precision, scale },
            Type::Date => Self::Date,
            Type::Timestamp { utc } => Self::Timestamp { unit: TimeUnit::Microsecond, utc },
            Type::Binary => Self::Binary,
            Type::String => Self::String,
            Type::List(element) => Self::list(field("element", element)),
            Type::Map(key, value) => Self::map(field("key", key), field("value", value)),
            Type::Struct(fields) => Self::Struct(fields.into_fields().collect()),
        }
    }
}

impl Fields {
    pub fn into_schema(self) -> Result<Schema> {
        let checked = |field: Field| field.data_type().validate().map(|()| field);
        self.into_fields().map(checked).collect::<Result<Vec<_>>>().map(Schema::new)
    }

    fn into_fields(self) -> impl Iterator<Item = Field> {
        self.0.into_iter().map(|(name, data_type)| Field::new(name, data_type.into(), true))
    }
}
