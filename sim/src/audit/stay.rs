//! One guest's stay with this host: as which player, on which connections, and how it ended.

use std::collections::BTreeSet;
use std::ops::Range;

use backswing_host::Happening;
use backswing_shared::{CorrectionRecord, Denial, HostTime, Id, Pos, Step};

use super::evidence::GuestEvidence;
use super::hit_log::HitLog;

const FOR_GOOD: Step = Step(u32::MAX);

pub(super) struct Stay {
    pub players: BTreeSet<Id>,
    /// Each moment at which the host saw a connection of this guest begin or end.
    pub changes: Vec<Change>,
    /// The first step of each connection but the first, as the guest logged them.
    pub reconnections: Vec<Step>,
    /// The steps that it made here. A guest keeps its files when it finds a restarted host.
    pub steps: Range<Step>,
    /// Whether it chose to go, and wrote its summary. The host had then logged all that it told it.
    pub has_left: bool,
    /// Whether it also stayed to hear how its last step went.
    pub heard_farewell: bool,
    /// Whether the host has said that it refused a stamp.
    pub was_refused: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Change {
    pub at: HostTime,
    pub is_connected: bool,
}

impl Stay {
    pub fn new(log: &HitLog, guest: &GuestEvidence) -> Self {
        let reconnections = guest.corrections.iter().filter(|it| is_reconnection(it));
        let mut stay = Self {
            players: BTreeSet::new(),
            changes: Vec::new(),
            reconnections: reconnections.map(|it| it.until_step).collect(),
            steps: Step(0)..FOR_GOOD,
            has_left: false,
            heard_farewell: false,
            was_refused: false,
        };
        stay.reconnections.sort();
        for notice in log.notices_of(guest.name) {
            let is_connected = match notice.what {
                Happening::Joined { player, .. } | Happening::Rejoined { player, .. } => {
                    stay.players.insert(player);
                    true
                }
                Happening::Left
                | Happening::Lost
                | Happening::Kicked { .. }
                | Happening::Refused { .. } => false,
                Happening::StampRefused { .. } => {
                    stay.was_refused = true;
                    continue;
                }
                _ => continue,
            };
            let at = notice.at;
            stay.changes.push(Change { at, is_connected });
            stay.has_left = notice.what == Happening::Left && guest.figures.is_some();
        }
        stay.changes.sort_by_key(|change| change.at);
        if stay.players.is_empty() {
            let lines = log.lines_of(guest.name).iter();
            stay.players = lines.map(|&line| log.lines[line].player).collect();
        }
        stay.steps = stay.steps_here(log, guest);
        stay.heard_farewell = stay.has_left && stay.knows_of_every_step(guest);
        stay
    }

    pub fn came_from_elsewhere(&self) -> bool {
        self.steps.start > Step(0)
    }

    pub fn went_elsewhere(&self) -> bool {
        self.steps.end < FOR_GOOD
    }

    /// The first step of the connection after the one that `step` was made on.
    pub fn reconnection_after(&self, step: Step) -> Option<Step> {
        let next = self.reconnections.partition_point(|&first| first <= step);
        self.reconnections.get(next).copied()
    }

    /// If the guest had more connections than this host had from it, those before its first line in
    /// the hit log and after its last were to another host.
    fn steps_here(&self, log: &HitLog, guest: &GuestEvidence) -> Range<Step> {
        let accepted = self.changes.iter().filter(|it| it.is_connected).count();
        let elsewhere = (self.reconnections.len() + 1).saturating_sub(accepted.max(1));
        if elsewhere == 0 {
            return Step(0)..FOR_GOOD;
        }
        let lines = log.lines_of(guest.name).iter();
        let logged = lines.map(|&line| log.lines[line].step);
        let start_of = |step: Step| {
            let earlier = self.reconnections.iter().rfind(|&&first| first <= step);
            earlier.copied().unwrap_or(Step(0))
        };
        if self.has_left {
            let start = self.reconnections[elsewhere - 1];
            return logged.min().map_or(start, start_of).min(start)..FOR_GOOD;
        }
        match (logged.clone().min(), logged.max()) {
            (Some(first), Some(last)) => {
                start_of(first)..self.reconnection_after(last).unwrap_or(FOR_GOOD)
            }
            _ => Step(0)..Step(0),
        }
    }

    /// A guest that leaves on a dead link tires of waiting, with steps or attacks still open.
    fn knows_of_every_step(&self, guest: &GuestEvidence) -> bool {
        let Some(figures) = guest.figures else {
            return false;
        };
        let corrections = guest.corrections.iter();
        let dropped: u64 = corrections.map(|it| u64::from(it.dropped_steps)).sum();
        let gave_up = guest.rulings.iter().any(|ruling| {
            ruling.denial == Some(Denial::Disconnected)
                && self.reconnection_after(ruling.step).is_none()
        });
        !gave_up && figures.steps_applied.saturating_add(dropped) >= figures.steps_made
    }
}

/// On a new connection, a guest writes off every step that the old one had yet to confirm.
pub(super) fn is_reconnection(correction: &CorrectionRecord) -> bool {
    correction.dropped_steps == correction.until_step.since(correction.from_step)
        && correction.moved == Pos::ZERO
}
