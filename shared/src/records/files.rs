//! Where a run's files are: on a disk, or in a folder that was dropped on a web page.

use std::io::{self, Read, Seek};
use std::path::Path;

use serde::de::DeserializeOwned;

use super::LogError;
use super::reader::{Records, read_object};

/// The bytes of one file.
pub trait Source: Read + Seek {}

impl<T: Read + Seek> Source for T {}

/// A tree of files that can be read.
pub trait Files: Send + Sync {
    /// Starts to read a file.
    fn open(&self, path: &Path) -> io::Result<Box<dyn Source>>;

    /// Whether there is such a file.
    fn has(&self, path: &Path) -> bool;

    /// The names of what a folder holds. None, if there is no such folder.
    fn names_in(&self, folder: &Path) -> Vec<String>;
}

impl dyn Files + '_ {
    /// Opens a log such as `hits.jsonl`.
    pub fn records<T>(&self, path: &Path) -> Result<Records<T, Box<dyn Source>>, LogError> {
        let source = self.open(path).map_err(LogError::reading(path))?;
        Ok(Records::new(path, source))
    }

    /// Reads the whole of one.
    pub fn all_records<T: DeserializeOwned>(&self, path: &Path) -> Result<Vec<T>, LogError> {
        self.records(path)?.collect()
    }

    /// Reads a file that holds one object, such as `summary.json`.
    pub fn object<T: DeserializeOwned>(&self, path: &Path) -> Result<T, LogError> {
        read_object(path, self.open(path).map_err(LogError::reading(path))?)
    }
}
