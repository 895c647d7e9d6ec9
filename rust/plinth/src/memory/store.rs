//! Where spilled bytes wait: in host memory up to its limit, and then in files in each directory.
//!
//! Files are encrypted with ChaCha20, under a key that only this process has. Each block has a nonce of its own.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use chacha20::ChaCha20;
use chacha20::cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::manager::MOST_LANES;
use crate::device::{FreeRanges, SpillSettings, zeroed_vec};
use crate::error::error;
use crate::{Error, Result};

/// How much has spilled from a [`Device`](crate::Device). The bytes are counted as they are stored, compressed.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
#[non_exhaustive]
pub struct SpillUse {
    /// Bytes in host memory now.
    pub host_bytes: u64,
    /// Bytes in files now.
    pub disk_bytes: u64,
    /// All the bytes that have ever gone to either.
    pub total_bytes: u64,
}

pub(super) struct Store {
    host_limit: u64,
    /// `MOST_LANES` for each directory in turn, since a file takes one write at a time.
    files: Vec<SpillFile>,
    next_directory: AtomicUsize,
    key: OnceCell<[u8; 32]>,
    nonces_given: AtomicU64,
    counts: Mutex<SpillUse>,
}

struct SpillFile {
    directory: PathBuf,
    /// It is made on first use, with no name.
    file: OnceCell<File>,
    space: Mutex<Space>,
    /// Only steers writers to different files. They write to ranges of their own, so they are safe without it.
    busy: Mutex<()>,
}

#[derive(Default)]
struct Space {
    free: FreeRanges,
    end: u64,
}

/// Some stored bytes, whose room comes free when this is dropped.
pub(crate) struct Block {
    store: Arc<Store>,
    place: Place,
}

enum Place {
    Host(Vec<u8>),
    Disk { index: usize, range: Range<u64>, nonce: u64 },
}

impl Store {
    pub fn new(settings: &SpillSettings) -> Self {
        let spill_file = |directory: &PathBuf| SpillFile {
            directory: directory.clone(),
            file: OnceCell::new(),
            space: Mutex::default(),
            busy: Mutex::default(),
        };
        let files = settings.directories.iter().flat_map(|directory| [directory; MOST_LANES]).map(spill_file).collect();
        Self {
            host_limit: settings.host_limit,
            files,
            next_directory: AtomicUsize::new(0),
            key: OnceCell::new(),
            nonces_given: AtomicU64::new(0),
            counts: Mutex::default(),
        }
    }

    pub fn counts(&self) -> SpillUse {
        *self.counts.lock()
    }

    pub fn write(self: &Arc<Self>, bytes: Vec<u8>) -> Result<Block> {
        let (len, mut counts) = (bytes.len() as u64, self.counts.lock());
        counts.total_bytes += len;
        if len <= self.host_limit - counts.host_bytes {
            counts.host_bytes += len;
            return Ok(Block { store: self.clone(), place: Place::Host(bytes) });
        }
        drop(counts);
        self.write_to_any_directory(bytes)
    }

    fn write_to_any_directory(self: &Arc<Self>, mut bytes: Vec<u8>) -> Result<Block> {
        let nonce = self.nonces_given.fetch_add(1, Ordering::Relaxed);
        self.apply_cipher(nonce, 0, &mut bytes)?;
        // The directories take turns, and one that is full passes its turn on.
        let first = self.next_directory.fetch_add(1, Ordering::Relaxed);
        let mut outcome =
            Err(error!(OutOfMemory, "the host memory for spills is full, and there is no directory for them"));
        let directories = self.files.len() / MOST_LANES;
        for start in (first..first + directories).map(|turn| turn % directories * MOST_LANES) {
            outcome = outcome.or_else(|_| {
                let idle = (start..start + MOST_LANES).find_map(|at| Some((at, self.files[at].busy.try_lock()?)));
                self.write_to(idle.as_ref().map_or(start, |(at, _)| *at), nonce, &bytes)
            });
        }
        outcome
    }

