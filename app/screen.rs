//! From a guest's frames and events to pictures. The window and the film both draw through this.

use std::time::Duration;

use backswing_arena::draw::{self, DrawList, Effects, Me};
use backswing_arena::{Arena, Status};
use backswing_guest::{Frame, GuestEvent};
use backswing_shared::{Decision, Entity};

/// What one player sees, and what that has to remember between frames.
#[derive(Default)]
pub(crate) struct Screen {
    effects: Effects,
    status: Option<Status>,
    /// Own attacks since the last picture.
    attacks: Vec<Decision>,
    /// With prediction off, even a player's own attack waits for the host.
    pub waits_for_host: bool,
}

impl Screen {
    pub fn notice(&mut self, event: &GuestEvent<Status>) {
        match event {
            GuestEvent::Message(status) => self.status = Some(*status),
            GuestEvent::Attacked(seen) if !self.waits_for_host => self.attacks.push(seen.decision.clone()),
            GuestEvent::Ruled(ruling) if self.waits_for_host && !ruling.threat => {
                self.attacks.push(ruling.decision.clone());
            }
            _ => {}
        }
    }

    /// The picture of `frame`, at the time `now` on any steady clock.
    pub fn draw(&mut self, now: Duration, frame: &Frame<Arena>) -> DrawList {
        let others = frame.view.entities().map(|other| Entity::new(other.id, other.pos, *other.look));
        let (entities, id): (Vec<_>, _) = (others.chain([frame.me]).collect(), frame.me.id);
        self.effects.advance(now, &entities);
        for attack in self.attacks.drain(..) {
            self.effects.add_own(&frame.level, id, &attack);
        }
        for event in &frame.events {
            self.effects.add_event(event, Some(id));
        }
        let picture = draw::Frame {
            level: &frame.level,
            entities: &entities,
            me: Some(Me { id, player: &frame.player }),
            names: &frame.names,
            status: self.status,
            effects: &self.effects,
        };
        picture.draw()
    }
}
