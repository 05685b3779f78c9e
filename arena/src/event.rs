//! The moments of a fight that guests are told of.

use backswing_shared::{Decision, Floor, Id, Pos, Shape, World};
use serde::{Deserialize, Serialize};

use crate::{Angle, Arena, BulletKind, Level, Look, Species, shot_end};

/// Something to show at a moment of the drawn timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields' names say it all")]
pub enum Event {
    /// A player swung. Its own guest has shown that already.
    Swung { by: Id, origin: Pos, aim: Angle },
    /// A player's shot went from one place to another. Its own guest has shown that already.
    Shot { by: Id, from: Pos, to: Pos },
    /// The host counted a hit. `by` is the attacking player, if there was one.
    Damaged {
        target: Id,
        by: Option<Id>,
        pos: Pos,
        amount: u8,
    },
    /// A creature died. The first release's frames don't say which.
    Slain {
        #[serde(default)]
        id: Option<Id>,
        species: Species,
        pos: Pos,
        points: u16,
    },
    /// A bullet ended. Likewise.
    Burst {
        #[serde(default)]
        id: Option<Id>,
        kind: BulletKind,
        pos: Pos,
    },
    /// A friend is standing by a downed player. Sent ten times a second while that lasts.
    Reviving { player: Id, percent: u8 },
    /// A player is back on its feet.
    Revived { player: Id, pos: Pos },
    /// A player's bomb went off. Its own guest has shown that already.
    Blast { by: Id, pos: Pos },
    /// A pot, a cracked wall or the boss fell to pieces.
    Broke { id: Id, look: Look, pos: Pos },
}

/// Tells of an event. In a large scene, only those who can see its place hear of it.
pub(crate) fn announce(world: &mut World<Arena>, floor: Floor, pos: Pos, event: Event) {
    if world.level().scene.is_large() {
        world.emit_at(floor, pos, event);
    } else {
        world.emit(event);
    }
}

impl Event {
    /// The swing, shot or blast that `decision` is the first to tell of, if any.
    pub(crate) fn of_attack(level: &Level, by: Id, decision: &Decision) -> Option<Self> {
        let origin = decision.origin;
        match decision.shape {
            _ if decision.kind == "blast" => Some(Self::Blast { by, pos: origin }),
            _ if decision.kind == "cleave" => None,
            Shape::Arc { first, last } => Some(Self::Swung {
                by,
                origin,
                aim: Angle::of(first + last),
            }),
            _ => shot_end(level, decision).map(|to| Self::Shot {
                by,
                from: origin,
                to,
            }),
        }
    }
}
