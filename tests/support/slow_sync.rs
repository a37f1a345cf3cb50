//! Preloaded into viva, this takes the place of `fdatasync`, and says on stdout how much of the file it covered.

#![allow(unsafe_code)]

use std::io::Write;

/// It is slow, so that an acknowledgement which does not wait for it comes first, unless `QUICK_SYNC` is set.
#[unsafe(no_mangle)]
pub extern "C" fn fdatasync(descriptor: i32) -> i32 {
    let length = std::fs::metadata(format!("/proc/self/fd/{descriptor}")).map_or(0, |file| file.len());
    if std::env::var_os("QUICK_SYNC").is_none() {
        std::thread::sleep(std::time::Duration::from_millis(30));
    }
    -i32::from(std::io::stdout().write_all(format!("synced {length}\n").as_bytes()).is_err())
}
