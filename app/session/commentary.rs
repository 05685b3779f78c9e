//! What the host's terminal is told as the match goes on.

use std::collections::BTreeMap;

use backswing_host::{Happening, HostEvent, HostOptions};
use backswing_shared::{HitRecord, Id};

use super::report;

pub(crate) struct Commentary {
    has_fixed_cap: bool,
    pub decisions: u64,
    /// For each player, its attacks and how many were clamped, until that has been mentioned.
    clamping: BTreeMap<Id, Option<(u64, u64)>>,
}

impl Commentary {
    pub fn new(options: &HostOptions) -> Self {
        Self {
            has_fixed_cap: options.fixed_cap().is_some(),
            decisions: 0,
            clamping: BTreeMap::new(),
        }
    }

    pub fn follow(&mut self, event: &HostEvent) {
        match event {
            HostEvent::Decided(record) => self.count(record),
            HostEvent::Noticed(notice) => match notice.what {
                Happening::Refused { .. } | Happening::StampRefused { .. } => {
                    tracing::warn!("{notice}")
                }
                Happening::StepsDropped { .. } | Happening::ViewJumped { .. } => {
                    tracing::debug!("{notice}")
                }
                _ => tracing::info!("{notice}"),
            },
            _ => {}
        }
    }

    fn count(&mut self, record: &HitRecord) {
        self.decisions += 1;
        if record.threat || !self.has_fixed_cap {
            return;
        }
        let counts = self.clamping.entry(record.player).or_insert(Some((0, 0)));
        if let Some((attacks, clamped)) = counts {
            *attacks += 1;
            *clamped += u64::from(record.clamped);
            if report::are_many_clamped(*attacks, *clamped) {
                let advice = report::CLAMP_ADVICE;
                tracing::info!(
                    "{clamped} of {attacks} attacks by {} were clamped at {}. {advice}",
                    record.guest,
                    record.cap
                );
                *counts = None;
            }
        }
    }
}
