//! Making files that replace nothing, and that are whole or not there at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

use crate::LogError;
use crate::records::Versioned;

/// Makes a file and its folder. It never replaces a file.
pub fn create_new(path: &Path) -> Result<File, LogError> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).map_err(LogError::writing(folder))?;
    }
    File::create_new(path).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => LogError::Exists {
            path: path.to_owned(),
        },
        _ => LogError::writing(path)(error),
    })
}

/// Writes one object to a new file.
pub fn write_json(path: &Path, record: &impl Serialize) -> Result<(), LogError> {
    let json = serde_json::to_string_pretty(&Versioned::new(record)).map_err(io::Error::from);
    let file = create_new(path)?;
    fill_or_remove(path, file, |file| writeln!(file, "{}", json?)).map_err(LogError::writing(path))
}

/// Fills a file that was just made. Half of one would be in the way of the next try.
pub(crate) fn fill_or_remove(
    path: &Path,
    mut file: File,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let filled = fill(&mut file);
    drop(file);
    if filled.is_err() {
        fs::remove_file(path).ok();
    }
    filled
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_earlier_file_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("deep/summary.json");
        write_json(&path, &json!({ "run": 1 })).unwrap();
        assert!(matches!(
            write_json(&path, &json!({ "run": 2 })),
            Err(LogError::Exists { .. })
        ));
        assert_eq!(
            fs::read_to_string(path).unwrap(),
            "{\n  \"v\": 1,\n  \"run\": 1\n}\n"
        );
    }
}
