//! The executables.
