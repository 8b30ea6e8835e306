fn main() -> std::process::ExitCode {
    paveo::cli::main()
}

/// Loading glibc's libm would add a tenth to the time of `paveo check`, which has no use for it.
/// With these defined, the linker leaves it out.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code)]
mod math {
    macro_rules! define {
        ($($name:ident($($argument:ident),+): $float:ty;)+) => {$(
            // SAFETY: each has the signature and the meaning of the C function that it replaces.
            #[unsafe(no_mangle)]
            extern "C" fn $name($($argument: $float),+) -> $float {
                libm::$name($($argument),+)
            }
            const _: () = {
                #[used]
                static KEPT: extern "C" fn($($argument: $float),+) -> $float = $name;
            };
        )+};
    }

    define! {
        expf(x): f32;
        log10(x): f64;
        log1pf(x): f32;
        log2(x): f64;
        log2f(x): f32;
        logf(x): f32;
        pow(x, y): f64;
        powf(x, y): f32;
    }
}
