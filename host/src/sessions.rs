//! Sessions: who a guest is across connections, under what name, and whose player is being kept.

use std::collections::{BTreeSet, VecDeque};

use backswing_shared::internal::text::{MAX_NAME_CHARS, clean_name, folder_name};
use backswing_shared::{HostTime, Id, Span, Tick};

use crate::MAX_GUESTS;

/// How long a guest whose connection failed can come back to the same character.
const KEPT_FOR: Span = Span::ms(5 * 60_000);

/// After this many names, every new one gets a number instead of being remembered.
const MAX_NAMES: usize = 100_000;

/// Who a guest is, across connections.
#[derive(Clone)]
pub(crate) struct Session {
    pub id: Id,
    pub name: String,
    pub token: [u8; 16],
    /// When its budget of steps will be full again, so that reconnecting doesn't fill it.
    pub budget_full_at: Tick,
}

pub(crate) struct Sessions<Player> {
    /// Every name given out in this match, as a folder on a system that ignores case.
    names: BTreeSet<String>,
    kept: VecDeque<(HostTime, Session, Player)>,
}

impl<Player> Sessions<Player> {
    pub fn new() -> Self {
        Self {
            names: BTreeSet::new(),
            kept: VecDeque::new(),
        }
    }

    /// A name that nobody has had in this match, because logs and folders go by name.
    pub fn unique_name(&mut self, wanted: &str, id: Id) -> String {
        let wanted = clean_name(wanted);
        let numbered = |number: u32| {
            let suffix = format!("-{number}");
            wanted
                .chars()
                .take(MAX_NAME_CHARS - suffix.len())
                .chain(suffix.chars())
                .collect::<String>()
        };
        if self.names.len() >= MAX_NAMES {
            return numbered(id.0);
        }
        // A few small numbers read best.
        // After those, counting from the id finds a free one at once.
        let mut candidates = [wanted.clone()]
            .into_iter()
            .chain((2..100).chain(id.0..).map(numbered));
        candidates
            .find(|name| self.names.insert(folder_name(name).to_lowercase()))
            .unwrap_or_default()
    }

    /// Keeps a player for its guest to come back to.
    pub fn keep(&mut self, now: HostTime, session: Session, player: Player) {
        if self.kept.len() == MAX_GUESTS {
            self.kept.pop_front();
        }
        self.kept.push_back((now, session, player));
    }

    /// How many players are kept.
    pub fn kept_at(&self, now: HostTime) -> usize {
        self.kept
            .iter()
            .filter(|(since, ..)| now - *since <= KEPT_FOR)
            .count()
    }

    /// Stops keeping a player.
    pub fn forget(&mut self, id: Id) {
        self.kept.retain(|(_, session, _)| session.id != id);
    }

    /// Gives back the player that was kept for `token`.
    pub fn reclaim(&mut self, now: HostTime, token: &[u8; 16]) -> Option<(Session, Player)> {
        self.kept.retain(|(since, ..)| now - *since <= KEPT_FOR);
        let index = self
            .kept
            .iter()
            .position(|(_, session, _)| session.token == *token)?;
        self.kept
            .remove(index)
            .map(|(_, session, player)| (session, player))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_names_share_a_folder() {
        let mut sessions = Sessions::<()>::new();
        let long = "x".repeat(30);
        let names = ["ann", "ann", "ANN", "a/b", "a?b", &long, &long]
            .map(|name| sessions.unique_name(name, Id(1)));
        assert_eq!(names[..5], ["ann", "ann-2", "ANN-3", "a/b", "a?b-2"]);
        assert_eq!(names[6], "x".repeat(22) + "-2");
    }
}
