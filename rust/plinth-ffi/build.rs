//! How the shared library is linked.

use std::env;

fn main() {
    // Its threads, and the release callbacks of what it exports to Arrow, outlive a dlclose or a collected class loader.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");

    // Only a release has a soname, since only its archive holds a file of that name for programs to find.
    println!("cargo::rerun-if-env-changed=PLINTH_SONAME");
    if let Ok(soname) = env::var("PLINTH_SONAME") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,{soname}");
    }
}
