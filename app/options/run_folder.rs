//! A folder for a run that wasn't given one.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Context;

/// Makes a new folder, named by the time. Runs that start in the same second are numbered.
pub(crate) fn create(parent: &Path) -> anyhow::Result<PathBuf> {
    let failed = || format!("can't make a folder under {parent:?}; name another with --out");
    fs::create_dir_all(parent).with_context(failed)?;
    let time = jiff::ZonedDateTime::now()
        .strftime("%Y-%m-%d_%H-%M-%S")
        .to_string();
    let (mut folder, mut copies) = (parent.join(&time), 1);
    while let Err(error) = fs::create_dir(&folder) {
        anyhow::ensure!(
            error.kind() == ErrorKind::AlreadyExists,
            "{}: {error}",
            failed()
        );
        copies += 1;
        folder.set_file_name(format!("{time}_{copies}"));
    }
    Ok(folder)
}
