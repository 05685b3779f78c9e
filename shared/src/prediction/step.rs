//! One step of one player, as its guest predicts it and as the host plays it.

use crate::{Decision, Game, Id, Step, StepContext, Verdict, View};

/// A step, and the pictures that it is made in.
pub struct StepPlay<'a, G: Game> {
    /// The level.
    pub level: &'a G::Level,
    /// Whose step it is.
    pub id: Id,
    /// Its number.
    pub step: Step,
    /// What the player did.
    pub input: &'a G::Input,
    /// The picture that the player moves in.
    pub moves_in: &'a View<G::Look>,
    /// The picture that its attacks are judged in. It is the same one, unless the host clamps it.
    pub judged_in: &'a View<G::Look>,
    /// False if the host has already moved the player's own things through this step's time.
    pub moves_owned: bool,
}

/// The decisions of a player's own making, in one step.
#[derive(Default)]
pub struct Attacks {
    /// Its own, and then those of its arrows and bombs.
    pub decisions: Vec<Decision>,
    /// Where the second kind starts. No fall of their owner can undo those.
    pub first_by_owned: usize,
}

impl<G: Game> StepPlay<'_, G> {
    /// Moves `player`, and decides its attacks. A step that takes it to another floor ends there
    /// and gives nothing, since its pictures are of the floor that it left.
    pub fn play(&self, player: &mut G::Player) -> Option<Attacks> {
        let by_owned = self.advance(player)?;
        let mut decisions = G::judge(self.level, player, self.input, self.judged_in);
        if G::was_out(player, self.judged_in.time()) {
            for decision in &mut decisions {
                decision.verdict = Verdict::Void;
            }
        }
        let first_by_owned = decisions.len();
        decisions.extend(by_owned);
        Some(Attacks {
            decisions,
            first_by_owned,
        })
    }

    /// Moves `player` and what it owns, and gives what those decided.
    pub fn advance(&self, player: &mut G::Player) -> Option<Vec<Decision>> {
        G::step_in_view(
            &StepContext::new(self.level, self.moves_in, self.step),
            player,
            self.input,
        );
        if G::show(self.id, player).floor != self.moves_in.floor() {
            return None;
        }
        if !self.moves_owned {
            return Some(Vec::new());
        }
        let context = StepContext::new(self.level, self.judged_in, self.step);
        Some(G::step_owned(&context, player))
    }
}
