//! Plans and their runs. These few calls serve every operator and every function.

use std::sync::Arc;

use jni::objects::{JByteArray, JObject};
use jni::sys::jbyteArray;
use jni::{EnvUnowned, jni_mangle};
use plinth::{Delivery, Execution, Input, Plan, Result, Stream};

use super::call::boundary;
use super::callback::Callback;
use super::wire::Reader;
use crate::execution::{Mailbox, Run};
use crate::handles;
use crate::status::invalid;

#[jni_mangle("dev.plinth.Native")]
pub fn plan_prepare(env: EnvUnowned, this: JObject, message: JByteArray) -> u64 {
    boundary(env, this, |call| call.request(&message, |message| Plan::from_message(message.text()?)).map(handles::add))
}

#[jni_mangle("dev.plinth.Native")]
pub fn plan_schema(env: EnvUnowned, this: JObject, plan: JObject) -> jbyteArray {
    boundary(env, this, |call| {
        let plan = call.get::<Plan>(&plan)?;
        call.reply(|out| out.put(plan.schema().fields()))
    })
}

/// `are_functions` has a flag for each input. The callback gets an input's place, a mailbox for what that gives, and
/// then the bytes that suit a source's batch, or a function's arguments, which it must close.
#[jni_mangle("dev.plinth.Native")]
pub fn plan_start(
    env: EnvUnowned,
    this: JObject,
    plan: JObject,
    stream: JObject,
    are_functions: JByteArray,
    inputs: JObject,
) -> u64 {
    boundary(env, this, |call| {
        let (callback, plan) = (Arc::new(Callback::new(call, &inputs)?), call.get::<Plan>(&plan)?);
        let inputs = (0..).zip(call.request(&are_functions, |flags| flags.list(Reader::boolean))?);
        let inputs = inputs.map(|(place, is_function)| input(callback.clone(), place, is_function));
        Ok(handles::add(Run::new(call.get::<Stream>(&stream)?.execute(&plan, inputs)?)))
    })
}

fn input(callback: Arc<Callback>, place: u64, is_function: bool) -> Input {
    if !is_function {
        return Input::source(move |bytes| ask(&callback, place, bytes));
    }
    Input::function(move |arguments| {
        let results = ask(&callback, place, handles::add(arguments))?;
        results.map(|results| results.rows).ok_or_else(|| invalid("a function gave no batch"))
    })
}

fn ask(callback: &Callback, place: u64, argument: u64) -> Result<Option<Delivery>> {
    let id = handles::add(Mailbox::default());
    let (mailbox, outcome) = (handles::get::<Mailbox>(id)?, callback.run(|out| out.put((place, (id, argument)))));
    handles::close(id).and(outcome).map(|()| mailbox.lock().take())
}

#[jni_mangle("dev.plinth.Native")]
pub fn deliver(env: EnvUnowned, this: JObject, mailbox: u64, rows: JObject, constants: JObject) {
    boundary(env, this, |call| {
        let delivery = Delivery { rows: call.cloned(&rows)?, constants: call.optional(&constants)? };
        handles::get::<Mailbox>(mailbox).map(|mailbox| *mailbox.lock() = Some(delivery))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn execution_next(env: EnvUnowned, this: JObject, run: JObject) -> u64 {
    boundary(env, this, |call| call.get::<Run>(&run)?.next().map(handles::add_optional))
}

#[jni_mangle("dev.plinth.Native")]
pub fn execution_failed_row(env: EnvUnowned, this: JObject, run: JObject) -> u64 {
    boundary(env, this, |call| call.get::<Run>(&run)?.with(Execution::take_failed_row).map(handles::add_optional))
}

#[jni_mangle("dev.plinth.Native")]
pub fn execution_metrics(env: EnvUnowned, this: JObject, run: JObject) -> jbyteArray {
    boundary(env, this, |call| {
        let metrics = call.get::<Run>(&run)?.with(|execution| execution.metrics())?;
        call.reply(|out| {
            out.put(Vec::from_iter(metrics.iter().map(|it| (it.rows, it.time.as_nanos() as u64))).as_slice())
        })
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn execution_cancel(env: EnvUnowned, this: JObject, run: JObject) {
    boundary(env, this, |call| call.get::<Run>(&run).map(|run| run.canceller.cancel()))
}
