//! Who is told of an event, so that none tells a guest of what it can't see.

use backswing_shared::internal::rules::Audience;
use backswing_shared::{Floor, Game};

use crate::client_slot::ClientSlot;
use crate::lag_compensation::history::History;

/// How one guest is told of an event.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Telling {
    /// It shows the event wherever its player is.
    Anywhere,
    /// It shows it only if its player is on this floor by then, which the host can't yet know.
    On(Floor),
}

/// How the guest in `slot` is told, if it is. `shared` is the history of those who see everything.
pub(crate) fn telling<G: Game>(
    audience: &Audience,
    slot: &ClientSlot<G>,
    shared: &History<G::Look>,
) -> Option<Telling> {
    let floor = match audience {
        Audience::All => None,
        Audience::Player(id) => return (*id == slot.id()).then_some(Telling::Anywhere),
        Audience::Near(floor, pos) => {
            let is_covered = match &slot.interest {
                Some(interest) => interest.covers(*floor, *pos),
                None => *floor == Floor::FIRST,
            };
            if !is_covered {
                return None;
            }
            Some(*floor)
        }
        Audience::Seeing(ids) => {
            let picture = slot.history(shared).present();
            let mut floor = None;
            for &id in ids {
                floor.get_or_insert(picture.track(id)?.floor);
            }
            // A player's own picture of its floor is ahead of everyone else's.
            floor.filter(|_| !ids.contains(&slot.id()))
        }
    };
    match floor {
        Some(floor) if slot.interest.is_some() => Some(Telling::On(floor)),
        _ => Some(Telling::Anywhere),
    }
}
