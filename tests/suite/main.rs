//! The integration suite.
//!
//! Anything about timing is asserted in virtual time. The tests that start real executables
//! assert only what holds on the slowest machine.

mod executables;
mod process;
