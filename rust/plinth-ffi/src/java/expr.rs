//! Expressions, which Java keeps as trees of its own and sends whole with each call.

use jni::objects::{JByteArray, JObject};
use jni::sys::jbyteArray;
use jni::{EnvUnowned, jni_mangle};
use plinth::{Expr, Result, Stream, col};

use super::call::boundary;
use super::types::{read_schema, read_type};
use super::wire::Reader;
use crate::expr::{apply, literal};
use crate::handles;
use crate::status::internal;

#[jni_mangle("dev.plinth.Native")]
pub fn expr_text(env: EnvUnowned, this: JObject, expr: JByteArray) -> jbyteArray {
    boundary(env, this, |call| {
        let expr = call.request(&expr, read_expr)?;
        call.reply(|out| out.put(expr.to_string()))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn expr_type(env: EnvUnowned, this: JObject, expr: JByteArray, schema: JByteArray) -> jbyteArray {
    boundary(env, this, |call| {
        let schema = call.request(&schema, read_schema)?;
        let data_type = call.request(&expr, read_expr)?.data_type(&schema)?;
        call.reply(|out| out.put(data_type))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn evaluate(env: EnvUnowned, this: JObject, stream: JObject, batch: JObject, expr: JByteArray) -> u64 {
    boundary(env, this, |call| {
        let expr = call.request(&expr, read_expr)?;
        call.get::<Stream>(&stream)?.evaluate(&*call.get(&batch)?, &expr).map(handles::add)
    })
}

/// Reads what `Expr.write` wrote: a list of nodes, each after its operands, so that no depth needs recursion.
pub fn read_expr(from: &mut Reader) -> Result<Expr> {
    let mut built = Vec::new();
    from.list(|node| {
        let first = built.len().checked_sub(node.number("count")?).ok_or_else(|| internal("an operand is missing"))?;
        let expr = read_node(node, &built.split_off(first))?;
        built.push(expr);
        Ok(())
    })?;
    built.pop().ok_or_else(|| internal("an expression is empty"))
}

/// The kinds are in the order of `Expr.Node`.
fn read_node(from: &mut Reader, operands: &[Expr]) -> Result<Expr> {
    match (from.number::<u8>("kind of node")?, operands) {
        (0, []) => from.text()?.parse(),
        (1, []) => from.text().map(col),
        (2, []) => literal(read_type(from)?, from.option(Reader::bytes)?),
        (3, [value]) => Ok(value.clone().cast(read_type(from)?)),
        (4, _) => apply(from.number("operator")?, operands),
        (5, []) => Expr::from_message(from.text()?),
        (6, _) => Expr::call(from.text()?, operands.to_vec()),
        (kind, _) => Err(internal(format_args!("there is no node {kind} of {} operands", operands.len()))),
    }
}
