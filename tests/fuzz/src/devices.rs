//! The two back ends that every input goes to.

use plinth::{Device, DeviceChoice, Stream};

/// An input that asks for more is *out of memory* at once, and does not hold the fuzzer up.
const MEMORY_LIMIT: u64 = 16 << 20;

pub struct Devices {
    pub cpu: Stream,
    /// The simulator. Each buffer has an allocation of its own, so that an overrun of one byte is caught.
    pub gpu: Stream,
}

impl Devices {
    pub fn open() -> Self {
        let settings = Device::builder().memory_limit(MEMORY_LIMIT).checking(true);
        let open = |choice| settings.clone().choice(choice).open().unwrap().new_stream().unwrap();
        Self { cpu: open(DeviceChoice::Cpu), gpu: open(DeviceChoice::Cuda(0)) }
    }

    pub fn both(&self) -> [&Stream; 2] {
        [&self.cpu, &self.gpu]
    }
}
