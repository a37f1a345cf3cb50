//! The `viva` command.

fn main() -> std::process::ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    give_large_blocks_back();
    viva::cli::main()
}

/// Once glibc has freed one large block, it keeps all later ones in the heap of the thread that used them.
/// That made a large run's peak half as high again. A threshold that is set stays as it is.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "no safe call sets it")]
fn give_large_blocks_back() {
    use std::ffi::c_int;

    const M_MMAP_THRESHOLD: c_int = -3;
    // SAFETY: this is glibc's signature, and it refuses the values that it cannot use.
    unsafe extern "C" {
        safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
    }
    mallopt(M_MMAP_THRESHOLD, 512 * 1024);
}
