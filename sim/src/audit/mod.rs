//! The audit: an account of a match that must balance.
//!
//! A decision is written down three times: as its guest saw it, as the host logged it, and as the
//! guest was told it. The audit pairs the three. Whatever differs, or has no partner, needs a
//! reason that the other records bear out. Anything else is a fault.
//!
//! A guest saw a hit on step 90, and the log has a miss. If that line is clamped, and the guest
//! was told the same, the cap explains it. If the guest was told `hit`, the log has been changed.
//!
//! Only `folder` reads files. The rest takes records, and gives findings.

mod answers;
mod consistency;
mod doubts;
mod evidence;
mod explain;
mod folder;
mod hit_log;
mod pairing;
mod partings;
mod report;
mod rulings;
mod run;
mod sightings;
mod stay;

#[cfg(not(target_family = "wasm"))]
pub use self::folder::audit;
pub use self::folder::audit_files;
pub use self::report::{Audit, Finding, Reason};
pub use self::sightings::sighting_of_threat;

use self::doubts::Doubts;
use self::evidence::{Evidence, GuestEvidence};
use self::explain::Explainer;
use self::hit_log::HitLog;
use self::report::Findings;
use self::rulings::Told;
use self::sightings::Sightings;
use self::stay::Stay;

fn balance(evidence: &Evidence) -> Audit {
    let mut findings = Findings::new(evidence);
    let log = HitLog::new(evidence);
    log.check(&mut findings);
    for guest in &evidence.guests {
        balance_guest(&log, guest, &mut findings);
    }
    findings.into_audit()
}

fn balance_guest(log: &HitLog, guest: &GuestEvidence, findings: &mut Findings) {
    let stay = Stay::new(log, guest);
    let doubts = Doubts::new(log, guest, &stay);
    let told = Told::pair(log, guest, &stay);
    told.check(&doubts, findings);
    let answers = answers::check(log, guest, &doubts, findings);
    let sightings = Sightings::pair(log, guest, &stay, &doubts, &told, &answers);
    Explainer::new(log, guest, &stay, &doubts, &told, &sightings).explain_all(findings);
}
