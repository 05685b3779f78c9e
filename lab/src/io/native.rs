//! The lab in a process: a run on a disk, and a second thread.

use std::path::{Path, PathBuf};
use std::{panic, thread};

use anyhow::{Context, ensure};
use backswing_shared::internal::logs::Disk;

use crate::OpenedRun;

/// A run's files lie no deeper than `guests/NAME/FILE`.
const DEPTH: u32 = 3;

/// There is nothing that can be opened at a path.
#[derive(Debug, thiserror::Error)]
#[error("can't open {path:?}: {cause}")]
pub struct MissingRun {
    path: PathBuf,
    cause: std::io::Error,
}

/// Reads a run's folder. It may come from a stranger, so one with a link to anywhere else is
/// refused.
pub fn open_run(path: &Path) -> anyhow::Result<OpenedRun> {
    let root = path.canonicalize().map_err(|cause| MissingRun {
        path: path.to_owned(),
        cause,
    })?;
    refuse_links_out(&root, &root, DEPTH)?;
    OpenedRun::read(Box::new(Disk), &root)
}

fn refuse_links_out(root: &Path, folder: &Path, depth: u32) -> anyhow::Result<()> {
    let cannot_list = || format!("can't list {folder:?}");
    for entry in folder.read_dir().with_context(cannot_list)? {
        let path = entry.with_context(cannot_list)?.path();
        let is_inside = path.canonicalize().is_ok_and(|real| real.starts_with(root));
        ensure!(is_inside, "{path:?} is a link to somewhere outside the run");
        let can_hold_logs = folder != root || path.ends_with("guests");
        if depth > 1 && can_hold_logs && path.is_dir() {
            refuse_links_out(root, &path, depth - 1)?;
        }
    }
    Ok(())
}

/// Does two jobs at once.
pub(crate) fn both<T: Send>(
    first: impl FnOnce() -> T,
    second: impl FnOnce() -> T + Send,
) -> [T; 2] {
    thread::scope(|threads| {
        let second = threads.spawn(second);
        let first = first();
        let second = second.join();
        [
            first,
            second.unwrap_or_else(|cause| panic::resume_unwind(cause)),
        ]
    })
}
