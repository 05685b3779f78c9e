//! Sockets, files, threads and clocks. Nothing outside this folder names one.

pub(crate) mod async_quinn;
pub(crate) mod clock;
pub(crate) mod identity;
pub(crate) mod lock;
pub(crate) mod log_reader;
pub(crate) mod log_writer;
pub(crate) mod new_file;
pub(crate) mod port;
pub(crate) mod socket;
pub(crate) mod worker;
