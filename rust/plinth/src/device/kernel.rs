//! The kernels that the library embeds.

use std::marker::PhantomData;

use super::driver::{Context, Function};
use crate::Result;

/// A kernel whose one parameter is an `Args`. Make it with [`kernels!`].
pub(crate) struct Kernel<Args> {
    image: &'static [u8],
    name: &'static str,
    pub(super) threads: u32,
    args: PhantomData<fn(Args)>,
}

impl<Args> Kernel<Args> {
    pub const fn new(image: &'static [u8], name: &'static str, threads: u32) -> Self {
        Self { image, name, threads, args: PhantomData }
    }

    pub(super) fn load(&self, context: &Context) -> Result<Function> {
        context.function(self.image, self.name, self.threads)
    }
}

/// Embeds the compressed fatbins of some files under `kernels/`, and declares their kernels:
///
/// ```text
/// kernels! {
///     SNAPPY = "codec/snappy/decompress" {
///         DECOMPRESS: CodecArgs = "snappy_decompress", LZ_THREADS;
///     }
/// }
/// ```
macro_rules! kernels {
    ($($image:ident = $module:literal { $($kernel:ident: $args:ty = $name:literal, $threads:expr;)+ })+) => {$(
        #[cfg(has_kernels)]
        static $image: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/", $module, ".fatbin.zst"));
        #[cfg(not(has_kernels))]
        static $image: &[u8] = &[];

        $(static $kernel: $crate::device::Kernel<$args> =
            $crate::device::Kernel::new($image, $name, $threads);)+
    )+};
}
pub(crate) use kernels;
