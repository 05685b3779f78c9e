//! One guest's folder in a saved run.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Context;
use backswing_shared::internal::logs::{Files, file_names};
use backswing_shared::{HitRecord, Id, SeenRecord, Verdict};
use backswing_sim::Finding;
use serde::Deserialize;

use super::reel::Reel;
use super::{in_words, records_if_any};
use crate::take::sighting;

pub struct Guest {
    pub name: String,
    pub id: Id,
    /// A simulated guest's clock is the host's.
    pub is_simulated: bool,
    pub reel: Reel,
    pub attacks: Vec<SeenRecord>,
    /// In the order of their targets.
    pub threats: Vec<SeenRecord>,
    pub unlogged: Vec<Unlogged>,
    folder_name: String,
}

/// Something that the guest saw, and that has no line in the host's log. A game need not report
/// misses, so this is what a disputed hit may look like.
pub struct Unlogged {
    pub seen: SeenRecord,
    pub threat: bool,
    /// The audit's. It has none if the host's log is not at hand.
    pub sentence: Option<String>,
}

#[derive(Deserialize)]
struct Summary {
    name: String,
    /// Only a simulation can measure this.
    view_age_ms: Option<f64>,
}

impl Guest {
    /// Nothing, if it saved no frames.
    pub fn read(
        files: &dyn Files,
        folder: &Path,
        names: &BTreeMap<Id, String>,
    ) -> anyhow::Result<Option<Self>> {
        let Some(reel) = Reel::index(files, folder.join(file_names::FRAMES))? else {
            return Ok(None);
        };
        let id = reel.first.me_id;
        let id =
            id.with_context(|| format!("the frames in {folder:?} don't say whose they are"))?;
        // A guest that was killed leaves no summary, or only the start of one.
        let summary = files
            .object::<Summary>(&folder.join(file_names::SUMMARY))
            .ok();
        let folder_name = folder.file_name().unwrap_or_default().to_string_lossy();
        let name = summary
            .as_ref()
            .map(|summary| &summary.name)
            .or(names.get(&id));
        let mut threats: Vec<SeenRecord> =
            records_if_any(files, &folder.join(file_names::THREATS))?;
        threats.sort_by_key(|seen| seen.target);
        Ok(Some(Self {
            name: name.cloned().unwrap_or_else(|| folder_name.to_string()),
            id,
            is_simulated: summary.is_some_and(|summary| summary.view_age_ms.is_some()),
            reel,
            attacks: records_if_any(files, &folder.join(file_names::ATTACKS))?,
            threats,
            unlogged: Vec::new(),
            folder_name: folder_name.into_owned(),
        }))
    }

    /// Its own record of what the host decided.
    pub fn sighting(&self, record: &HitRecord) -> Option<&SeenRecord> {
        sighting(record, &self.attacks, &self.threats)
    }

    /// Finds its attacks and wounds that the audit has a finding on and no line for. With no audit,
    /// it takes them all.
    pub fn find_unlogged(&mut self, findings: Option<&[Finding]>) {
        let mut by_step: BTreeMap<_, Vec<&Finding>> = BTreeMap::new();
        for finding in findings.unwrap_or_default() {
            if finding.line.is_none() && finding.guest == self.folder_name {
                by_step.entry(finding.step).or_default().push(finding);
            }
        }
        let attacks = self.attacks.iter().map(|seen| (seen, false));
        let wounds = self.threats.iter().filter(|seen| seen.saw == Verdict::Hit);
        for (seen, threat) in attacks.chain(wounds.map(|seen| (seen, true))) {
            let opening = format!("{}: saw", seen.kind);
            let finding = by_step.get_mut(&seen.step).and_then(|findings| {
                let place = findings
                    .iter()
                    .position(|it| it.sentence.starts_with(&opening))?;
                Some(findings.remove(place))
            });
            if finding.is_some() || findings.is_none() {
                self.unlogged.push(Unlogged {
                    seen: seen.clone(),
                    threat,
                    sentence: finding.map(in_words),
                });
            }
        }
    }
}
