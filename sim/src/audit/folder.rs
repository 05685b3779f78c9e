//! Reading a run's folder for the audit.

use std::path::Path;

use backswing_guest::Summary;
use backswing_host::{Happening, Notice};
use backswing_shared::internal::logs::{Files, file_names};
use backswing_shared::{CorrectionRecord, LogError, Ruling, SeenRecord};

use super::evidence::{Evidence, GuestEvidence};
use super::{Audit, balance};

/// Audits the files of a run, real or simulated, as `backswing audit` does.
///
/// An error means that a file couldn't be read. A run that was read and doesn't balance gives an
/// [`Audit`] that has not [`passed`](Audit::passed).
///
/// ```no_run
/// let audit = backswing_sim::audit("runs/mine")?;
/// assert!(audit.passed, "{audit}");
/// # Ok::<(), backswing_shared::LogError>(())
/// ```
#[cfg(not(target_family = "wasm"))]
pub fn audit(folder: impl AsRef<Path>) -> Result<Audit, LogError> {
    audit_files(&backswing_shared::internal::logs::Disk, folder.as_ref())
}

/// The same, for a folder that need not be on a disk.
pub fn audit_files(files: &dyn Files, folder: &Path) -> Result<Audit, LogError> {
    let mut log = files.records(&folder.join(file_names::HITS))?;
    let (mut hits, mut line_numbers) = (Vec::new(), Vec::new());
    while let Some(record) = log.next() {
        hits.push(record?);
        line_numbers.push(log.line());
    }
    let mut notices: Vec<Notice> = Vec::new();
    if files.has(&folder.join(file_names::EVENTS)) {
        notices = files.all_records(&folder.join(file_names::EVENTS))?;
    }
    let guests = read_guests(files, &folder.join("guests"))?;
    Ok(balance(&Evidence {
        hits: &hits,
        line_numbers: &line_numbers,
        cut_off: log.was_cut_off(),
        notices: &notices,
        counted: notices.iter().find_map(|notice| match notice.what {
            Happening::Finished { decisions, .. } => Some(decisions),
            _ => None,
        }),
        guests: guests.iter().map(GuestFiles::guest_evidence).collect(),
    }))
}

struct GuestFiles {
    name: String,
    attacks: Vec<SeenRecord>,
    threats: Vec<SeenRecord>,
    rulings: Vec<Ruling>,
    corrections: Vec<CorrectionRecord>,
    summary: Option<Summary>,
}

impl GuestFiles {
    fn read(files: &dyn Files, folder: &Path, name: String) -> Result<Self, LogError> {
        // A guest that was killed leaves no summary, or only the start of one.
        let summary = match files.object(&folder.join(file_names::SUMMARY)) {
            Err(newer @ LogError::Newer { .. }) => return Err(newer),
            read => read.ok(),
        };
        Ok(Self {
            name,
            attacks: files.all_records(&folder.join(file_names::ATTACKS))?,
            threats: files.all_records(&folder.join(file_names::THREATS))?,
            rulings: files.all_records(&folder.join(file_names::RULINGS))?,
            corrections: files.all_records(&folder.join(file_names::CORRECTIONS))?,
            summary,
        })
    }

    fn guest_evidence(&self) -> GuestEvidence<'_> {
        GuestEvidence {
            name: &self.name,
            attacks: &self.attacks,
            threats: &self.threats,
            rulings: self.rulings.iter().collect(),
            corrections: &self.corrections,
            figures: self.summary.as_ref().map(|summary| &summary.figures),
        }
    }
}

fn read_guests(files: &dyn Files, folder: &Path) -> Result<Vec<GuestFiles>, LogError> {
    let mut guests = Vec::new();
    for name in files.names_in(folder) {
        let own = folder.join(&name);
        if files.has(&own.join(file_names::ATTACKS)) {
            guests.push(GuestFiles::read(files, &own, name)?);
        }
    }
    guests.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(guests)
}
