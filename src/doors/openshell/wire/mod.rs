//! The messages of the `.proto` files beside this one. The code is checked in, so that a build
//! needs no compiler for them: `PAVEO_REGENERATE=1 cargo test generated` rewrites it.

// The names are OpenShell's.
#![allow(clippy::enum_variant_names)]

pub use self::extension::v1::*;
pub use self::middleware::v1::*;

mod extension {
    pub mod v1 {
        include!("generated/openshell.extension.v1.rs");
    }
}

mod middleware {
    pub mod v1 {
        include!("generated/openshell.middleware.v1.rs");
    }
}
