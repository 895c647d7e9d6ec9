//! Plans and their runs. These few calls serve every operator and every function.

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use jni::objects::{JByteArray, JObject};
use jni::sys::jbyteArray;
use jni::{EnvUnowned, jni_mangle};
use plinth::{Block, Delivery, Execution, Input, Plan, Result, Stash, Stream};

use super::call::{boundary, unsigned};
use super::callback::Callback;
use super::wire::Reader;
use crate::execution::{Mail, Mailbox, Run};
use crate::handles;
use crate::status::{internal, invalid};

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

/// `kinds` says what each input is. The callback gets an input's place, a mailbox for what that gives, and
/// then the bytes that suit a source's batch, or a function's arguments, which it must close.
#[jni_mangle("dev.plinth.Native")]
pub fn plan_start(
    env: EnvUnowned,
    this: JObject,
    plan: JObject,
    stream: JObject,
    kinds: JByteArray,
    inputs: JObject,
) -> u64 {
    boundary(env, this, |call| {
        let (callback, plan) = (Arc::new(Callback::new(call, &inputs)?), call.get::<Plan>(&plan)?);
        let mut places = 0..;
        let read = |kind: &mut Reader| read_input(kind, callback.clone(), places.next().unwrap_or_default());
        let inputs = call.request(&kinds, |kinds| kinds.list(read))?;
        Ok(handles::add(Run::new(call.get::<Stream>(&stream)?.execute(&plan, inputs)?)))
    })
}

fn read_input(from: &mut Reader, callback: Arc<Callback>, place: u64) -> Result<Input> {
    Ok(match from.text()? {
        "rows" => Input::source(move |bytes| ask(&callback, place, bytes).map(|mail| mail.rows)),
        "blocks" => Input::blocks(move || ask(&callback, place, 0).map(|mail| mail.block)),
        "stash" => Input::stash(&from.object()?),
        _ => Input::function(move |arguments| {
            let results = ask(&callback, place, handles::add(arguments))?.rows;
            results.map(|results| results.rows).ok_or_else(|| invalid("a function gave no batch"))
        }),
    })
}

fn ask(callback: &Callback, place: u64, argument: u64) -> Result<Mail> {
    let id = handles::add(Mailbox::default());
    let (mailbox, outcome) = (handles::get::<Mailbox>(id)?, callback.run(|out| out.put((place, (id, argument)))));
    handles::close(id).and(outcome).map(|()| mem::take(&mut *mailbox.lock()))
}

#[jni_mangle("dev.plinth.Native")]
pub fn deliver(env: EnvUnowned, this: JObject, mailbox: u64, rows: JObject, constants: JObject) {
    boundary(env, this, |call| {
        let delivery = Delivery { rows: call.cloned(&rows)?, constants: call.optional(&constants)? };
        handles::get::<Mailbox>(mailbox).map(|mailbox| mailbox.lock().rows = Some(delivery))
    })
}

/// The range is of the stash's partitions, or if there is none, of the packed bytes.
#[jni_mangle("dev.plinth.Native")]
pub fn deliver_block(
    env: EnvUnowned,
    this: JObject,
    mailbox: u64,
    stash: JObject,
    packed: JByteArray,
    start: i32,
    end: i32,
) {
    boundary(env, this, |call| {
        let range = unsigned(start, "start of a range")?..unsigned(end, "end of a range")?;
        let block = match call.optional(&stash)? {
            Some(stash) => Block::Stashed(stash, range),
            None => {
                let mut bytes = vec![0; range.len()];
                packed.get_region(call.env, start, bytemuck::cast_slice_mut(&mut bytes)).map_err(internal)?;
                Block::Packed(bytes)
            }
        };
        handles::get::<Mailbox>(mailbox).map(|mailbox| mailbox.lock().block = Some(block))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn stash_new(env: EnvUnowned, this: JObject, stream: JObject, first_turn: i32) -> u64 {
    boundary(env, this, |call| {
        Ok(handles::add(call.get::<Stream>(&stream)?.stash(unsigned(first_turn, "first turn")?)))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn stash_describe(env: EnvUnowned, this: JObject, stash: JObject) -> jbyteArray {
    boundary(env, this, |call| {
        let (rows, bytes): (Vec<u64>, Vec<u64>) = call.get::<Stash>(&stash)?.sizes().into_iter().unzip();
        call.reply(|out| out.put((rows.as_slice(), bytes.as_slice())))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn stash_rounds(env: EnvUnowned, this: JObject, stash: JObject, partitions: JByteArray) -> jbyteArray {
    boundary(env, this, |call| {
        let rounds = call.get::<Stash>(&stash)?.rounds(call.request(&partitions, read_range)?);
        call.reply(|out| out.put(Vec::from_iter(rounds.iter().map(|it| (it.start as u64, it.end as u64))).as_slice()))
    })
}

#[jni_mangle("dev.plinth.Native")]
pub fn stash_pack(env: EnvUnowned, this: JObject, stash: JObject, pieces: JByteArray) -> jbyteArray {
    boundary(env, this, |call| {
        let packed = call.get::<Stash>(&stash)?.pack(call.request(&pieces, read_range)?)?;
        let lengths = Vec::from_iter(packed.iter().map(|(partition, bytes)| (u64::from(*partition), bytes.len())));
        call.reply_before(packed.iter().map(|(_, bytes)| bytes), |out| out.put(lengths.as_slice()))
    })
}

fn read_range<T: TryFrom<i64>>(from: &mut Reader) -> Result<Range<T>> {
    Ok(from.number("start of a range")?..from.number("end of a range")?)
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
