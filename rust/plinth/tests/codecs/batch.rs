//! Runs batches from host bytes, and checks that they write nothing outside their outputs.

use std::env;
use std::io::Write;

use plinth::{ChunkResults, ChunkStatus, Chunks, Codec, Device, DeviceChoice, Pending, Stream};

const GUARD: u8 = 0xe7;
const GUARD_BYTES: usize = 48;

/// A chunk's bytes, or why there are none.
pub type Outcome = Result<Vec<u8>, ChunkStatus>;

pub fn is_set(variable: &str) -> bool {
    env::var(variable).is_ok_and(|value| value == "1")
}

pub fn cpu() -> Option<Stream> {
    Some(open(DeviceChoice::Cpu))
}

pub fn cuda() -> Option<Stream> {
    if !is_set("PLINTH_TEST_CUDA") {
        // The harness hides what a test that passes prints, but not what it writes.
        let line = format!("skipped on the GPU: {}\n", std::thread::current().name().unwrap_or("a test"));
        std::io::stderr().write_all(line.as_bytes()).unwrap();
        return None;
    }
    Some(open("cuda".parse().unwrap()))
}

/// A stream on each device that is under test.
pub fn streams() -> impl Iterator<Item = Stream> {
    cpu().into_iter().chain(cuda())
}

fn open(choice: DeviceChoice) -> Stream {
    Device::builder().choice(choice).checking(is_set("PLINTH_TEST_CHECKING")).open().unwrap().new_stream().unwrap()
}

/// One chunk of a batch.
pub struct Job {
    input: Vec<u8>,
    room: usize,
    /// How far the input and the output lie past aligned addresses.
    offsets: Option<(usize, usize)>,
}

impl Job {
    /// An input, and the size of its output. Their offsets vary with the job's place in its batch.
    pub fn new(input: impl Into<Vec<u8>>, room: usize) -> Self {
        Self { input: input.into(), room, offsets: None }
    }

    pub fn at(self, input_offset: usize, output_offset: usize) -> Self {
        Self { offsets: Some((input_offset, output_offset)), ..self }
    }
}

pub fn compress(stream: &Stream, codec: Codec, jobs: impl IntoIterator<Item = Job>) -> Vec<Outcome> {
    run(stream, jobs, |inputs, outputs| stream.compress(codec, inputs, outputs).unwrap())
}

pub fn decompress(stream: &Stream, codec: Codec, jobs: impl IntoIterator<Item = Job>) -> Vec<Outcome> {
    run(stream, jobs, |inputs, outputs| stream.decompress(codec, inputs, outputs).unwrap())
}

fn run(
    stream: &Stream,
    jobs: impl IntoIterator<Item = Job>,
    queue: impl FnOnce(&Chunks, &Chunks) -> Pending<ChunkResults>,
) -> Vec<Outcome> {
    let (mut inputs, mut places, mut end) = (Vec::new(), Vec::new(), 0_usize);
    for (index, job) in jobs.into_iter().enumerate() {
        let (input_offset, output_offset) = job.offsets.unwrap_or((index * 7 % 16, index * 5 % 16));
        // An input ends where its allocation does, so that a read past it is caught.
        let padded = stream.buffer_from(&[&vec![GUARD; input_offset], &job.input[..]].concat()).unwrap();
        inputs.push(padded.slice(input_offset as u64..padded.len()).unwrap());
        let start = end.next_multiple_of(16) + GUARD_BYTES + output_offset;
        end = start + job.room;
        places.push(start..end);
    }
    let arena = stream.buffer_from(&vec![GUARD; end + GUARD_BYTES]).unwrap();
    let outputs = stream.chunks_of(&arena, places.iter().map(|place| place.start as u64..place.end as u64)).unwrap();
    let results = queue(&stream.chunks(inputs).unwrap(), &outputs).wait().unwrap();
    assert_eq!(results.len(), places.len());

    let mut arena = stream.to_vec(&arena).unwrap();
    let mut outcomes = Vec::new();
    for ((place, &status), &size) in places.iter().zip(results.statuses()).zip(results.sizes()) {
        let output = &mut arena[place.clone()];
        outcomes.push(if status == ChunkStatus::Ok { Ok(output[..size as usize].to_vec()) } else { Err(status) });
        output.fill(GUARD);
    }
    if let Some(stray) = arena.iter().position(|&byte| byte != GUARD) {
        let after = places.partition_point(|place| place.end <= stray);
        panic!("byte {stray} was written, in the gap before output {after} at {:?}", places.get(after));
    }
    outcomes
}

/// Like `assert_eq!`, but names the first difference in place of printing all the bytes.
#[track_caller]
pub fn assert_bytes(outcome: &Outcome, expected: &[u8], name: &str) {
    let bytes = outcome.as_ref().unwrap_or_else(|status| panic!("{name}: {status:?}"));
    if bytes != expected {
        let same = bytes.iter().zip(expected).take_while(|(ours, theirs)| ours == theirs).count();
        panic!("{name}: got {} bytes for {}, and they differ at {same}", bytes.len(), expected.len());
    }
}
