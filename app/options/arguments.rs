//! Writing flags out again, for a child process.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::Path;

pub(crate) type Arguments = Vec<OsString>;

/// `--name=value`, if there is a value.
pub(crate) fn flag(name: &str, value: Option<impl Display>) -> Arguments {
    match value {
        Some(value) => vec![format!("--{name}={value}").into()],
        None => Vec::new(),
    }
}

/// `--name`, if it is on.
pub(crate) fn switch(name: &str, is_on: bool) -> Arguments {
    if is_on {
        vec![format!("--{name}").into()]
    } else {
        Vec::new()
    }
}

/// `--name=path`, for a path, which need not be text.
pub(crate) fn path_flag(name: &str, path: Option<&Path>) -> Arguments {
    let Some(path) = path else {
        return Vec::new();
    };
    let mut argument = OsString::from(format!("--{name}="));
    argument.push(path);
    vec![argument]
}
