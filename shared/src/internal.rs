//! For Backswing's own crates. Anything here can change in any release.

/// Snapshots, view stamps, and the pictures that they make.
pub mod interpolation {
    pub use crate::interpolation::pair::{MAX_EXTRAPOLATION, MAX_PAIR_TICKS, Pair};
    pub use crate::interpolation::smoothing::{MAX_SMOOTHED_OVERRUN, MAX_SMOOTHINGS, Smoothing};
    pub use crate::interpolation::snapshot::{LINGER_TICKS, LevelList, Snapshot, Track, Turnover};
    pub use crate::interpolation::speed_limit::SpeedLimit;
    pub use crate::interpolation::stamp::{KEPT_TICKS, Stamp, VIEW_GRAIN};
    pub use crate::interpolation::transform::Transform;
    pub use crate::interpolation::view::{
        levels_of_view, newest_tick, view_between, view_of_stamp, view_on_floor, view_with_moved,
    };
}

/// Clocks, threads and randomness.
#[cfg(not(target_family = "wasm"))]
pub mod io {
    pub use crate::io::async_quinn::{close, proof_on};
    pub use crate::io::clock::{Clock, date};
    pub use crate::io::identity::random_bytes;
    pub use crate::io::lock::lock;
    pub use crate::io::port::Port;
    pub use crate::io::socket::local_ip_for;
    pub use crate::io::worker::{StopAsked, Worker, runtime};
}

/// The files of a run.
pub mod logs {
    #[cfg(not(target_family = "wasm"))]
    pub use crate::io::{
        log_reader::Disk,
        log_writer::{LineWriter, WhenFull},
        new_file::{create_new, write_json},
    };
    pub use crate::records::{
        Bookmark, Files, LOG_VERSION, Records, Source, Versioned, file_names,
    };
}

/// QUIC for both ends.
#[cfg(any(not(target_family = "wasm"), feature = "quic"))]
pub mod quic {
    pub use crate::quic::*;
}

/// What a path carries.
pub mod rate_control {
    pub use crate::rate_control::*;
}

/// Limits on what another end can cause.
pub mod rate_limit {
    pub use crate::token_bucket::TokenBucket;
}

/// Running a game's rules.
pub mod rules {
    pub use crate::entity::owned_entities;
    pub use crate::hit::are_alike;
    pub use crate::prediction::pending_hits::PendingHits;
    pub use crate::prediction::step::{Attacks, StepPlay};
    pub use crate::world::{Audience, HostAccess, Numbered, Outgoing, Survey};
}

/// Acting on the settings.
pub mod settings {
    pub use crate::settings::{LONGEST_SETTING, exhaustive};
}

/// Switching a technique off.
pub mod test_switches {
    pub use crate::test_switches::{Technique, Techniques};
}

/// Other people's text.
pub mod text {
    pub use crate::text::{MAX_NAME_CHARS, clean_name, clean_reason, folder_name, plain_text};
}

/// Both ends of a game's own transport.
#[cfg(any(not(target_family = "wasm"), feature = "quic"))]
pub mod transport {
    pub use crate::transport::link::*;
}

/// TURN and hole punching for both ends.
#[cfg(feature = "turn")]
pub mod turn {
    pub use crate::turn::*;
}

/// The protocol's messages and codes.
pub mod wire {
    pub use crate::web_invite::{CERTIFICATE_MARGIN, WebToken, Week};
    pub use crate::wire::*;
}
