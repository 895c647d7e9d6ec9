//! Keeping cores free for the threads that drive a GPU.
//!
//! There is a transfer thread for each core, and a thread that queues kernels spins while it waits for them. With more
//! threads than cores, some lose theirs for a whole time slice, often inside the driver's lock, and all others wait.

use parking_lot::{Condvar, Mutex};

struct Turns {
    /// The threads that are queuing kernels, each of which takes a core from the transfer threads.
    launchers: u64,
    /// Turns are given in the order in which they were asked for.
    asked: u64,
    finished: u64,
}

static TURNS: Mutex<Turns> = Mutex::new(Turns { launchers: 0, asked: 0, finished: 0 });
static FREED: Condvar = Condvar::new();

/// Gives its core back when it is dropped.
pub(crate) struct Core(fn(&mut Turns));

impl Core {
    /// Takes a core from the transfer threads, without waiting.
    pub fn for_driving() -> Self {
        TURNS.lock().launchers += 1;
        Self(|turns| turns.launchers -= 1)
    }

    /// Waits for a transfer thread's turn to copy. At least half of those threads always have one.
    pub fn for_copying() -> Self {
        let threads = rayon::current_num_threads() as u64;
        let mut turns = TURNS.lock();
        let place = turns.asked;
        turns.asked += 1;
        FREED.wait_while(&mut turns, |turns| place >= turns.finished + threads - turns.launchers.min(threads / 2));
        Self(|turns| turns.finished += 1)
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        self.0(&mut TURNS.lock());
        FREED.notify_all();
    }
}
