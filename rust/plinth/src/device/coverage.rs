//! Which cards and drivers can run the kernels that `build.rs` made.

use super::driver::CudaVersion;
use crate::Result;
use crate::error::error;

/// What a build's fatbins hold.
pub(super) struct Coverage {
    /// In nvcc's names: `sm_N` is machine code, and `compute_N` is PTX.
    architectures: &'static str,
    nvcc: CudaVersion,
}

impl Coverage {
    pub const BUILT: Self = Self {
        architectures: env!("PLINTH_BUILT_FOR"),
        nvcc: match u32::from_str_radix(env!("PLINTH_BUILT_BY"), 10) {
            Ok(number) => CudaVersion(number),
            Err(_) => panic!("build.rs gives a number"),
        },
    };

    /// Says what is needed, if the card called `name` cannot load the kernels.
    pub fn check(&self, name: &str, architecture: u32, driver: CudaVersion) -> Result<()> {
        if self.architectures.is_empty() {
            return Err(error!(NoDevice, "this build of Plinth has no kernels, since nvcc 12 or later was not found"));
        }
        let Some(needed) = self.oldest_driver(architecture) else {
            return Err(error!(NoDevice, "{name} is sm_{architecture}, and {}", self.shortfall(architecture)));
        };
        if driver < needed {
            return Err(error!(NoDevice, "the driver supports {driver}, and this build needs {needed} for {name}"));
        }
        Ok(())
    }

    /// Machine code runs on later minor versions of its card, under any driver of nvcc's major version. PTX runs on
    /// every later card, but only a driver as new as nvcc can compile it.
    fn oldest_driver(&self, architecture: u32) -> Option<CudaVersion> {
        if self.numbers("sm_").any(|built| built / 10 == architecture / 10 && built <= architecture) {
            Some(self.nvcc.first_of_major())
        } else {
            self.numbers("compute_").any(|built| built <= architecture).then_some(self.nvcc)
        }
    }

    fn shortfall(&self, architecture: u32) -> String {
        let built = self.architectures;
        match self.numbers("sm_").chain(self.numbers("compute_")).min() {
            Some(oldest) if architecture < oldest => {
                format!("this build needs sm_{oldest} or later (it has kernels for {built})")
            }
            _ => format!("this build has kernels only for {built}"),
        }
    }

    fn numbers(&self, prefix: &'static str) -> impl Iterator<Item = u32> {
        self.architectures.split(", ").filter_map(move |name| name.strip_prefix(prefix)?.parse().ok())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RELEASE: &str = "sm_70, sm_75, sm_80, sm_90, sm_100, sm_120, compute_90";

    fn problem(architectures: &'static str, nvcc: u32, card: u32, driver: u32) -> String {
        let coverage = Coverage { architectures, nvcc: CudaVersion(nvcc) };
        coverage.check("G", card, CudaVersion(driver)).err().map(|error| error.message().into()).unwrap_or_default()
    }

    #[test]
    fn machine_code_serves_later_minor_versions_on_the_first_driver_of_a_major_one() {
        for card in [70, 75, 80, 86, 89, 90, 100, 103, 120, 121] {
            assert_eq!(problem(RELEASE, 12_090, card, 12_000), "", "sm_{card}");
        }
        assert_eq!(problem("sm_80", 12_090, 90, 13_000), "G is sm_90, and this build has kernels only for sm_80");
        assert_eq!(
            problem("sm_86", 12_090, 80, 13_000),
            "G is sm_80, and this build needs sm_86 or later (it has kernels for sm_86)"
        );
        assert_eq!(
            problem("sm_90", 13_010, 90, 12_090),
            "the driver supports CUDA 12.9, and this build needs CUDA 13.0 for G"
        );
    }

    #[test]
    fn ptx_serves_later_cards_on_a_driver_as_new_as_nvcc() {
        assert_eq!(problem(RELEASE, 12_090, 130, 12_090), "");
        assert_eq!(
            problem("compute_70", 12_090, 90, 12_080),
            "the driver supports CUDA 12.8, and this build needs CUDA 12.9 for G"
        );
    }

    #[test]
    fn a_build_without_nvcc_says_so() {
        assert!(problem("", 0, 90, 13_000).contains("nvcc 12 or later was not found"));
    }
}
