//! Sockets, files, threads and clocks. Nothing outside this folder names one.

pub(crate) mod async_quinn;
pub(crate) mod clock;
pub(crate) mod identity;
pub(crate) mod lock;
pub(crate) mod log_error;
pub(crate) mod log_reader;
pub(crate) mod log_writer;
pub(crate) mod port;
pub(crate) mod socket;
pub(crate) mod worker;

/// Some editors put a byte-order mark in front of what they save.
fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}
