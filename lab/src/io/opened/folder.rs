//! Finding a run's files. Any of them may be missing: a guest has only its own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use backswing_shared::internal::logs::file_names;
use backswing_shared::{HitRecord, read_lines};
use backswing_sim::{Reason, audit};
use serde::de::DeserializeOwned;

use super::reel::Reel;

/// There is nothing that can be opened at a path.
#[derive(Debug, thiserror::Error)]
#[error("can't open {path:?}: {cause}")]
pub struct MissingRun {
    path: PathBuf,
    cause: std::io::Error,
}

pub struct Folder {
    root: PathBuf,
}

impl Folder {
    /// A run may come from a stranger, so one that holds a link to anywhere else is refused.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let root = path.canonicalize().map_err(|cause| MissingRun {
            path: path.to_owned(),
            cause,
        })?;
        let folder = Self { root };
        for place in [folder.root.clone()].into_iter().chain(folder.guests()?) {
            for file in entries(&place)? {
                let is_inside = file
                    .canonicalize()
                    .is_ok_and(|real| real.starts_with(&folder.root));
                ensure!(is_inside, "{file:?} is a link to somewhere outside the run");
            }
        }
        Ok(folder)
    }

    pub fn guests(&self) -> anyhow::Result<Vec<PathBuf>> {
        let all = self.file("guests").map(|path| entries(&path)).transpose()?;
        Ok(all
            .into_iter()
            .flatten()
            .filter(|path| path.is_dir())
            .collect())
    }

    pub fn file(&self, name: impl AsRef<Path>) -> Option<PathBuf> {
        Some(self.root.join(name)).filter(|path| path.exists())
    }

    pub fn records<T: DeserializeOwned>(&self, name: impl AsRef<Path>) -> anyhow::Result<Vec<T>> {
        let Some(path) = self.file(name) else {
            return Ok(Vec::new());
        };
        Ok(read_lines(path)?.collect::<Result<_, _>>()?)
    }

    pub fn reel(&self, name: impl AsRef<Path>) -> anyhow::Result<Option<Reel>> {
        Ok(self.file(name).map(Reel::index).transpose()?.flatten())
    }

    /// The hit log, and what the audit says about some of its records, by their place in it.
    pub fn audited_hits(&self) -> anyhow::Result<(Vec<HitRecord>, BTreeMap<usize, String>)> {
        let (mut records, mut explanations) = (Vec::new(), BTreeMap::new());
        let Some(path) = self.file(file_names::HITS) else {
            return Ok((records, explanations));
        };
        let findings = audit(&self.root)?.findings.into_iter();
        let mut by_line: BTreeMap<_, _> = findings.map(|finding| (finding.line, finding)).collect();
        let mut log = read_lines(path)?;
        while let Some(record) = log.next() {
            if let Some(finding) = by_line.remove(&Some(log.line())) {
                let warning = if finding.reason == Reason::Fault {
                    " The audit calls this a fault."
                } else {
                    ""
                };
                explanations.insert(records.len(), format!("The {}.{warning}", finding.sentence));
            }
            records.push(record?);
        }
        Ok((records, explanations))
    }
}

fn entries(folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let listed = folder
        .read_dir()
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    listed.with_context(|| format!("can't list {folder:?}"))
}
