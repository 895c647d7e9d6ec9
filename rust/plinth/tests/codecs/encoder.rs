//! What every encoder must do: write, within its bound, chunks that the library reads.

use plinth::{ChunkStatus, Stream};

use crate::Format;
use crate::batch::{Job, Outcome, assert_bytes, compress, decompress};
use crate::data::{self, Sample};

pub fn shapes(stream: &Stream, format: &Format) {
    let samples = data::shapes_and_sizes();
    let outcomes = compress(stream, format.codec, samples.iter().map(|sample| job(format, sample)));
    for (outcome, sample) in outcomes.iter().zip(&samples) {
        assert_restores(format, outcome, sample);
        if sample.name.ends_with("zeros") && sample.plain.len() >= 4096 {
            assert!(outcome.as_ref().unwrap().len() < sample.plain.len() / 8, "{} hardly shrank", sample.name);
        }
    }
}

pub fn offsets(stream: &Stream, format: &Format) {
    let sample = data::sample("patchwork", 701);
    // Each input offset meets four output offsets, and each output offset four input offsets.
    let pairs = (0..64).map(|index| (index % 16, (index + index / 16 * 5) % 16));
    let outcomes = compress(stream, format.codec, pairs.clone().map(|(from, to)| job(format, &sample).at(from, to)));
    for (outcome, (from, to)) in outcomes.iter().zip(pairs) {
        let name = format!("input offset {from}, output offset {to}");
        assert_restores(format, outcome, &Sample { name, ..sample.clone() });
    }
}

pub fn incompressible(stream: &Stream, format: &Format) {
    let sample = data::sample("noise", 4096);
    assert_restores(format, &compress(stream, format.codec, [job(format, &sample)])[0], &sample);
}

pub fn small_outputs(stream: &Stream, format: &Format) {
    let samples = [data::each_shape(0), data::each_shape(3000)].concat();
    let roomy = compress(stream, format.codec, samples.iter().map(|sample| job(format, sample)));
    let mut jobs = Vec::new();
    for (sample, packed) in samples.iter().zip(roomy) {
        let size = packed.unwrap().len();
        jobs.extend([0, size / 2, size - 1].map(|room| Job::new(sample.plain.clone(), room)));
        jobs.push(job(format, sample));
    }
    for (outcomes, sample) in compress(stream, format.codec, jobs).chunks(4).zip(&samples) {
        assert_eq!(outcomes[0], Err(ChunkStatus::OutputTooSmall), "{}", sample.name);
        // An encoder need not write the same bytes twice, so a little less room may still do.
        for outcome in outcomes[1..3].iter().filter(|outcome| **outcome != Err(ChunkStatus::OutputTooSmall)) {
            assert_restores(format, outcome, sample);
        }
        assert_restores(format, &outcomes[3], sample);
    }
}

pub fn huge_chunk(stream: &Stream, format: &Format) {
    let Some(sample) = data::huge() else { return };
    let packed = compress(stream, format.codec, [job(format, &sample).at(5, 11)]).remove(0);
    assert_restores(format, &packed, &sample);
    let restored = decompress(stream, format.codec, [Job::new(packed.unwrap(), sample.plain.len())]);
    assert_bytes(&restored[0], &sample.plain, &sample.name);
}

/// Compresses into an output of exactly the bound.
fn job(format: &Format, sample: &Sample) -> Job {
    Job::new(sample.plain.clone(), format.codec.compress_bound(sample.plain.len() as u64).unwrap() as usize)
}

/// Compresses the samples, and checks that the library restores them.
pub fn pack(stream: &Stream, format: &Format, samples: &[Sample]) -> Vec<Vec<u8>> {
    let outcomes = compress(stream, format.codec, samples.iter().map(|sample| job(format, sample)));
    outcomes.iter().zip(samples).for_each(|(outcome, sample)| assert_restores(format, outcome, sample));
    outcomes.into_iter().map(Result::unwrap).collect()
}

#[track_caller]
fn assert_restores(format: &Format, outcome: &Outcome, Sample { name, plain }: &Sample) {
    let packed = outcome.as_ref().unwrap_or_else(|status| panic!("{name}: {status:?}"));
    let restored = (format.read)(packed, plain.len()).unwrap_or_else(|| panic!("{name}: the library refuses it"));
    assert_bytes(&Ok(restored), plain, name);
}
