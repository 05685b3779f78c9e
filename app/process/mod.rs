//! How an executable meets the system: its terminal, its signals, its children and its result.

pub mod child;
mod log_queue;
pub mod progress;
pub mod result_file;
mod signals;
pub mod stop;
pub mod terminal;
