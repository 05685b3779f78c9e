//! Noticing when a player is changed in a way that its guest can't predict.
//!
//! A snapshot usually gives such a change away, but a later step can hide it. The host heals a
//! player, and in the next step its guest predicts a pick-up that heals it too. Both ends now have
//! full health, and yet they played that step differently. So a snapshot also says when the last
//! such change was.

use backswing_shared::Tick;

pub(crate) struct UnpredictedChanges<Player> {
    expected: Player,
    last: Option<Tick>,
}

impl<Player: Clone + PartialEq> UnpredictedChanges<Player> {
    pub fn new(player: &Player) -> Self {
        Self {
            expected: player.clone(),
            last: None,
        }
    }

    /// Looks for a change since the last call to either method.
    pub fn check(&mut self, tick: Tick, player: &Player) {
        if self.expected != *player {
            self.last = Some(tick);
            self.expect(player);
        }
    }

    /// Takes the player after a change that its guest makes too.
    pub fn expect(&mut self, player: &Player) {
        self.expected.clone_from(player);
    }

    /// How many ticks before `tick` the last one was, unless the guest has heard of it.
    pub fn age(&self, tick: Tick, acknowledged: Option<Tick>) -> Option<u32> {
        let last = self.last?;
        let is_known = acknowledged.is_some_and(|acknowledged| acknowledged >= last);
        (!is_known).then(|| tick.since(last))
    }
}