    /// Encrypts or decrypts the bytes of a block from `start` on.
    fn apply_cipher(&self, nonce: u64, start: u64, bytes: &mut [u8]) -> Result<()> {
        let key = self.key.get_or_try_init(|| {
            let mut key = [0; 32];
            getrandom::fill(&mut key).map(|()| key).map_err(|cause| error!(Io, "no key for spill files: {cause}"))
        })?;
        let mut wide_nonce = [0; 12];
        wide_nonce[..8].copy_from_slice(&nonce.to_le_bytes());
        let mut cipher = ChaCha20::new(key.into(), &wide_nonce.into());
        cipher.seek(start);
        cipher.apply_keystream(bytes);
        Ok(())
    }

    fn write_to(self: &Arc<Self>, index: usize, nonce: u64, bytes: &[u8]) -> Result<Block> {
        let spill_file = &self.files[index];
        let file = spill_file.file.get_or_try_init(|| tempfile::tempfile_in(&spill_file.directory));
        let (file, range) =
            (file.map_err(|cause| spill_file.failure("write", &cause))?, spill_file.take(bytes.len() as u64));
        self.counts.lock().disk_bytes += bytes.len() as u64;
        let block = Block { store: self.clone(), place: Place::Disk { index, range: range.clone(), nonce } };
        file.write_all_at(bytes, range.start).map(|()| block).map_err(|cause| spill_file.failure("write", &cause))
    }
}

impl SpillFile {
    fn take(&self, len: u64) -> Range<u64> {
        let mut space = self.space.lock();
        space.free.take(len).unwrap_or_else(|| {
            space.end += len;
            space.end - len..space.end
        })
    }

    /// The file shrinks whenever its end comes free.
    fn give_back(&self, range: Range<u64>) {
        let mut space = self.space.lock();
        let whole = 0..space.end;
        let free = space.free.insert(range, &whole);
        if free.end == whole.end && space.free.remove(&free) {
            space.end = free.start;
            // If this fails, the file is only larger than it need be.
            let _ = self.file().set_len(free.start);
        }
    }

    fn file(&self) -> &File {
        self.file.get().expect("a block was written to it")
    }

    fn failure(&self, action: &str, cause: &io::Error) -> Error {
        error!(Io, "could not {action} a spill file in {}: {cause}", self.directory.display())
    }
}

impl Block {
    pub fn len(&self) -> u64 {
        match &self.place {
            Place::Host(bytes) => bytes.len() as u64,
            Place::Disk { range, .. } => range.end - range.start,
        }
    }

    /// Some of its bytes.
    pub fn read(&self, part: Range<u64>) -> Result<Cow<'_, [u8]>> {
        match &self.place {
            Place::Host(bytes) => Ok(bytes[part.start as usize..part.end as usize].into()),
            Place::Disk { index, range, nonce } => {
                let (spill_file, mut bytes) = (&self.store.files[*index], zeroed_vec(part.end - part.start)?);
                let outcome = spill_file.file().read_exact_at(&mut bytes, range.start + part.start);
                outcome.map_err(|cause| spill_file.failure("read", &cause))?;
                self.store.apply_cipher(*nonce, part.start, &mut bytes).map(|()| bytes.into())
            }
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        match &self.place {
            Place::Host(_) => self.store.counts.lock().host_bytes -= self.len(),
            Place::Disk { index, range, .. } => {
                self.store.files[*index].give_back(range.clone());
                self.store.counts.lock().disk_bytes -= self.len();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_holds_no_plain_bytes_and_any_part_reads_back() -> Result<()> {
        let folder = tempfile::tempdir().unwrap();
        let store = Arc::new(Store::new(&SpillSettings { host_limit: 0, directories: vec![folder.path().into()] }));
        let plain = b"secret".repeat(100);
        let blocks = [store.write(plain.clone())?, store.write(plain.clone())?];
        let mut stored = [0; 1200];
        store.files[0].file().read_exact_at(&mut stored, 0).unwrap();
        assert!(!stored.windows(6).any(|bytes| bytes == b"secret") && stored[..600] != stored[600..]);
        assert_eq!((&*blocks[0].read(0..600)?, &*blocks[1].read(71..333)?), (&plain[..], &plain[71..333]));
        Ok(())
    }
}
