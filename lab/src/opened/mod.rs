//! A saved run of any game. Any of its files may be missing: a guest has only its own.

mod clip;
mod contents;
mod footage;
mod guest;
mod reel;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use backswing_arena::Level;
use backswing_shared::internal::logs::{Files, file_names};
use backswing_shared::{HitRecord, Id, LogError};
use backswing_sim::internal::audit_files;
use backswing_sim::{Finding, Reason};
use serde::Deserialize;
use serde::de::DeserializeOwned;

pub use self::clip::Clip;
pub use self::contents::Contents;
use self::guest::Guest;
use self::reel::Reel;

/// A saved run, real or simulated.
pub struct OpenedRun {
    files: Box<dyn Files>,
    /// Nothing, if the game is not the arena.
    level: Option<Level>,
    names: BTreeMap<Id, String>,
    /// A guest's own folder has neither of these.
    host: Option<Reel>,
    decisions: Vec<HitRecord>,
    /// The audit's sentence for each of them that didn't go as its guest saw.
    explanations: BTreeMap<usize, String>,
    guests: Vec<Guest>,
}

/// A line of `events.jsonl`, as far as it says who is who.
#[derive(Deserialize)]
struct Arrival {
    guest: Option<String>,
    player: Option<Id>,
}

impl OpenedRun {
    /// Reads a run's folder, or one guest's. Its frames stay in their files until a clip needs
    /// them.
    pub(crate) fn read(files: Box<dyn Files>, root: &Path) -> anyhow::Result<Self> {
        let arrivals: Vec<Arrival> = records_if_any(&*files, &root.join(file_names::EVENTS))?;
        let names = arrivals
            .into_iter()
            .filter_map(|line| line.player.zip(line.guest));
        let mut names: BTreeMap<_, _> = names.collect();

        let is_one_guests = files.has(&root.join(file_names::ATTACKS));
        let folders = match is_one_guests {
            true => vec![root.to_owned()],
            false => entries(&*files, &root.join("guests")),
        };
        ensure!(
            !folders.is_empty() || files.has(&root.join(file_names::HITS)),
            "{root:?} is not a run's folder, which holds hits.jsonl or guests, \
             and not a guest's own"
        );
        let mut guests = Vec::new();
        for folder in folders {
            guests.extend(Guest::read(&*files, &folder, &names)?);
        }
        ensure!(
            !guests.is_empty(),
            "{root:?} holds no guest's frames; save a run with --frames and --out DIR, \
             or in your own game with GuestOptions::record_frames and log_to"
        );
        // By length first, so that bot-2 comes before bot-10.
        guests.sort_by_key(|guest| (guest.name.len(), guest.name.clone()));
        names.extend(guests.iter().map(|guest| (guest.id, guest.name.clone())));

        let mut run = Self {
            level: guests
                .iter()
                .find_map(|guest| guest.reel.first.level.as_ref()?.read()),
            host: match is_one_guests {
                true => None,
                false => Reel::index(&*files, root.join(file_names::FRAMES))?,
            },
            decisions: Vec::new(),
            explanations: BTreeMap::new(),
            files,
            names,
            guests,
        };
        run.read_verdicts(root)?;
        Ok(run)
    }

    /// Reads the hit log, and what the audit says of it.
    fn read_verdicts(&mut self, root: &Path) -> Result<(), LogError> {
        let (files, path) = (&*self.files, root.join(file_names::HITS));
        let mut findings = None;
        if files.has(&path) {
            let findings = findings.insert(audit_files(files, root)?.findings);
            let by_line: BTreeMap<_, _> = findings.iter().map(|it| (it.line, it)).collect();
            let mut log = files.records(&path)?;
            while let Some(record) = log.next() {
                if let Some(finding) = by_line.get(&Some(log.line())) {
                    self.explanations
                        .insert(self.decisions.len(), in_words(finding));
                }
                self.decisions.push(record?);
            }
        }
        for guest in &mut self.guests {
            guest.find_unlogged(findings.as_deref());
        }
        Ok(())
    }
}

fn in_words(finding: &Finding) -> String {
    let warning = match finding.reason {
        Reason::Fault => " The audit calls this a fault.",
        _ => "",
    };
    format!("The {}.{warning}", finding.sentence)
}

fn entries(files: &dyn Files, folder: &Path) -> Vec<PathBuf> {
    let names = files.names_in(folder);
    names.iter().map(|name| folder.join(name)).collect()
}

fn records_if_any<T: DeserializeOwned>(files: &dyn Files, path: &Path) -> Result<Vec<T>, LogError> {
    if files.has(path) {
        files.all_records(path)
    } else {
        Ok(Vec::new())
    }
}
