//! Holds every kernel that was built to the limits of the cards that clusters have most, by what its PTX declares.

use std::fs;
use std::path::Path;

/// The threads and the bytes of shared memory that one multiprocessor has.
const CARDS: [(&str, u64, u64); 3] = [("T4", 1024, 64 << 10), ("A10G", 1536, 100 << 10), ("L4", 1536, 100 << 10)];
/// What one block may have on any of them, unless its launch asks for more, which none does.
const BLOCK_THREADS: u64 = 1024;
const BLOCK_SHARED_BYTES: u64 = 48 << 10;
/// Later cards' code is assembled from the PTX, which fails if a kernel asks for more threads than they hold.
const LATER_RESIDENT_THREADS: u64 = 1536;

struct Needs {
    name: String,
    threads: u64,
    /// The blocks that it asks a multiprocessor to hold at once.
    blocks: u64,
    shared_bytes: u64,
}

fn kernels_under(path: &Path) -> Vec<Needs> {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|entry| kernels_under(&entry.unwrap().path())).collect();
    } else if path.extension().is_none_or(|extension| extension != "zst") {
        return Vec::new();
    }
    let fatbin = zstd::decode_all(fs::File::open(path).unwrap()).unwrap();
    let text = String::from_utf8_lossy(&fatbin);
    let mut parts = text.split(".visible .entry ");
    let (outside, entries) = (parts.next().unwrap(), parts);
    entries.map(|entry| needs_of(entry, outside)).collect()
}

/// Shared memory that several kernels of a module name is declared `outside` them.
fn needs_of(entry: &str, outside: &str) -> Needs {
    let number_after = |directive| entry.split_once(directive)?.1.split([',', '\n']).next()?.trim().parse().ok();
    let (threads, blocks) = (number_after(".maxntid ").unwrap(), number_after(".minnctapersm ").unwrap_or(1));
    let declarations = entry.lines().chain(outside.lines()).filter(|line| line.trim().starts_with(".shared "));
    let bytes = |line: &str| {
        let words = Vec::from_iter(line.split([' ', '[', ']', ';']).filter(|word| !word.trim().is_empty()));
        let (bits, name, count) = (words[3][2..].parse::<u64>().unwrap(), words[4], words.get(5));
        if entry.contains(name) { bits / 8 * count.map_or(1, |count| count.parse().unwrap()) } else { 0 }
    };
    Needs {
        name: entry.split('(').next().unwrap().into(),
        threads,
        blocks,
        shared_bytes: declarations.map(bytes).sum(),
    }
}

#[test]
fn every_kernel_fits_the_t4_the_a10g_and_the_l4() {
    if !env!("PLINTH_BUILT_FOR").contains("compute_") {
        return eprintln!("skipped: this build has no PTX");
    }
    let kernels = kernels_under(Path::new(env!("OUT_DIR")));
    assert!(kernels.len() > 100 && kernels.iter().any(|kernel| kernel.shared_bytes > 32 << 10));
    assert!(kernels.iter().any(|kernel| kernel.blocks > 1));
    for (Needs { name, threads, blocks, shared_bytes }, (card, most_threads, most_bytes)) in
        kernels.iter().flat_map(|kernel| CARDS.map(|card| (kernel, card)))
    {
        assert!(*threads <= most_threads.min(BLOCK_THREADS), "{name} has {threads} threads, too many for the {card}");
        assert!(*shared_bytes <= most_bytes.min(BLOCK_SHARED_BYTES), "{name} shares {shared_bytes} on the {card}");
        assert!(threads * blocks <= LATER_RESIDENT_THREADS, "{name} asks for {blocks} blocks of {threads} threads");
    }
}
