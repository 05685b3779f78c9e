//! The executables.

pub mod netem_tool;
