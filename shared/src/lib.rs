//! What a Backswing host and its guests agree on.
//!
//! A game implements [`Game`]. The host keeps its [`World`], each guest draws a [`View`] of it,
//! and both call the same functions to move a player and to make a [`Decision`].
//!
//! | To | Use |
//! |---|---|
//! | Write a game | [`Game`], [`World`], [`Entity`], [`Pos`] |
//! | Predict doors, platforms, arrows and kills | [`StepContext`], [`Ride`], [`Owned`], [`Effect`] |
//! | Decide a hit, with lag compensation | [`Decision::nearest`], [`Shape`], [`Target`], [`View`] |
//! | Make a world larger than a screen | [`Sight`], [`Floor`], [`World::set_level`], [`Transition`] |
//! | Decide a shot in three dimensions | [`Decision::nearest_3d`], [`Solid`], [`Target3`], [`Pos3`] |
//! | Invite a guest | [`Identity`], [`Invite`], and for a browser [`WebInvite`] |
//! | Play over Steam's sockets, or any others | [`Transport`], [`Connect`] |
//! | Read a hit log | [`read_lines`], [`HitRecord`] |
//! | Run it | The crates `backswing-host`, `backswing-guest` and `backswing-sim` |
//!
//! Whatever these pages show keeps working in later releases. Hidden items may not. On
//! WebAssembly, all that needs a socket, a file, a thread or a clock is left out.

#[cfg(any(not(target_family = "wasm"), feature = "quic"))]
mod datagram_queue;
mod entity;
mod example_game;
mod game;
mod geometry;
mod heading;
mod hit;
mod interpolation;
mod invite;
#[cfg(not(target_family = "wasm"))]
mod io;
mod opaque;
mod pos3;
mod prediction;
#[cfg(any(not(target_family = "wasm"), feature = "quic"))]
mod quic;
mod rate_control;
mod records;
#[cfg(test)]
mod seeded;
mod settings;
mod sight;
mod test_switches;
mod text;
mod time;
mod token_bucket;
mod transport;
#[cfg(feature = "turn")]
mod turn;
mod web_invite;
mod wire;
mod world;

pub use entity::{Entity, Floor, Id, Owned, Ride};
pub use game::{
    Data, Departure, Effect, Game, JoinRequest, Judged, LeaveCause, Moment, PendingHit, StepContext,
};
pub use geometry::{Pos, Rect, UNITS_PER_PX};
pub use heading::Heading;
pub use hit::{Body, Decision, DecisionData, Shape, Solid, Target, Target3, Verdict};
pub use interpolation::changes::{Move, Transition};
pub use interpolation::snapshot::MAX_ENTITIES;
pub use interpolation::view::View;
pub use invite::{Address, Invite, InviteError};
#[cfg(not(target_family = "wasm"))]
pub use io::{
    log_reader::{Lines, read_json, read_lines},
    socket::Socket,
};
pub use pos3::Pos3;
#[cfg(any(not(target_family = "wasm"), feature = "quic"))]
pub use quic::identity::{Identity, IdentityError};
pub use records::{
    CorrectionRecord, Drawn, FrameRecord, GameValue, HitRecord, LogError, Ruled, SeenRecord,
};
pub use settings::{
    DodgeRule, InputScheme, LateTarget, MaxRewind, Playout, Prediction, SettingError, Tuning,
};
pub use sight::{Sight, Viewer};
pub use time::{DurationError, HostTime, Span, Step, TICKS_PER_SECOND, Tick, parse_duration};
pub use transport::{Connect, ConnectionId, Transport, TransportEvent};
#[cfg(feature = "turn")]
pub use turn::{TurnCredentials, TurnError};
pub use web_invite::{WebInvite, WebInviteError};
pub use wire::{Channel, Denial, Goodbye, Ruling, TooLarge};
pub use world::World;

#[doc(hidden)]
pub mod internal;
