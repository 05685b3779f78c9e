//! What to draw.

use std::collections::BTreeMap;
use std::sync::Arc;

use backswing_shared::internal::interpolation::MAX_EXTRAPOLATION;
use backswing_shared::{
    Drawn, Entity, FrameRecord, Game, GameValue, HostTime, Id, Span, Step, View,
};

/// One picture: your own player in the present, and everyone else a little in the past.
#[non_exhaustive]
pub struct Frame<G: Game> {
    /// Your own player, placed between steps, with any correction fading out. Draw this.
    pub me: Entity<G::Look>,
    /// Your own [arrows, bombs and crates](Game::show_owned), placed likewise. Draw these too.
    pub owned: Vec<Entity<G::Look>>,
    /// Everyone else. [`View::entities`] lists them, and [`View::time`] is the moment shown.
    pub view: View<G::Look>,
    /// The events whose moment this frame is the first to reach. A game that stops drawing for a
    /// while gets the last 256 that it missed.
    pub events: Vec<G::Event>,
    /// Your own player's state after your latest step, for a health bar or a cooldown.
    pub player: G::Player,
    /// The level of the floor that you are on.
    pub level: Arc<G::Level>,
    /// Whether that level is still on its way, so that `level` is the last one that you had. Until
    /// it comes, your steps do nothing and nothing threatens you. Draw a fade or a loading screen.
    pub is_loading: bool,
    /// Every player's name.
    pub names: Arc<BTreeMap<Id, String>>,
    /// The number of your next step.
    pub step: Step,
    /// The newest snapshot held.
    pub newest: HostTime,
    /// How far the view lies behind a snapshot that comes as fast as any lately has.
    pub buffer: Span,
}

impl<G: Game> Frame<G> {
    /// Whether it is drawn past the newest snapshot, by extrapolation.
    pub fn is_extrapolated(&self) -> bool {
        self.view.time() > self.newest
    }

    /// Whether it is so far past that extrapolation has stopped.
    pub fn is_frozen(&self) -> bool {
        self.view.time() > self.newest + MAX_EXTRAPOLATION
    }

    /// Its line in a log, if it was drawn `at` that time.
    pub(crate) fn record(&self, at: Span) -> FrameRecord {
        let mut record = FrameRecord::default();
        record.at = at;
        record.view = self.view.time();
        record.newest = self.newest;
        record.buffer = self.buffer;
        record.me = Some(self.me.pos);
        record.me_height = self.me.height;
        record.me_heading = self.me.heading;
        record.floor = self.me.floor;
        record.me_id = Some(self.me.id);
        record.me_look = GameValue::of(&self.me.look);
        record.drawn = Drawn::all::<G>(&self.view);
        record.drawn.extend(self.owned.iter().map(Drawn::owned));
        record.events = self.events.iter().filter_map(GameValue::of).collect();
        record
    }
}
