//! What can go wrong with a run's files.

use std::io;
use std::path::{Path, PathBuf};

use super::LOG_VERSION;

/// Why one of a run's files couldn't be written or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum LogError {
    #[error("{path:?} is from an earlier run, and is never overwritten; choose another folder")]
    #[non_exhaustive]
    Exists { path: PathBuf },
    #[error("can't write {path:?}: {cause}")]
    #[non_exhaustive]
    Write { path: PathBuf, cause: io::Error },
    #[error("the disk was too slow for {path:?}, which lacks {lines} lines")]
    #[non_exhaustive]
    TooSlow { path: PathBuf, lines: u64 },
    #[error("can't read {path:?}: {cause}")]
    #[non_exhaustive]
    Read { path: PathBuf, cause: io::Error },
    #[error("{path:?}, line {line}: {cause}")]
    #[non_exhaustive]
    Damaged {
        path: PathBuf,
        line: usize,
        cause: String,
    },
    #[error(
        "{path:?} has format version {version}; this Backswing reads up to {LOG_VERSION}, \
         so upgrade it"
    )]
    #[non_exhaustive]
    Newer { path: PathBuf, version: u32 },
}

impl LogError {
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Write {
            path: path.to_owned(),
            cause,
        }
    }

    pub(crate) fn reading(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Read {
            path: path.to_owned(),
            cause,
        }
    }
}
