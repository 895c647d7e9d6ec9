//! `plinth devices`.

use std::io::Write;

use plinth::{DeviceChoice, DeviceInfo, Error, ErrorKind};

use crate::failure::Result;
use crate::print::table;

/// Lists the chosen device, or all of them for `auto`.
pub fn run(choice: DeviceChoice, out: &mut impl Write) -> Result<()> {
    let mut devices = plinth::devices();
    devices.retain(|device| choice == DeviceChoice::Auto || device.choice == choice);
    if devices.is_empty() {
        return Err(Error::new(ErrorKind::NoDevice, format_args!("there is no {choice}")).into());
    }
    Ok(table::print(out, ["device", "name", "memory", "status"], devices.into_iter().map(row))?)
}

fn row(device: DeviceInfo) -> [String; 4] {
    let memory = device.memory_bytes.map(|bytes| format!("{:.1} GiB", bytes as f64 / f64::from(1 << 30)));
    let status = device.problem.map_or_else(|| "usable".into(), |problem| format!("unusable: {problem}"));
    [device.choice.to_string(), device.name, memory.unwrap_or_default(), status]
}
