//! Auditing a simulated match that is still in memory.

use backswing_shared::Game;

use super::evidence::{Evidence, GuestEvidence};
use super::{Audit, balance};
use crate::{GuestRun, Run};

impl<G: Game> Run<G> {
    /// Audits this match, as [`audit`](crate::audit()) would its folder. A finding's `line` is the
    /// place in [`decisions`](Self::decisions), from 1.
    ///
    /// # Panics
    ///
    /// If the match was run without [records](crate::Sim::keep_records),
    /// so that there is nothing to audit.
    pub fn audit(&self) -> Audit {
        let line_numbers: Vec<usize> = (1..=self.decisions.len()).collect();
        balance(&Evidence {
            hits: &self.decisions,
            line_numbers: &line_numbers,
            cut_off: false,
            notices: &self.notices,
            counted: Some(self.decisions.len() as u64),
            guests: self.guests.iter().map(guest_evidence).collect(),
        })
    }
}

fn guest_evidence<G: Game>(guest: &GuestRun<G>) -> GuestEvidence<'_> {
    let summary = &guest.summary.guest;
    assert!(
        summary.figures.steps_made == 0 || !guest.steps.is_empty(),
        "a run with keep_records(false) can't be audited in memory; \
         give it a folder, and audit that"
    );
    GuestEvidence {
        name: &summary.name,
        attacks: &guest.attacks,
        threats: &guest.threats,
        rulings: guest.rulings.iter().map(|(_, ruling)| ruling).collect(),
        corrections: &guest.corrections,
        figures: Some(&summary.figures),
    }
}
