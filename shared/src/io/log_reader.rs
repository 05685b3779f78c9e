//! Reading a run's files from a disk.

use std::fs::File;
use std::io;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::records::{Files, LogError, Records, Source, read_object};

/// Opens a log such as `hits.jsonl`, to read its records one by one.
pub fn read_lines<T: DeserializeOwned>(path: impl AsRef<Path>) -> Result<Lines<T>, LogError> {
    let path = path.as_ref();
    let file = File::open(path).map_err(LogError::reading(path))?;
    Ok(Lines(Records::new(path, file)))
}

/// Reads a file that holds one object, such as `summary.json`.
pub fn read_json<T: DeserializeOwned>(path: impl AsRef<Path>) -> Result<T, LogError> {
    let path = path.as_ref();
    read_object(path, File::open(path).map_err(LogError::reading(path))?)
}

/// The records of a log. A last line that a crash cut short is left out, and so are the zero bytes
/// that a power cut leaves in place of a file's end.
#[derive(Debug)]
pub struct Lines<T>(Records<T, File>);

impl<T> Lines<T> {
    /// The line that the last record was on, from 1.
    pub fn line(&self) -> usize {
        self.0.line()
    }

    /// Whether the file ended in the middle of a record.
    pub fn was_cut_off(&self) -> bool {
        self.0.was_cut_off()
    }
}

impl<T: DeserializeOwned> Iterator for Lines<T> {
    type Item = Result<T, LogError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next()
    }
}

/// This machine's own files.
#[derive(Debug)]
pub struct Disk;

impl Files for Disk {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Source>> {
        Ok(Box::new(File::open(path)?))
    }

    fn has(&self, path: &Path) -> bool {
        path.exists()
    }

    fn names_in(&self, folder: &Path) -> Vec<String> {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        entries
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .collect()
    }
}
