//! Expressions.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use plinth::{Expr, Stream, col};

use super::batch::PlinthBatch;
use super::column::PlinthColumn;
use super::device::PlinthStream;
use super::pointers::{self, PlinthBytes, array, open, print, store};
use super::types::PlinthType;
use super::{PlinthHandle, boundary};
use crate::expr::{apply, literal};
use crate::handles::{self, cloned, get};
use crate::status::PlinthStatus;
use crate::types::as_schema;

/// A value computed from each row of a batch, by the rules of Spark in ANSI mode. It belongs to no device, and shares
/// the expressions that it was made from.
pub type PlinthExpr = PlinthHandle;

/// Reads an expression in a small part of Spark's SQL, such as "price * (1 - discount) > 99.5".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_expr_parse(
    text: *const c_char,
    expr: Option<&mut MaybeUninit<PlinthExpr>>,
) -> PlinthStatus {
    // SAFETY: the header's rules.
    boundary(|| open(expr, "expr", || unsafe { pointers::text(text, "text")? }.parse::<Expr>()))
}

/// Makes a reference to the column with exactly this name. A schema that has several is refused when it meets this.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_expr_column(
    name: PlinthBytes,
    expr: Option<&mut MaybeUninit<PlinthExpr>>,
) -> PlinthStatus {
    // SAFETY: the header's rules.
    boundary(|| open(expr, "expr", || unsafe { name.text("name") }.map(col)))
}

/// Makes a constant from its bytes as a column would hold them, except that a boolean takes a byte. With a null `value`
/// and a length of 0, it is the null of that type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_expr_literal(
    r#type: PlinthType,
    value: *const c_void,
    length: usize,
    expr: Option<&mut MaybeUninit<PlinthExpr>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let bytes = unsafe { array(value.cast::<u8>(), length, "value")? };
        open(expr, "expr", || literal(cloned(r#type)?, (!value.is_null()).then_some(bytes)))
    })
}

/// Applies a PlinthOperator. The operands' types are checked when the result meets a schema.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_expr_apply(
    operation: u32,
    operands: *const PlinthExpr,
    count: usize,
    expr: Option<&mut MaybeUninit<PlinthExpr>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let operands = unsafe { array(operands, count, "operands")? };
        open(expr, "expr", || apply(operation, &handles::all(operands)?))
    })
}

/// Calls the function of this name, such as "upper" or "try_add". The manual lists them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_expr_call(
    name: *const c_char,
    arguments: *const PlinthExpr,
    count: usize,
    expr: Option<&mut MaybeUninit<PlinthExpr>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let (name, arguments) = unsafe { (pointers::text(name, "name")?, array(arguments, count, "arguments")?) };
        open(expr, "expr", || Expr::call(name, handles::all::<Expr>(arguments)?))
    })
}

/// Converts a value to another type, as Spark's cast does.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_expr_cast(
    value: PlinthExpr,
    to: PlinthType,
    expr: Option<&mut MaybeUninit<PlinthExpr>>,
) -> PlinthStatus {
    boundary(|| open(expr, "expr", || Ok(cloned::<Expr>(value)?.cast(cloned(to)?))))
}

/// Gives the type of an expression's values over rows of a schema, or says what is wrong with it.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_expr_type(
    expr: PlinthExpr,
    schema: PlinthType,
    r#type: Option<&mut MaybeUninit<PlinthType>>,
) -> PlinthStatus {
    boundary(|| open(r#type, "type", || get::<Expr>(expr)?.data_type(&as_schema(&*get(schema)?)?)))
}

/// Writes an expression in the syntax of plinth_expr_parse(), in the way of plinth_type_print().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_expr_print(
    expr: PlinthExpr,
    text: *mut c_char,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> PlinthStatus {
    // SAFETY: the header's rules.
    boundary(|| store(length, "length", || unsafe { print(&get::<Expr>(expr)?, text, capacity) }))
}

/// Gives an expression's value in each row. An overflow is an invalid argument that names the first such row and the
/// part of the expression. To report it, this waits for the work, unless the types show that there can be none.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_evaluate(
    stream: PlinthStream,
    batch: PlinthBatch,
    expr: PlinthExpr,
    column: Option<&mut MaybeUninit<PlinthColumn>>,
) -> PlinthStatus {
    boundary(|| open(column, "column", || get::<Stream>(stream)?.evaluate(&*get(batch)?, &*get(expr)?)))
}
