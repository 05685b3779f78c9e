//! The host's latest verdicts, and an outline of where it judged the last attack.

use std::collections::VecDeque;

use backswing_arena::draw::{Color, DrawList, Point, dots, outline_swing};
use backswing_arena::{Level, Status, shot_end};
use backswing_guest::{GuestEvent, Seen};
use backswing_shared::{Id, Pos, Ruling, Shape, Verdict};

pub const SHOWN_VERDICTS: usize = 5;
/// Enough attacks to outlast any round trip.
const AWAITED_ATTACKS: usize = 32;

#[derive(Default)]
pub struct Verdicts {
    me: Id,
    /// Newest first, as is `seen`.
    latest: VecDeque<Ruling>,
    seen: VecDeque<Seen>,
    /// The host's word on our last attack, and where we saw its target.
    last_attack: Option<(Ruling, Option<Pos>)>,
}

impl Verdicts {
    pub fn notice(&mut self, event: GuestEvent<Status>) {
        match event {
            GuestEvent::Joined { id, .. } => self.me = id,
            GuestEvent::Attacked(seen) => {
                self.seen.push_front(seen);
                self.seen.truncate(AWAITED_ATTACKS);
            }
            // Bullets that fly past would crowd out everything else.
            GuestEvent::Ruled(ruling)
                if !ruling.threat || ruling.decision.verdict != Verdict::Miss =>
            {
                if self.is_own_attack(&ruling) {
                    let is_same = |seen: &&Seen| {
                        seen.step == ruling.step && seen.decision.target == ruling.decision.target
                    };
                    let seen_at = self
                        .seen
                        .iter()
                        .find(is_same)
                        .and_then(|seen| seen.decision.target_pos);
                    self.last_attack = Some((ruling.clone(), seen_at));
                }
                self.latest.push_front(ruling);
                self.latest.truncate(SHOWN_VERDICTS);
            }
            _ => {}
        }
    }

    /// Newest first.
    pub fn latest(&self) -> impl Iterator<Item = &Ruling> {
        self.latest.iter()
    }

    /// Draws the shape that the host tested, and the target where the host took it to be.
    /// If that isn't where our screen showed it, a second ring marks that place.
    pub fn outline(&self, list: &mut DrawList, level: &Level) {
        let Some((ruling, seen_at)) = &self.last_attack else {
            return;
        };
        let (decision, color) = (&ruling.decision, self.color_of(ruling));
        if let Shape::Arc { first, last } = decision.shape {
            outline_swing(list, decision.origin, first, last, color);
        } else if let Some(end) = shot_end(level, decision) {
            list.line(Point::of(decision.origin), Point::of(end), color);
        }
        let Some((pos, radius)) = decision.target_pos.zip(decision.radius.map(dots)) else {
            return;
        };
        let judged = Point::of(pos);
        if let Some(seen) = seen_at.map(Point::of).filter(|&seen| seen != judged) {
            list.ring(seen, radius, 1, Color::SKY);
            list.centred_text(seen.moved(0, -radius - 10), "you saw", Color::SKY);
        }
        list.ring(judged, radius, 1, color);
        let label = format!(
            "host: {}{}",
            decision.verdict,
            if ruling.clamped { ", clamped" } else { "" }
        );
        list.centred_text(judged.moved(0, radius + 4), &label, color);
    }

    /// Green for a hit of ours, and red for one on us, by a bullet or by an opponent.
    pub fn color_of(&self, ruling: &Ruling) -> Color {
        match ruling.decision.verdict {
            Verdict::Hit if self.is_own_attack(ruling) => Color::LIME,
            Verdict::Hit => Color::RED,
            Verdict::Miss | Verdict::Blocked => Color::SILVER,
            _ => Color::PINK,
        }
    }

    fn is_own_attack(&self, ruling: &Ruling) -> bool {
        !ruling.threat && ruling.player == self.me
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screen::tests::shot_as_its_target_is_told;

    #[test]
    fn a_hit_is_green_for_its_shooter_and_red_for_its_target() {
        let ruling = shot_as_its_target_is_told();
        for (me, color) in [
            (ruling.player, Color::LIME),
            (ruling.decision.target.unwrap(), Color::RED),
        ] {
            assert_eq!(
                Verdicts {
                    me,
                    ..Verdicts::default()
                }
                .color_of(&ruling),
                color
            );
        }
    }
}
